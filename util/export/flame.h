/*
 * A profile in the shape that every form of flame graph is written from: one tree of named frames, and what was
 * sampled in each. Everything is numbered in the order of names, so it is the same at any thread count.
 */
#pragma once

#include "util/profile/profile.h"
#include "util/session/analysis.h"

#define NO_EVENT UINT32_MAX

enum flame_form {
	FLAME_HTML,
	FLAME_SVG,
	FLAME_FOLDED,
};

struct flame_request {
	string_vec inputs;    /* none means the default recording */
	const char *baseline; /* optional */
	const char *event;    /* optional: the one to draw */
	enum tristate off_cpu;
	struct filter_options filter;
	bool no_inlines;
	enum flame_form form;
};

/* Where frames of different kinds merge, the earlier kind stays. */
enum frame_kind {
	FRAME_THREAD, /* and the root */
	FRAME_CUT,
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_INLINED,
	FRAME_KERNEL_INLINED,
	FRAME_UNNAMED,
	FRAME_KIND_COUNT,
};

struct flame_frame {
	const char *name, *binary; /* not escaped; the binary is "" when there is none, or several */
	enum frame_kind kind;
};

/* In preorder, siblings by frame. Node 0 is the root, and its children are the threads' names. */
struct flame_node {
	u32 frame, parent, depth;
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
	const struct flame_request *request;
	struct profile *profile;
	struct interner names;

	VEC(struct flame_frame) frames;
	VEC(struct flame_node) nodes;
	VEC(struct flame_event) events;
	VEC(struct flame_track) tracks;
	VEC(struct flame_cell) cells; /* by node, track and slot */
	u32 slot_count;               /* 1 without a timeline */
	u64 slot_ns;

	/* What is drawn: an event, the waits, or both in one picture. The one that is not is NO_EVENT. */
	u32 event, waits;
};

/* Reads every input. Free the flame even on failure. */
int flame__load(struct flame *flame, const struct flame_request *request, struct analysis *analysis, struct error *err);
void flame__free(struct flame *flame);

/* What is drawn of a node. */
struct flame_sum {
	u64 value, waiting; /* the second is part of the first */
	u64 baseline, baseline_waiting;
};

/* For each node, by itself or with its descendants. The caller frees them. */
struct flame_sum *flame__own_sums(const struct flame *flame);
struct flame_sum *flame__total_sums(const struct flame *flame);

/* The name of the threads with the most in the picture. */
const char *flame__busiest_name(const struct flame *flame);
