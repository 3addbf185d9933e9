/*
 * Samples, aggregated: a tree of distinct stacks under the contexts that they were seen in. Its size follows the
 * number of distinct stacks, not of samples. Tables and call graphs are views of it.
 *
 * Each worker fills a private copy, which is merged at the end or when it grows large. Numbers of locations, contexts
 * and nodes therefore vary from run to run, and nothing that is shown may depend on them.
 */
#pragma once

#include <regex.h>

#include "util/perf-data/topology.h"
#include "util/profile/field-keys.h"
#include "util/profile/heap-usage.h"
#include "util/profile/hits.h"
#include "util/profile/location.h"
#include "util/profile/timeline.h"
#include "util/resolve/quality.h"
#include "util/session/filter.h"

enum granularity {
	BY_FUNCTION,
	BY_LINE,
	BY_ADDRESS,
	BY_INSTRUCTION, /* the same, but a caller's offset lies in its call, not where that returns to */
};

enum profile_mode {
	PROFILE_SAMPLES,
	PROFILE_BRANCHES, /* each entry of a branch stack counts once, at its source */
	PROFILE_LATENCY,  /* periods are divided by KEY_PARALLELISM, which must be among the keys */
	PROFILE_MEMORY,   /* samples count by their weight */
};

struct profile_options {
	struct key_list keys;            /* the context keys among these tell samples apart */
	const struct field_keys *fields; /* what those from KEY_FIRST_FIELD on stand for */
	enum profile_mode mode;
	enum granularity granularity;
	bool stacks, inlines;
	bool lone_leaves;   /* a sample without a stack has its own address as one */
	bool pools_unnamed; /* the addresses that have no symbol, or no line, are one place in each binary or function
	                     */
	bool addresses;     /* keep the sampled instructions too, for profile__hits() */
	bool by_name;       /* a function is known by its name and its binary's, as across builds and hosts */
	enum timeline_detail timeline; /* not for a live session */
	u64 time_quantum;
	bool nanoseconds;
	bool names_blockers; /* a wait counts for the program's function that blocked, not for the scheduler */
	bool branch_history; /* stacks begin with the last branches */
	const regex_t *ignored_callees;        /* stacks end at the outermost function that matches */
	const int_vec *sockets, *parallelisms; /* optional: leave out the samples that have another one */
	const regex_t *parent_pattern;
	bool exclude_other; /* leave out samples that have no such parent */
	const struct filter_options *filter;
	bool selected_only;                  /* the filters on places drop samples at once, not when they are viewed */
	struct thread_counts *thread_counts; /* optional: gets the READ records */
};

/* The samples of one event, on all kinds of core. Recordings that are merged share the series of equally named events.
 */
struct series {
	char *name;
	u32 input;  /* see profile__add_session() */
	u32 leader; /* the first series of its group */
	u32 group_size;
	char *group_name;
	bool is_tracepoint, is_dummy, spans_pmus;
	bool is_clock, is_off_cpu, is_lock_time, is_call_time;
	bool is_heap; /* its periods are bytes */
	u64 config;
	u64 frequency, period; /* one of them is zero */
	u64 field_keys;        /* a bit for each of those that it has */
	u32_vec roots;         /* its contexts' nodes in the finished tree, rising */
	struct weight total;   /* of its samples, whether or not they passed the filters on tasks and places */
};

/* What both a worker and the finished profile hold. */
struct aggregate {
	VEC(struct location) locations;
	struct number_index location_index;
	struct interner contexts; /* each a u64 array: the series, then the value of each context key */
	struct stack_table stacks;
	struct hits hits;
	struct timeline timeline;    /* when finished, its nodes are those of the tree */
	heap_usage heap;             /* with a timeline: of the selected tasks, whatever --time says */
	VEC(struct weight) totals;   /* by series */
	u64_vec undivided;           /* likewise, for PROFILE_LATENCY: the periods as sampled */
	struct hashmap thread_names; /* (key, id) to struct thread_name */
	struct arena arena;
	struct stack_quality quality;
};

struct profile {
	struct profile_options options;
	struct key_list context_keys;
	VEC(struct series) series;
	struct sample_filter filter; /* of the last session */
	u32_vec series_of_event;     /* likewise */
	cpu_places cpus;             /* likewise */
	u64 lost_samples;
	bool has_stacks; /* some event of some session does */
	u32 updates;

