/* The files of a recording that --switch-output splits. */
#pragma once

#include "util/base/vec.h"
#include "util/perf-data/output.h"

struct pieces {
	string_vec kept; /* oldest first */
	u64 last_centisecond;
};

/* Renames the finished file to PATH.TIMESTAMP, and removes the oldest pieces beyond `most`, if that is not zero. */
int pieces__add(struct pieces *pieces, struct output *output, int most, struct error *err);
