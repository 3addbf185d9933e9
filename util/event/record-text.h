/* Records as text, in the form that `script --show-*-events` and `report -D` print and other programs parse. */
#pragma once

#include "util/event/sample.h"

/* One line, such as "PERF_RECORD_COMM exec: ls:12/12\n", for a well-formed record that is not a sample. */
void record__format(const struct record *record, struct outbuf *out);

/* The line for a sample, then a line for each of its variable fields. Registers without a name get their number. */
void sample__format(const struct sample *sample, const struct evsel *evsel, const char *const register_names[64],
                    struct outbuf *out);

void format_hex_dump(const void *bytes, size_t size, struct outbuf *out);