	/* In parts, so that workers seldom wait for each other. */
	struct string_part {
		pthread_mutex_t lock;
		struct interner strings;
	} string_parts[64];

	VEC(struct collector *) collectors;
	pthread_mutex_t spill_lock;
	struct aggregate spilled; /* the stacks that they have passed on; zeroed until there are some */

	/* After profile__finish(). */
	struct aggregate all;
	struct stack_tree tree;
	bool has_renamed_functions; /* two locations may then have one name, even with by_name */
	struct loop_pool *pool;     /* for the views */
};

/* The least that the keys need. */
enum granularity key_list__granularity(const struct key_list *list);

struct profile *profile__new(const struct profile_options *options);
void profile__delete(struct profile *profile);
DEFINE_GUARD(profile, profile__delete);

/*
 * Runs the session and adds its samples. Events join the series of the same name and `input`, so pass one number to
 * merge recordings and different ones to compare them. The session's DSOs must outlive the profile.
 */
int profile__add_session(struct profile *profile, struct session *session, u32 input, struct error *err);
void profile__finish(struct profile *profile);

/* All of its functions' names, in parallel, for whoever will need them one by one. */
void profile__demangle(const struct profile *profile);

/* For a live session: attach it, consume with profile__add_sample() and the profile, and update when in sync. */
int profile__attach(struct profile *profile, struct session *session, u32 input, struct error *err);
void profile__add_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample);

/* Finishes the profile anew, from the samples since the last update and this share of the earlier ones. */
void profile__update(struct profile *profile, struct session *session, u32 kept_eighths);

/* The one copy of a string; any thread may call it. */
const char *profile__string(struct profile *profile, const char *text, size_t length);

static inline const u64 *profile__context(const struct profile *profile, u32 context)
{
	return interner__bytes(&profile->all.contexts, context);
}

/* Zero for a key that the profile was not made with. */
u64 profile__context_value(const struct profile *profile, u32 context, enum key_id key);

/* Equal for the locations of one function, and the same after an update. */
u64 profile__function_id(const struct profile *profile, const struct location *location);

/* Both must have symbols. */
static inline bool profile__same_function(const struct profile *profile, const struct location *a,
                                          const struct location *b)
{
	return a->symbol == b->symbol ||
	       ((profile->options.by_name || (frame_kind_goes_by_name(a->kind) && a->kind == b->kind)) &&
	        !strcmp(symbol__name(a->symbol), symbol__name(b->symbol)));
}

static inline const char *profile__key_title(const struct profile *profile, enum key_id key)
{
	return keys[key].title ?: key_name(profile->options.fields, key);
}

/* The last name that a thread or process of the keys pid, tid or tgid was sampled under. */
const char *profile__thread_name(const struct profile *profile, enum key_id key, u64 id);

static inline struct series *profile__series_of(const struct profile *profile, u32 context)
{
	return &profile->series.items[profile__context(profile, context)[0]];
}

/* Of a node of the finished tree that is no context's. */
static inline struct location *profile__location_at(const struct profile *profile, u32 node)
{
	return &profile->all.locations.items[profile->tree.nodes[node].location & ~LOCATION_HIDDEN];
}

/* A name is two steps from its location. A loop over the locations calls this with each number. */
static inline void profile__prefetch_names(const struct profile *profile, size_t location)
{
	const struct location *all = profile->all.locations.items;
	const size_t last = profile->all.locations.count - 1;

	symbols__prefetch(all[MIN(location + 16, last)].symbol, all[MIN(location + 8, last)].symbol);
}

/* The nanoseconds from one sample of a busy thread to the next, or zero when the event does not say. */
static inline u64 series__interval(const struct series *series)
{
	return series->frequency  ? MAX(NSEC_PER_SEC / series->frequency, UINT64_C(1))
	       : series->is_clock ? series->period
	                          : 0;
}

/* Its samples are all taken in the same few functions of the kernel or of libc. */
static inline bool series__has_blockers(const struct series *series)
{
	return series->is_off_cpu || series->is_lock_time;
}

/* Whether its periods are nanoseconds. */
static inline bool series__counts_time(const struct series *series)
{
	return series->is_clock || series->is_off_cpu || series->is_lock_time || series->is_call_time;
}
