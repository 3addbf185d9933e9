/*
 * Writes a recording. In file mode the file is a whole recording after every flush, for us and for upstream, so a
 * kill or a full disk loses only what was not flushed yet.
 */
#pragma once

#include "util/perf-data/header.h"

struct writer_options {
	bool pipe;
	int compression_level; /* zero for none */
};

/*
 * Writes the events and the features known so far to `fd`, which the caller keeps. `features` gains those that
 * describe the events and the compression.
 */
struct writer *writer__new(int fd, const struct writer_options *options, const struct evlist *evlist,
                           struct features *features, struct error *err);
void writer__delete(struct writer *writer);

/* Whole records are appended here, and reach the file with the next flush. */
struct outbuf *writer__records(struct writer *writer);

/* `ends_round` adds a FINISHED_ROUND after the records. */
int writer__flush(struct writer *writer, bool ends_round, struct error *err);

/* Flushes, stores `late` features in place of earlier ones, and marks the recording finished. */
int writer__finish(struct writer *writer, const struct features *late, struct error *err);

/* The bytes in the file, and the bytes of records before compression. */
u64 writer__file_size(const struct writer *writer);
u64 writer__record_bytes(const struct writer *writer);
