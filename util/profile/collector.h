/* One worker's share of a profile, with the caches that make a sample cheap. */
#pragma once

#include "util/profile/pending.h"

/* Added to a location's key, which is a fingerprint or points to something larger than this. */
#define KEY_HAS_LINE 8

struct recent_thread {
	u64 serial; /* of the task view that the rest was made for */
	const struct evsel *evsel;
	const char *comm;
	bool wanted;
	bool is_reshaped; /* see reshape.h */
	bool is_usual;    /* its samples need no other check */
	u32 longest_user_chain;
	u32 root; /* when the thread alone decides the context; else zero */
};

/* For the symbol of a pending frame. */
struct symbol_search {
	struct symbol_place place;
	u32 frame;
	const struct symbol *symbol;
	struct reach reach;
};

struct collector {
	struct pending pending;
	struct profile *profile;
	struct aggregate aggregate;
	size_t most_nodes;         /* of its stack table, before it spills */
	u32_vec spilled_locations; /* the number of each of its locations in profile->spilled */
	VEC(struct symbol_search) searches;
	VEC(struct location) found;
	u32_vec found_numbers, unspanned;
	u32 stack_flags;
	bool context_follows_thread;
	bool screens_samples;     /* by their parents, sockets or parallelism */
	bool locations_are_cheap; /* a symbol alone gives one, so no frame need be kept */

	/* For one session. */
	struct resolver *resolver; /* its worker's; NULL before the first sample */
	const char *host;
	struct hashmap texts;             /* (key, what it was made from) to an interned string */
	struct hashmap unnamed_functions; /* (offset, DSO) to a symbol or, if there is none, to the DSO */
	struct hashmap wait_roles;        /* see blockers.c */
	struct recent_thread threads[RECENT_THREADS];

	VEC(struct frame *) inline_frames;
	u32_vec inline_locations; /* see memos.h */
	u64_vec callers;
	VEC(struct chain_entry) chain; /* of a reshaped sample */
	struct outbuf scratch;
};

/* What a context is made from. */
struct sample_source {
	struct collector *collector;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	const char *comm;
	const struct branch *branch;
	const char *parent; /* the function that --parent finds, or NULL */
	u8 wait;            /* enum wait_kind */
};

/* Gives each of the session's workers a collector. */
void profile__add_collectors(struct profile *profile, const struct session *session);

/* Time spent blocked is not shared with anyone. */
static inline u32 sample_source__parallelism(const struct sample_source *source)
{
	return evsel__is_off_cpu(source->event->evsel) ? 1 : source->event->parallelism;
}

/* -1 when the recording does not say. */
static inline int sample_source__socket(const struct sample_source *source)
{
	const cpu_places *cpus = &source->collector->profile->cpus;

	return (size_t)source->sample->cpu < cpus->count ? (int)cpus->items[source->sample->cpu].socket : -1;
}

/* The text in `scratch`, as a key's value. */
static inline u64 collector__intern_scratch(struct collector *collector)
{
	return (uintptr_t)profile__string(collector->profile, outbuf__string(&collector->scratch),
	                                  collector->scratch.size);
}

struct collector *collector__new(struct profile *profile);
void collector__delete(struct collector *collector);
void collector__start_session(struct collector *collector, const char *host);
void collector__add(struct collector *collector, struct worker *worker, const struct event *event,
                    const struct sample *sample, u32 series);

/* Between samples, after a flush. Its locations stay. */
void collector__forget_stacks(struct collector *collector);
