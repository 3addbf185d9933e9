/* perf record: sets up, drains the rings until it is time to stop, and hands the records to the writer. */
#pragma once

#include "util/capture/sampling.h"
#include "util/record/writer.h"

struct recorder_options {
	struct target_options target;
	struct sampling sampling;
	struct record_writer_options output;
	const char *control;
	u64_vec toggles_ms;        /* when the events are enabled and disabled, in turn */
	u64 heap_interval;         /* zero for the default */
	struct sampling splitters; /* each hit of its events ends a file */
	u64 split_interval_ns;
	bool split_on_signal;
	const string_vec *command_line;
};

/* A tracepoint filter that leaves out what the recorder itself does. The caller frees it. */
char *filter_against_recorder(void);

/* `command` may be empty. On success `status` is the workload's exit status; on failure, the one to exit with. */
int record(struct recorder_options *options, char *const *command, int *status, struct error *err);
