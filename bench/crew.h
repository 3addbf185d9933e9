/* Threads or processes that start their work together, so that making them is not part of the time. */
#pragma once

#include <sys/syscall.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct crew;

struct member {
	const struct crew *crew;
	void *context;
	int index;
	u64 operations; /* for a thread to fill */
};

/* Returns 0, or -1 with errno set. */
typedef int member_fn(struct member *member);

struct crew *crew__new(bool threads);
int crew__add(struct crew *crew, member_fn *work, void *context, int count, struct error *err);

/* Waits until all members are ready, and lets them go. */
void crew__start(struct crew *crew);

/* The same, and after that long asks them to stop. */
void crew__work_for(struct crew *crew, int seconds);
bool crew__should_stop(const struct crew *crew);

/*
 * Waits for the members and deletes the crew. One that was never started does no work, and `err` is left alone.
 * `ns` gets the time since the start, and `operations`, which may be NULL, each member's count.
 */
int crew__finish(struct crew *crew, u64 *ns, u64_vec *operations, struct error *err);

/* The CPUs that this process may run on. */
int usable_cpu_count(void);

static inline long futex(u32 *word, int operation, u32 value)
{
	return syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}
