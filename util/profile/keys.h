/* Sort keys and output columns. Each is one entry of the table in keys.c, with its functions. */
#pragma once

#include "util/base/error.h"
#include "util/profile/location.h"
#include "util/profile/stacks.h"

#define MAX_KEYS 160
#define MAX_FIELD_KEYS 64

/* The places in the table of the keys that other code names. The rest follow them. */
/* clang-format off */
enum key_id {
	KEY_CHILDREN, KEY_OVERHEAD, KEY_LATENCY, KEY_OVERHEAD_SYS, KEY_OVERHEAD_US, KEY_SAMPLES, KEY_PERIOD,
	KEY_DSO, KEY_SYMBOL, KEY_SRCLINE,
	KEY_COMM, KEY_PID, KEY_TID, KEY_TGID, KEY_HOST, KEY_PMU, KEY_TIME, KEY_PARENT, KEY_PARALLELISM, KEY_SYMBOL_FROM,
	KEY_LATENCY_CHILDREN, KEY_WAIT, KEY_TRACE, KEY_SYMOFF,
	KEY_FIRST_FIELD = MAX_KEYS - MAX_FIELD_KEYS, /* see field-keys.h */
	NO_KEY = MAX_KEYS,
};
/* clang-format on */

/* Of the samples in a row of a table. */
struct row_sums {
	struct weight self;
	u64 children, kernel; /* periods */
	u64 overhead;         /* self.period or, with PROFILE_LATENCY, what it would be undivided, of the same total */
};

struct field_keys;
struct profile;
struct sample_source;

/* See report/summaries.h. */
enum key_summary {
	SUMMARY_NONE,
	SUMMARY_TOTAL,  /* the next key is its mean */
	SUMMARY_MEAN,   /* this and the next do not tell rows apart */
	SUMMARY_SHARES, /* the value is a place among the words of the title */
};

struct key {
	const char *name, *alias, *title;

	/* A key has one of these three, but for KEY_DSO and KEY_SYMBOL, which tables work out themselves. */
	u64 (*sum)(const struct row_sums *sums);
	void (*place)(const struct location *location, struct outbuf *out); /* with --children, of each frame */
	u64 (*value)(const struct sample_source *source, enum key_id key);  /* all these are a sample's context */

	/* For a value that is a number. Any other is a profile__string(). */
	void (*format)(const struct profile *profile, enum key_id key, u64 value, struct outbuf *out);

	enum key_summary summary;
	bool is_count;       /* a sum that is not shown as a share */
	bool is_function;    /* "[.] name", which may be shortened */
	bool follows_thread; /* the value is the same for all samples of one event in one thread */
	bool has_numbers;    /* a text that is ordered as a number, if it is one */
	bool needs_lines, needs_addresses;
	u64 needs; /* any of these sample_type bits */
	const char *how_to_record;
};

/* Those with names come first. */
extern const struct key keys[MAX_KEYS];

static inline bool key_is_sum(enum key_id key)
{
	return keys[key].sum;
}

static inline bool key_is_context(enum key_id key)
{
	return keys[key].value;
}

static inline bool key_is_field(enum key_id key)
{
	return key >= KEY_FIRST_FIELD;
}

static inline bool key_is_summary(enum key_id key)
{
	return keys[key].summary >= SUMMARY_MEAN;
}

static inline bool key_is_for_branches(enum key_id key)
{
	return keys[key].needs == PERF_SAMPLE_BRANCH_STACK;
}

/* Distinct keys in order. */
struct key_list {
	enum key_id ids[MAX_KEYS];
	int count;
};

bool key_list__has(const struct key_list *list, enum key_id key);

/* Does nothing when the key is there already. */
void key_list__add(struct key_list *list, enum key_id key);
void key_list__remove(struct key_list *list, enum key_id key);

/* Adds the keys of "comm,dso". As in upstream, a name may be cut short. */
int key_list__parse(struct key_list *list, const char *text, struct error *err);

/* The same, and the names that `fields` offers. */
int key_list__parse_with_fields(struct key_list *list, const char *text, struct field_keys *fields, struct error *err);

/* Refuses a key whose field the samples lack. */
int key_list__check(const struct key_list *list, u64 sample_types, struct error *err);
