/* The figures that follow from counts: the metrics that were asked for, and those that usual events have anyway. */
#pragma once

#include "util/cmd/stat/metric-plan.h"
#include "util/cmd/stat/tally.h"

enum figure_style {
	FIGURE_QUANTITY,
	FIGURE_RATE,
	FIGURE_RATIO,
	FIGURE_PERCENT,
	FIGURE_METRIC,
};

struct stat_figure {
	double value; /* only a metric's can be NAN */
	const char *unit;
	enum figure_style style;
	const struct planned_metric *metric; /* or NULL */
};

typedef VEC(struct stat_figure) figure_vec;

struct figure_rules {
	struct metric_plan plan;
	VEC(formula) usual;
};

/* Call it before the first figure. It parses the usual formulas that these events can have. */
void figure_rules__prepare(struct figure_rules *rules, const struct evlist *evlist);
void figure_rules__free(struct figure_rules *rules);

/* Appends those of one cell. Without a bin, it appends those that the line can have, with any value. */
void figure_rules__apply(const struct figure_rules *rules, const struct tally *tally, const struct bin *bin,
                         size_t line, figure_vec *figures);

int stat_figure__decimals(const struct stat_figure *figure);
