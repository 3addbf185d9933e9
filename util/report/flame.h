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
	const struct location *location; /* one of the function's; NULL without a symbol */
};

/* In preorder, siblings by frame. Node 0 is the root, and its children are the threads' names. */
struct flame_node {
	u32 frame, parent, depth;
	u32 end; /* the node after its subtree */
};

struct flame_event {
	const char *name;
	bool is_off_cpu;
	bool is_time;   /* its weights are nanoseconds */
	bool can_merge; /* with the waits */
};

/* The samples of one event in one thread. Only the page tells threads of one name apart. */
struct flame_track {
	const char *comm;
	s32 pid, tid;
	u32 event;
	bool is_baseline;
};

struct flame_cell {
	u32 node, track, slot;
	struct weight weight;
};

struct flame {
	/* The caller sets these. What is drawn is an event, the waits, or both. The one that is not is NO_EVENT. */
	struct profile *profile; /* finished, and with KEY_COMM */
	VEC(struct flame_event) events;
	u32 event, waits;
	bool is_diff;
	bool by_name; /* frames of different kinds and binaries merge too */

	struct interner names;
	VEC(struct flame_frame) frames;
	VEC(struct flame_node) nodes;
	VEC(struct flame_track) tracks;
	VEC(struct flame_cell) cells; /* by node, track and slot */
	u32 slot_count;               /* 1 without a timeline */
	u64 slot_ns;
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

/* For each node, by itself or with its descendants. The caller frees them. */
struct flame_sum *flame__own_sums(const struct flame *flame);
struct flame_sum *flame__total_sums(const struct flame *flame);

/* The name of the threads with the most in the picture. */
const char *flame__busiest_name(const struct flame *flame);

/* A step of flame__build(): fills `frames`, and gives that of each location and track. Returns the root's. */
u32 flame__name_frames(struct flame *flame, u32 *of_location, u32 *of_track);
