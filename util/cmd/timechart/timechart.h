/* perf timechart: a recording as a picture, with a lane for each CPU and task. */
#pragma once

#include "util/session/session.h"

#define TIMECHART_MIN_WIDTH 400

struct timechart_options {
	const char *output;
	int width;             /* zero to follow the recording's length */
	int min_tasks;         /* zero for none at all */
	string_vec tasks;      /* names and ids; if there are any, only these are shown */
	const char *highlight; /* a duration in ns, or a name */
	bool no_power, by_topology;
	bool skip_eagain;
	u64 io_min_time, io_merge_distance;
};

int timechart__write(struct session *session, const struct timechart_options *options, struct error *err);

/* What `timechart record` asks for, as a list for -e. */
int timechart__list_events(struct outbuf *list, bool tasks, bool power, bool io, struct error *err);
