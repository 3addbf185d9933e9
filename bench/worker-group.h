/* Threads or processes that start their work together, so that making them is not part of the time. */
#pragma once

#include <sys/syscall.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct worker_group;

struct group_member {
	const struct worker_group *group;
	void *context;
	int index;
	u64 operations; /* for a thread to fill */
};

/* Returns 0, or -1 with errno set. */
typedef int member_fn(struct group_member *member);

struct worker_group *worker_group__new(bool threads);
int worker_group__add(struct worker_group *group, member_fn *work, void *context, int count, struct error *err);

/* Waits until all members are ready, and lets them go. */
void worker_group__start(struct worker_group *group);

/* The same, and after that long asks them to stop. */
void worker_group__work_for(struct worker_group *group, int seconds);
bool worker_group__should_stop(const struct worker_group *group);

/*
 * Waits for the members and deletes the group. One that was never started does no work, and `err` is left alone.
 * `ns` gets the time since the start, and `operations`, which may be NULL, each member's count.
 */
int worker_group__finish(struct worker_group *group, u64 *ns, u64_vec *operations, struct error *err);

/* The CPUs that this process may run on. */
int usable_cpu_count(void);

static inline long futex(u32 *word, int operation, u32 value)
{
	return syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}
