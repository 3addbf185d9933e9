/* What a thread that sleeps on a futex waits for. The kernel does not know, so the call and its stack must tell. */
#pragma once

#include "util/session/session.h"

/* Recordings store these numbers. */
enum futex_kind {
	FUTEX_KIND_OTHER,
	FUTEX_KIND_CONDITION,
	FUTEX_KIND_SEMAPHORE,
	FUTEX_KIND_JOIN,
	FUTEX_KIND_BARRIER,
	FUTEX_KIND_PARK,
	FUTEX_KIND_MUTEX,
	FUTEX_KIND_PI_MUTEX,
	FUTEX_KIND_RWLOCK,
	FUTEX_KIND_ONCE,
	FUTEX_KIND_MONITOR,
	FUTEX_KIND_GIL,
	FUTEX_KIND_COUNT,
};

extern const char *const futex_kind_names[FUTEX_KIND_COUNT];

static inline bool futex_kind__is_lock(enum futex_kind kind)
{
	return kind >= FUTEX_KIND_MUTEX;
}

/*
 * Some locks put each waiter to sleep on a futex of its own. Such a lock goes by the function that asked for it, and
 * gets an address that no process uses.
 */
#define STAND_IN_ADDRESSES UINT64_C(0xfd00000000000000)

static inline bool lock_address__is_stand_in(u64 address)
{
	return address >> 56 == STAND_IN_ADDRESSES >> 56;
}

struct futex_wait {
	u64 word;
	u32 command, value;

	/* The findings. */
	enum futex_kind kind;
	u64 lock;      /* the words of one lock have one address */
	bool is_guess; /* only the value says that it is a mutex */
};

/* `memos` is the calling thread's own. */
void futex_wait__classify(struct futex_wait *wait, struct hashmap *memos, struct resolver *resolver,
                          const struct event *event, const struct sample *sample);

/* Whether the function belongs to a lock or a standard library, rather than to the program that uses those. */
bool is_locking_code(const struct dso *dso, const struct symbol *function);

/* Python's interpreter, or Java's virtual machine. */
bool is_runtime(const struct dso *dso);

/* Equal for a futex in all processes that share it, and for no other. */
struct futex_key {
	u64 space, offset;
};

struct futex_key futex_key__of(const struct task_view *task, u64 address);
