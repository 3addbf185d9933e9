/* Whole-file reads and writes. On failure these return -1 or NULL with errno set. */
#pragma once

#include <sys/types.h>

#include "util/base/io.h"
#include "util/base/vec.h"

/* Opens for reading, but only a regular file: a path from a recording may name a FIFO or a device. */
int open_regular(const char *path);

/* The contents, NUL-terminated; the caller frees them. `size` may be NULL. read_file() is for regular files. */
char *read_fd(int fd, size_t *size);
char *read_file(const char *path, size_t *size);
char *read_filef(size_t *size, const char *path_format, ...) PRINTF(2, 3);

/* Maps a regular file that is not empty, for reading and without a NUL. The caller unmaps it. */
char *map_file(const char *path, size_t *size);

/* The first line of a small file such as those of procfs and sysfs, trimmed. */
char *read_linef(const char *path_format, ...) PRINTF(1, 2);

/* Creates or truncates, as the shell's > does, so `path` may be a device or a FIFO. A new file is private. */
int overwrite_file(const char *path, const void *bytes, size_t size);

/* Readers see the old contents or the new, never a part. */
int replace_file(const char *path, const void *bytes, size_t size, mode_t mode);

/* As `mkdir -p`. */
int make_directories(const char *path, mode_t mode);

/* Appends the names in a directory, sorted, without "." and "..". */
int list_directory(const char *path, string_vec *names);

/* To the hard limit, if that is allowed. */
void raise_descriptor_limit(void);

/* False when either does not exist. */
bool paths_name_one_file(const char *a, const char *b);

/* As execvp() finds it, or NULL. The caller frees it. */
char *find_program(const char *name);

/* Whether running it would give us another user or group, or capabilities. */
bool grants_privileges(const char *path);
