/* What tables and frames are called, in text and in the browser alike. */
#pragma once

#include "util/report/table.h"

/* "Samples: 2K of event 'cycles'". Returns the sum over the table's series. */
struct weight format_table_subject(const struct table *table, struct outbuf *out);

static inline const char *table__total_label(const struct table *table)
{
	return table->profile->options.mode == PROFILE_MEMORY ? "Total weight " : "Event count (approx.)";
}

/* A line of a call graph: "name", "name file.c:12", "name (inlined)" or "0x1234". */
void format_frame(const struct location *location, bool shortens, struct outbuf *out);
