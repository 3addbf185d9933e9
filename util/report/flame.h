/*
 * A profile in the shape that every flame graph is drawn from: one tree of named frames, and what was
 * sampled in each. Everything is numbered in the order of names, so it is the same at any thread count.
 */
#pragma once

#include "util/report/table.h"

#define NO_EVENT UINT32_MAX

struct flame_frame {
	const char *name, *binary; /* not escaped; the binary is "" when there is none, or several */
	enum frame_kind kind;
	const struct location *location; /* one of the function's; NULL for a binary's pooled code without symbols */
};

/* A place in a frame: an instruction with its line, as far as the profile tells them apart. */
struct flame_site {
	u32 frame;
	u32 file;                        /* in flame.files, plus one; zero without a line */
	const struct location *location; /* NULL for a thread and for pooled code */
};

static inline bool flame_site__is_inlined(const struct flame_site *site)
{
	return site->location && site->location->symbol && (site->location->symbol->flags & SYMBOL_INLINED);
}

struct flame_instruction {
	u32 offset;
	const char *text, *place; /* escaped; the place is "file.c:12", or empty */
};

/* The code of a frame or, if that stands for several compilations, of one. */
struct flame_listing {
	u32 frame;
	const struct symbol *symbol;
	VEC(struct flame_instruction) instructions;
};

/* In preorder, siblings by frame. Node 0 is the root, and its children are the threads' names. */
struct flame_node {
	u32 frame, parent, depth;
	u32 end;  /* the node after its subtree */
	u32 site; /* with flame.has_sites */
};

struct flame_event {
	const char *name;
	bool is_off_cpu;
	bool is_time;   /* its weights are nanoseconds */
	bool can_merge; /* with the waits */

	/* flame__build() sets these. */
	bool units_differ;           /* between the sides of a comparison, so that only shares can be compared */
	const struct series *series; /* the last of those that it stands for */
};

/* The samples of one event in one thread. Only the page tells threads of one name apart. */
struct flame_track {
	const char *comm;
	s32 pid, tid;
	u32 event;
	bool is_baseline;
};

struct flame_cell {
	u32 node, track;
	u32 blocker; /* with sites: the node further out that a wait counts for, or zero */
	u64 time;    /* of a sample, of the end of a wait, or of the start of a slot; zero without a timeline */
	struct weight weight;
};

struct flame {
	/* The caller sets these. What is drawn is an event, the waits, or both. The one that is not is NO_EVENT. */
	struct profile *profile; /* finished, and with KEY_COMM */
	VEC(struct flame_event) events;
	u32 event, waits;
	bool is_diff;
	bool by_name;       /* frames of different kinds and binaries merge too */
	bool has_sites;     /* nodes are told apart by site, and frames as the rows of a report are */
	bool judges_shares; /* a comparison is coloured by the change of share, not of cost */
	bool embeds_source;
	bool is_of_stream; /* a recording cannot be read again */

	struct interner names;
	VEC(struct flame_frame) frames;
	VEC(struct flame_node) nodes;
	VEC(struct flame_track) tracks;
	VEC(struct flame_cell) cells; /* by node, blocker, track and time */
	u64 slot_ns;                  /* zero if each sample has its own time */

	VEC(struct flame_site) sites; /* by frame, file and line */
	VEC(const char *) files;
	VEC(struct flame_listing) listings; /* optional: the caller adds them after the build */

	/* Optional, for the page: the same recording with other --frames, and in each of those, which. */
	enum frame_view view;
	struct flame *next_view;
};

/* What becomes of a series of the profile. */
struct series_use {
	u32 event; /* NO_EVENT if it is left out */
	bool is_baseline;
	u64 ns_per_sample; /* zero if its periods count */
};

/* `uses` has an entry for each series. */
void flame__build(struct flame *flame, const struct series_use *uses, const struct zoom *zoom);
void flame__free(struct flame *flame);

static inline bool flame__draws(const struct flame *flame, const struct flame_track *track)
{
	return track->event == flame->event || track->event == flame->waits;
}

/* What is drawn of a node. */
struct flame_sum {
	u64 value, waiting; /* the second is part of the first */
	u64 baseline, baseline_waiting;
	u64 samples;
};

/* If the cell is drawn. */
void flame_sum__add(struct flame_sum *sum, const struct flame *flame, const struct flame_cell *cell);

/* For each node, by itself or with its descendants. The caller frees them. */
struct flame_sum *flame__own_sums(const struct flame *flame);
struct flame_sum *flame__total_sums(const struct flame *flame);

/* The name of the threads that ran the most in the picture. */
const char *flame__busiest_name(const struct flame *flame);

/* A step of flame__build(): fills `frames`, and gives that of each location and track. Returns the root's. */
u32 flame__name_frames(struct flame *flame, u32 *of_location, u32 *of_track);

/* The next, with has_sites: fills `sites` and `files`, and turns those frames into sites. */
u32 flame__find_sites(struct flame *flame, u32 *of_location, u32 *of_track, u32 root_frame);
