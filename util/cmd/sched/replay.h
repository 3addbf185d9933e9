/* perf sched replay: acts out a recorded schedule with a thread for each task, and times it. */
#pragma once

#include "util/session/session.h"

/* Zero rounds means until perf is interrupted. */
int replay__run(struct session *session, int rounds, struct error *err);
