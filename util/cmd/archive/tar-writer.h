/* Writes a .tar.bz2. It is compressed in parallel, as a sequence of bzip2 streams, which readers join. */
#pragma once

#include <sys/types.h>

#include "util/cmd/archive/library.h"

struct tar_writer *tar_writer__new(const struct libarchive *lib, int fd, int threads);

/* After a failure these do nothing, and tar_writer__finish() reports it. */
void tar_writer__add_link(struct tar_writer *writer, const char *path, const char *target);
void tar_writer__begin_file(struct tar_writer *writer, const char *path, u64 size, time_t modified);
void tar_writer__put(struct tar_writer *writer, const void *bytes, size_t size);

/* Also deletes the writer. The error is only the cause. */
int tar_writer__finish(struct tar_writer *writer, struct error *err);
