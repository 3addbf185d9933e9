/* Maps the next part of a file and unmaps the old ones on other threads. That is up to half of a reader's work. */
#pragma once

#include "util/base/base.h"

struct file_part {
	int fd;
	u64 offset;
	size_t size;
	u8 *bytes; /* NULL until it is mapped, or if that failed */
};

struct mapper *mapper__new(int threads);

/* Take the last part first, and before its file is closed. */
void mapper__delete(struct mapper *mapper);

/* Begins to map a part for reading. Take the last one first. */
void mapper__ask(struct mapper *mapper, struct file_part part);

/* The part that was asked for, or a zeroed one. */
struct file_part mapper__take(struct mapper *mapper);
void mapper__unmap(struct mapper *mapper, struct file_part part);
