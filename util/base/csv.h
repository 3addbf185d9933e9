/* Names as fields of CSV. */
#pragma once

#include "util/base/outbuf.h"

/*
 * Makes one field of what `out` holds from `start` on, which has no control characters. It is quoted if it holds the
 * separator or a quote, and gets an apostrophe in front if a spreadsheet would take it for a formula.
 */
void csv__quote(struct outbuf *out, size_t start, const char *separator);

/* outbuf__put_name(), then csv__quote(). */
void csv__put_name(struct outbuf *out, const char *name, const char *separator);

/* The separator that an option's value stands for: \t is a tab. NULL stays NULL. */
const char *csv__separator(const char *typed);
