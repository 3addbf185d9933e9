/* The pages of Documentation/, built into the binary and shown as plain text. */
#pragma once

#include "util/base/outbuf.h"

/* Appends the page for "record", "perf-record" or a topic such as "events". False when there is none. */
bool manual__format(const char *name, struct outbuf *out);

/* The name of each page in turn, without "perf-", then NULL. */
const char *manual__page_name(size_t index);
