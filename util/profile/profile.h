/*
 * Samples, aggregated: a tree of distinct stacks under the contexts that they were seen in. Its size follows the
 * number of distinct stacks, not of samples. Tables and call graphs are views of it.
 *
 * Each worker fills a private copy, and the copies are merged at the end. Numbers of locations, contexts and nodes
 * therefore vary from run to run, and nothing that is shown may depend on them.
 */
#pragma once

#include <regex.h>

#include "util/profile/hits.h"
#include "util/profile/keys.h"
#include "util/profile/location-index.h"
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
	struct key_list keys; /* the context keys among these tell samples apart */
	enum profile_mode mode;
	enum granularity granularity;
	bool stacks, inlines;
	bool pools_unnamed; /* with BY_FUNCTION: all of a binary's addresses without a symbol are one place */
	bool addresses;     /* keep the sampled instructions too, for profile__hits() */
	bool by_name;       /* a function is known by its name and its binary's, as across builds and hosts */
	bool timeline;      /* keep when each stack was sampled; not for a live session */
	bool marks_cuts;    /* a stack that lacks its outer frames starts with cut_stack_symbol */
	u64 time_quantum;
	const regex_t *parent_pattern;
	bool exclude_other; /* leave out samples that have no such parent */
	const struct filter_options *filter;
	struct thread_counts *thread_counts; /* optional: gets the READ records */
};

extern const struct symbol cut_stack_symbol;

/* A place in the code. What an address has no symbol for stays a place of its own. */
struct location {
	u64 key, key2;
	struct dso *dso;
	const struct symbol *symbol;
	u64 offset;       /* zero when the place is a whole function or line */
	const char *file; /* interned */
	u32 line, symbol_offset;
	u8 cpumode;
};

/* The samples of one event. Recordings that are merged share the series of equally named events. */
struct series {
	char *name;
	u32 input;  /* see profile__add_session() */
	u32 leader; /* the first series of its group */
	u32 group_size;
	char *group_name;
	bool is_tracepoint;
	bool is_clock, is_off_cpu; /* for both, periods are nanoseconds */
	u64 frequency;             /* zero with a fixed period */
	u32_vec roots;             /* its contexts' nodes in the finished tree, rising */
	struct weight total;       /* of its samples, whether or not they passed the filters on tasks and places */
};

/* What both a worker and the finished profile hold. */
struct aggregate {
	VEC(struct location) locations;
	struct location_index location_index;
	struct interner contexts; /* each a u64 array: the series, then the value of each context key */
	struct stack_table stacks;
	struct hits hits;
	struct timeline timeline;    /* when finished, its nodes are those of the tree */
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
	u64 lost_samples;
	bool has_stacks; /* some event of some session does */
	u32 updates;

	pthread_mutex_t strings_lock;
	struct interner strings;

	VEC(struct collector *) collectors;

	/* After profile__finish(). */
	struct aggregate all;
	struct stack_tree tree;
	int threads;
};

struct profile *profile__new(const struct profile_options *options);
void profile__delete(struct profile *profile);

/*
 * Runs the session and adds its samples. Events join the series of the same name and `input`, so pass one number to
 * merge recordings and different ones to compare them. The session's DSOs must outlive the profile.
 */
int profile__add_session(struct profile *profile, struct session *session, u32 input, struct progress *progress,
                         struct error *err);
void profile__finish(struct profile *profile);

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
	       (profile->options.by_name && !strcmp(symbol__name(a->symbol), symbol__name(b->symbol)));
}

/* The last name that a thread or process of the keys pid, tid or tgid was sampled under. */
const char *profile__thread_name(const struct profile *profile, enum key_id key, u64 id);

static inline void format_bare_address(u64 offset, struct outbuf *out)
{
	outbuf__put(out, "0x", offset ? 2 : 0);
	outbuf__put_hex(out, offset, 16, '0');
}

/* "name", "name (inlined)" or "0x0000000000001234". */
void location__format_symbol(const struct location *location, struct outbuf *out);

/* "file.c:12", or "name+17" and "binary[1234]" for want of lines. */
void location__format_line(const struct location *location, struct outbuf *out);

static inline const char *location__dso_name(const struct location *location)
{
	return location->dso ? location->dso->name : "[unknown]";
}

/* Tells apart the bare addresses of different builds. */
static inline u64 location__build_key(const struct location *location)
{
	return location->dso ? dso__build_key(location->dso) : 0;
}

/* A total order that does not depend on the run. */
int location__compare(const struct location *a, const struct location *b);
