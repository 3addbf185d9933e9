/*
 * Reads a recording in any of its forms (file, pipe or directory; either byte order; compressed or not) and
 * yields its records in stored order, unpacked and in the host's byte order.
 */
#pragma once

#include "util/perf-data/header.h"
#include "util/perf-data/window.h"

struct stored_record {
	const struct record *record;
	struct chunk *chunk; /* take a reference to keep the record past the next call */
	bool changes_header; /* pass it to reader__apply() once nothing else is using the header */
};

struct reader *reader__open(const char *path, bool force, struct error *err);
void reader__close(struct reader *reader);

struct header *reader__header(struct reader *reader);

/* The window of a recording that is one file in the host's byte order; otherwise NULL. */
struct window *reader__file_window(struct reader *reader);

/* Returns 1, 0 at the end, or -1. */
int reader__next(struct reader *reader, struct stored_record *stored, struct error *err);

/*
 * A short cut for the common case: the window that the next records lie in, ready to use, or NULL. The caller may take
 * whole kernel records from it, by moving `at`.
 */
struct window *reader__plain_window(struct reader *reader);
void reader__apply(struct reader *reader, const struct stored_record *stored);

/* Whether the next call may have to wait for a writer. */
bool reader__may_block(const struct reader *reader);

/* The memory of the chunks that it has left behind, and that somebody still refers to. */
u64 reader__held_bytes(const struct reader *reader);

/* In bytes; the total is zero when it is unknown. */
void reader__progress(const struct reader *reader, u64 *done, u64 *total);

/* What was wrong with a truncated or unfinished recording, as the rest of a sentence about it; or NULL. */
const char *reader__note(const struct reader *reader);

/* Whether a file of this name in a directory-mode recording is part of it. */
bool is_directory_member(const char *name);
