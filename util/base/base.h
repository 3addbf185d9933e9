/* Units, allocation and clocks: what every file needs. */
#pragma once

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/base/types.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

/* These never return NULL: running out of memory is the one error that ends the process from util/. */
void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t limit) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
_Noreturn void out_of_memory(void);

/* What malloc() is told to give a mapping of its own. */
#define OWN_MAPPING_SIZE (16 * MIB)

/* Sets malloc() up for large tables: once in main(), and then in each thread that allocates much. */
void heap__prepare(void);
void heap__prepare_thread(void);

#ifdef __SANITIZE_ADDRESS__
#define UNDER_ASAN true
#else
#define UNDER_ASAN false
#endif

/* NULL when there is not enough, for a size that some input claims. */
void *try_malloc(size_t size);

/* Zeroed memory for a big table that is read at random: huge pages save most of its faults and TLB misses. */
void *table_alloc(size_t size) __attribute__((returns_nonnull));
void table_free(void *table, size_t size);

static inline u64 timespec_ns(struct timespec time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec;
}

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

static inline u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

/* GCC takes a function that does nothing but prefetch for one without effects, and drops its calls. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

/* strlen() reads ahead, so even a short text may need the next line. */
static inline void prefetch_text(const char *text)
{
	prefetch(text);
	prefetch(text + 32);
}

/* For memory that another core has read. GCC emits x86's instruction only when it is told of a newer processor. */
static inline void prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_pointee(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Scope guards: each releases its variable, which must have an initializer, on every way out of the block. */
#define auto_free __attribute__((cleanup(free_pointee)))
#define auto_close __attribute__((cleanup(close_pointee)))

/* After DEFINE_GUARD(session, session__delete), `auto_ptr(session) s = ...` is a guarded `struct session *`. */
#define DEFINE_GUARD(tag, release)                                                                                     \
	UNUSED static inline void tag##__release_pointee(struct tag **pointer)                                         \
	{                                                                                                              \
		if (*pointer)                                                                                          \
			release(*pointer);                                                                             \
	}                                                                                                              \
	struct tag
#define auto_ptr(tag) __attribute__((cleanup(tag##__release_pointee))) struct tag *

/* For a struct held by value that has a TAG__free(): `auto_struct(evlist) events = { 0 }`. */
#define auto_struct(tag) __attribute__((cleanup(tag##__free))) struct tag

static inline u64 load_u64(const void *at)
{
	u64 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline u32 load_u32(const void *at)
{
	u32 value;

	memcpy(&value, at, sizeof(value));
	return value;
}
