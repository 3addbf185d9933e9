/*
 * The recorder's second thread. It puts drained records in time order, follows the machine, unwinds stack dumps,
 * notes which binaries are hit, and writes the files.
 */
#pragma once

#include "util/perf-data/header.h"
#include "util/record/backlog.h"

/* Lets a tracepoint filter leave the recorder out. */
#define WRITER_THREAD_NAME "perf-writer"

struct sifted_record;

struct record_writer_options {
	const char *path, *buildid_dir;
	const char *heap_library;
	struct runtimes *runtimes; /* may be NULL */
	int compression_level;
	bool unwind, keep_data_maps, flight_recorder, unbuffered;
	bool no_build_ids, no_cache, all_build_ids;
	u64 max_size;
	bool splits; /* finished files get a timestamp in their names */
	u64 split_size;
	int max_files;

	/* Optional: gets every record in time order, on the writer's thread; see sieve.h. */
	void (*sift)(void *context, const struct sifted_record *sifted);
	void *sift_context;
};

/* Creates the output under a temporary name, and writes its header. */
struct record_writer *record_writer__new(const struct record_writer_options *options, struct header *header,
                                         struct backlog *backlog, struct error *err);

/* Gives the output its name, and starts the thread. */
int record_writer__start(struct record_writer *self, struct error *err);

/* Whether the recording should end: the size limit is reached, or writing has failed. Any thread may ask. */
bool record_writer__wants_to_stop(const struct record_writer *self);

/* Waits until the block that ends the recording is written, then prints the summary. */
int record_writer__finish(struct record_writer *self, struct error *err);
void record_writer__delete(struct record_writer *self);
