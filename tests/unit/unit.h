/* What unit tests share: cmocka with the headers that it needs first, and repeatable random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "util/base/file.h"

#define TEST(name) static void name(void **state UNUSED)

#define assert_contains(text, part)                                                                                    \
	do {                                                                                                           \
		if (!strstr(text, part))                                                                               \
			assert_string_equal(text, part);                                                               \
	} while (0)

/* The seed must not be zero. */
static inline u64 next_random(u64 *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return *seed;
}

/* Small values are as likely as large ones. */
static inline u64 random_of_any_width(u64 *seed)
{
	const u64 shift = next_random(seed) % 64;

	return next_random(seed) >> shift;
}

/* A regular file that leaves nothing behind, however the test ends. */
struct memory_file {
	int fd;
	char path[32];
};

static inline struct memory_file memory_file__new(const void *bytes, size_t size)
{
	struct memory_file file = { .fd = memfd_create("test", 0) };

	assert_true(file.fd >= 0);
	assert_int_equal(write_all(file.fd, bytes, size), 0);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}
