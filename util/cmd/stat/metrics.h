/* The figures that are derived from counts: CPUs utilized, GHz, instructions per cycle, miss rates, events a second. */
#pragma once

#include "util/cmd/stat/tally.h"

#define MAX_METRICS 2

enum metric_style {
	METRIC_QUANTITY,
	METRIC_RATIO,
	METRIC_PERCENT,
};

struct metric {
	double value;
	const char *unit;
	enum metric_style style;
};

/* Those for one cell. Returns how many there are. */
size_t metrics__derive(const struct tally *tally, const struct bin *bin, size_t line,
                       struct metric metrics[MAX_METRICS]);
