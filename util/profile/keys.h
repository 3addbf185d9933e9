/* Sort keys and output columns, as data. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

/* clang-format off */
enum key_id {
	/* Sums over a row's samples. */
	KEY_CHILDREN, KEY_OVERHEAD, KEY_LATENCY, KEY_OVERHEAD_SYS, KEY_OVERHEAD_US, KEY_SAMPLES, KEY_PERIOD,

	/* Properties of a place in the code. With --children, each frame of a stack has its own. */
	KEY_DSO, KEY_SYMBOL, KEY_SRCLINE, KEY_SRCFILE,

	/* Properties of a sample. Together they are its context. */
	KEY_COMM, KEY_PID, KEY_TID, KEY_TGID, KEY_HOST, KEY_CPU, KEY_TIME, KEY_PARENT, KEY_TRACE,
	KEY_PARALLELISM, KEY_LOCAL_WEIGHT, KEY_MEM, KEY_SYMBOL_DADDR, KEY_DSO_DADDR, KEY_SNOOP, KEY_TLB, KEY_LOCKED, KEY_BLOCKED,
	KEY_INS_LAT, KEY_RETIRE_LAT,
	KEY_DSO_FROM, KEY_DSO_TO, KEY_SYMBOL_FROM, KEY_SYMBOL_TO, KEY_MISPREDICT, KEY_ABORT, KEY_IN_TX, KEY_CYCLES,

	KEY_COUNT,
};
/* clang-format on */

#define FIRST_PLACE_KEY KEY_DSO
#define FIRST_CONTEXT_KEY KEY_COMM
#define FIRST_BRANCH_KEY KEY_DSO_FROM

struct key {
	const char *name, *alias, *title;
	bool is_text; /* its value is an interned string, not a number */
	u64 needs;    /* any of these sample_type bits */
	const char *how_to_record;
};

extern const struct key keys[KEY_COUNT];

static inline bool key_is_sum(enum key_id key)
{
	return key < FIRST_PLACE_KEY;
}

static inline bool key_is_count(enum key_id key)
{
	return key == KEY_SAMPLES || key == KEY_PERIOD;
}

static inline bool key_is_place(enum key_id key)
{
	return key >= FIRST_PLACE_KEY && key < FIRST_CONTEXT_KEY;
}

static inline bool key_is_context(enum key_id key)
{
	return key >= FIRST_CONTEXT_KEY;
}

/* Distinct keys in order. */
struct key_list {
	enum key_id ids[KEY_COUNT];
	int count;
};

bool key_list__has(const struct key_list *list, enum key_id key);

/* Does nothing when the key is there already. */
void key_list__add(struct key_list *list, enum key_id key);
void key_list__remove(struct key_list *list, enum key_id key);

/* Adds the keys of "comm,dso". As in upstream, a name may be cut short. */
int key_list__parse(struct key_list *list, const char *text, struct error *err);

/* Refuses a key whose field the samples lack. */
int key_list__check(const struct key_list *list, u64 sample_types, struct error *err);
