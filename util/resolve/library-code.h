/* Tells the code of libraries and runtimes from the program's own, and what a thread that sleeps in it waits for. */
#pragma once

#include "util/resolve/resolver.h"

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

struct futex_rule {
	const char *functions;
	enum futex_kind kind;
	enum {
		WORD_IS_LOCK,
		WORDS_OF_GLIBC_RWLOCK, /* at 8 and 12 */
		WORD_IS_SECOND,
		WORD_FOR_EACH_WAITER, /* the lock is built on something that sleeps, further in */
	} words;
};

/* NULL unless a function of this name sleeps on a futex for a known purpose. */
const struct futex_rule *futex_rule__find(const char *name);

/* `patterns` are the shell's, separated by blanks. */
bool is_among(const char *name, const char *patterns);

/* libc, and a compiled language's standard library. */
bool is_system_library(const struct dso *dso);

/* An interpreter or a virtual machine. */
bool is_runtime(const struct dso *dso);

/* Whether it is a library's, but compiled into the program. `function` is the frame's own, or is inlined there. */
bool is_linked_library(const struct frame *frame, const struct symbol *function);

/* A program with a shared libc may well have its own function of such a name. */
bool is_named_like_libc(const char *name);

/* Whether it belongs to a lock or to is_linked_library(), rather than to the code that uses those. It may be NULL. */
bool is_locking_code(const struct frame *frame, const struct symbol *function);
