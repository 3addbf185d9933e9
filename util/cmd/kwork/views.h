/* What perf kwork makes of the runs: a table of run times or of delays, or a line for each. */
#pragma once

#include "util/cli/table.h"
#include "util/cmd/kwork/work.h"

/* Zero all but the first three. */
struct work_view {
	enum {
		VIEW_RUN_TIMES,
		VIEW_DELAYS,
		VIEW_EACH_RUN,
	} kind;
	struct table_style style;
	bool with_summary;

	VEC(struct work_row) rows; /* by the work's index */
	bool has_heading;
};

int work_view__check(const struct work_view *view, struct error *err);

/* For a work_tracker, whose context is the view. */
void work_view__see(void *context, const struct work_run *run, struct outbuf *out);

/* What is left to print. */
void work_view__finish(struct work_view *view, const struct work_tracker *tracker, struct outbuf *out);
void work_view__free(struct work_view *view);
