/* perf stat report: shows the counts of a recording. */
#pragma once

#include "util/cmd/stat/view.h"
#include "util/session/session.h"

int replay_counts(struct session *session, const struct view_options *options, bool *has_intervals, struct error *err);
