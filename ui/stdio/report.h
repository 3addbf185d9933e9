/* report --stdio. */
#pragma once

#include "ui/columns.h"
#include "util/hist/report.h"

/* Writes to stdout. `headers` is the text of --header, or NULL. */
int report__print(const struct report *report, const struct text_style *style, const struct outbuf *headers,
                  struct error *err);

/* "# Samples: 2K of event 'cycles'" and "# Event count (approx.): 123". */
void format_table_title(const struct table *table, struct outbuf *out);
