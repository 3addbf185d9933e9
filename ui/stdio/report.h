/* report --stdio. */
#pragma once

#include "ui/columns.h"
#include "util/report/report.h"

/* Writes to stdout. `headers` is the text of --header, or NULL. */
int report__print(const struct report *report, const struct text_style *style, const struct outbuf *headers,
                  struct error *err);
