/* A recording as the tables of the Firefox Profiler's processed format. They refer to each other's rows by number. */
#pragma once

#include "util/export/export.h"
#include "util/profile/stacks.h"

/* Written as null. */
#define NO_ROW UINT32_MAX

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
	CATEGORY_BLOCKED,
	CATEGORY_COUNT,
};

/* Rows are made of u32s alone, so that they can be interned, and a column can be written by its offset. */
struct frame_row {
	u32 function, symbol, line, inline_depth, category;
};

struct function_row {
	u32 name, library, source;
};

struct symbol_row {
	u32 name, library, address, size;
};

struct library_row {
	u32 name, path, build_id; /* strings */
};

struct source_row {
	u32 name;
};

struct track_sample {
	u64 time, weight;
	u32 stack; /* a node of the stack table, which is its row plus one */
	bool is_wait;
};

/* The samples of one event in one thread. Waits share the track of the event that stands for CPU time. */
struct track {
	s32 pid, tid;
	const struct evsel *evsel;
	const char *comm; /* the latest */
	VEC(struct track_sample) samples;
};

struct firefox {
	const struct session *session;
	const struct evsel *main_event; /* its tracks bear the plain names of their threads */
	bool main_is_timed;             /* their weights are nanoseconds */

	struct interner strings, frames, functions, symbols, libraries, sources;
	struct stack_table stacks;
	VEC(struct track) tracks;
};

static inline bool firefox__is_timed(const struct firefox *firefox, const struct evsel *evsel)
{
	return evsel == firefox->main_event ? firefox->main_is_timed : evsel__counts_time(evsel);
}

/* Sorts the tracks on the way. */
int firefox__write(struct firefox *firefox, struct destination *to, struct error *err);
