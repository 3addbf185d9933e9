/*
 * Samples a target straight into a consumer, with no file between. A thread of its own drains the rings, so a slow
 * consumer or a blocked terminal costs memory before it costs samples.
 *
 *   sampler__prepare(&live.sampler), sampler__open(&live.sampler), live__make_session(), live__start(),
 *   live__pump() until false, live__finish(), sampler__stop_workload(&live.sampler), live__close()
 */
#pragma once

#include "util/record/sampler.h"
#include "util/session/analysis.h"

struct live {
	struct sampler sampler;
	struct session *session;
	u64 round_ns; /* how long a record may wait in a ring; zero for the default */

	pthread_t drainer;
	int arrived_fd, stop_fd;
	bool draining, stop_wanted, target_gone;
};

void live__make_session(struct live *live, struct analysis *analysis);

/* The first three steps in one, for a command with nothing to do between them. */
int live__open(struct live *live, const struct cli *cli, struct analysis *analysis, struct sampling *sampling,
               const struct target_options *target, char *const *command, struct error *err);
int live__start(struct live *live, const struct consumer *consumer, struct error *err);

/*
 * Waits for records, for `extra_fd` (or -1), for a watched signal or for the timeout, and feeds what has come to the
 * session. Returns false when the run is over: interrupted, stopped by the consumer, or the target has gone.
 */
bool live__pump(struct live *live, int extra_fd, u64 timeout_ns);

/* Stops sampling and passes the rest through the consumer. */
int live__finish(struct live *live, struct error *err);
void live__close(struct live *live);
