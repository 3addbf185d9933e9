/* Writes counts to a recording. */
#pragma once

#include "util/cmd/stat/job.h"
#include "util/perf-data/output.h"
#include "util/perf-data/writer.h"

struct store {
	struct output output;
	struct writer *writer;
};

/* Gives the events their ids. The file gets its name from output__publish(). Close it even on failure. */
int store__open(struct store *store, const struct stat_options *options, const struct stat_view *view,
                enum aggregation aggregation, struct evlist *evlist, const struct counts *counts, struct error *err);
void store__close(struct store *store);

/* `time_ns` is when the interval ended, or how long the run was. */
int store__add_round(struct store *store, const struct counts *counts, bool ends_run, u64 time_ns, struct error *err);
int store__finish(struct store *store, struct error *err);
