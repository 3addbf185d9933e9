/* --sched-stat: each sched_stat_* sample becomes the sched_switch at which its task last left a CPU. */
#pragma once

#include "util/session/session.h"

/* A zeroed one is empty. */
struct sleeps {
	struct hashmap switches; /* by tid */
	u64 merged;
};

/* Appends what comes of the sample. Returns false for other events, which are to be copied. */
bool sleeps__take(struct sleeps *sleeps, const struct session *session, const struct event *event,
                  const struct sample *sample, struct outbuf *out);
int sleeps__check(const struct evlist *evlist, struct error *err);
void sleeps__free(struct sleeps *sleeps);
