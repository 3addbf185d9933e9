/* What a thread that sleeps on a futex waits for. The kernel does not know, so the call and its stack must tell. */
#pragma once

#include "util/resolve/library-code.h"
#include "util/session/session.h"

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

	/* Once the thread has this mutex, its release will make a futex call. */
	bool marks_its_mutex;
};

/* `memos` is the calling thread's own. */
void futex_wait__classify(struct futex_wait *wait, struct hashmap *memos, struct resolver *resolver,
                          const struct event *event, const struct sample *sample);

/*
 * A function that ends by releasing a lock jumps there, and so is no longer on the stack. Returns an address in it that
 * belongs in the sample's chain before the entry `*index`, or zero.
 */
u64 find_vanished_caller(struct hashmap *memos, struct resolver *resolver, const struct event *event,
                         const struct sample *sample, u32 *index);

/* Equal for a futex in all processes that share it, and for no other. */
struct futex_key {
	u64 space, offset;
};

struct futex_key futex_key__of(const struct task_view *task, u64 address);
