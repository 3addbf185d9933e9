/*
 * What a process's descriptors stand for. They are followed through its calls, because by the time that a call is
 * printed /proc may show another file under the same number.
 */
#pragma once

#include "util/cmd/trace/call.h"

/* As /proc shows them now. */
struct files *files__of_process(pid_t pid);

/* With `parent` NULL, nothing is known. */
struct files *files__new(const struct files *parent);
void files__forget_all(struct files *files);
void files__delete(struct files *files);

/* NULL when it is not known. `files` may be NULL. */
struct file *files__get(const struct files *files, int fd);

/* A close frees its number before it returns, so another thread may have it by then. */
void files__enter(struct files *files, struct call *call);
void files__succeed(struct files *files, const struct call *call, s64 result);
void files__exec(struct files *files);

/* Both take NULL. The first appends "</etc/hostname>". */
void file__put(const struct file *file, struct outbuf *out);
void file__release(struct file *file);
