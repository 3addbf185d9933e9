/* The rows of a tally as a table, as CSV or as JSON lines, each in upstream's layout. */
#pragma once

#include "util/cmd/stat/metrics.h"

struct row_style {
	const struct figure_rules *figures;
	const char *separator; /* for CSV */
	bool json;
	bool group_digits; /* as the thread's locale does */
	bool shows_spread;
	bool hides_idle;  /* leaves out the rows of threads that counted nothing */
	bool is_interval; /* rows start with `time_ns` */
	bool is_summary;  /* CSV rows start with that word */
	u64 time_ns;
};

static inline bool row_style__is_text(const struct row_style *style)
{
	return !style->separator && !style->json;
}

void rows__format(const struct tally *tally, const struct row_style *style, struct outbuf *out);

/* The line above intervals in a table. */
void rows__format_heading(const struct tally *tally, const struct row_style *style, struct outbuf *out);

/* For --metric-only: a column for each figure, and a row for each bin and cgroup. */
void columns__format(const struct tally *tally, const struct row_style *style, bool has_heading, struct outbuf *out);
