/* Reads and writes that go on until they are whole. On failure these return -1 with errno set. */
#pragma once

#include "util/base/base.h"

int write_all(int fd, const void *bytes, size_t size);
int pwrite_all(int fd, const void *bytes, size_t size, u64 offset);

/* Fails with ENODATA when the file ends early. */
int pread_all(int fd, void *bytes, size_t size, u64 offset);
