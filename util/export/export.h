/* A recording in the formats of other tools. Documentation/perf-data.adoc describes each. */
#pragma once

#include "util/base/destination.h"
#include "util/session/session.h"

/* Runs the session and writes to the destination, which the caller then publishes. */
typedef int export_fn(struct session *session, struct progress *progress, struct destination *to, struct error *err);

export_fn export_pprof, export_firefox, export_json;

/* Nanoseconds since the epoch for a time of the samples' clock, after the run. An estimate without clock data. */
u64 export__wall_time(const struct session *session, u64 time);

/* The nanoseconds from one sample of a busy thread to the next, or zero when the event does not say. */
u64 export__interval(const struct evsel *evsel);

/* The id in hex; empty for a binary that has none of its own. */
const char *export__build_id(const struct dso *dso, char text[BUILD_ID_TEXT_SIZE]);

static inline bool evsel__counts_time(const struct evsel *evsel)
{
	return evsel__is_clock(evsel) || evsel__is_off_cpu(evsel);
}
