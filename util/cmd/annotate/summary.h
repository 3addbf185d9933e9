/* What stands out in an annotation, and why a report has nothing to annotate. */
#pragma once

#include "util/cmd/annotate/annotation.h"
#include "util/report/report.h"

struct line_share {
	const struct source_line *line; /* the first with this file and number */
	struct weight weight;
	double percent;
};

typedef VEC(struct line_share) line_shares;

/* The innermost lines with over half a percent of the first column, wherever they were inlined, hottest first. */
void annotation__hottest_lines(const struct annotation *annotation, const struct annotate_options *options,
                               line_shares *shares);

struct hottest_function {
	const struct location *location;
	u32 series;    /* the first of its table */
	bool is_alone; /* the report has no other row */
};

/* In the first table that has one. */
int report__hottest_function(const struct report *report, struct hottest_function *hottest, struct error *err);

/* Always fails. */
int explain_no_functions(const struct report *report, struct error *err);
