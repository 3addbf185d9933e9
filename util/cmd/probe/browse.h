/* What can be probed: functions, lines and variables. */
#pragma once

#include "util/cmd/probe/syntax.h"
#include "util/cmd/probe/target.h"

/* A filter that starts with '%' lists the SDT markers instead. */
void browse_functions(const struct probe_target *target, const char *filter, struct outbuf *out);

int browse_lines(struct probe_target *target, const struct source_range *range, struct outbuf *out, struct error *err);

int browse_variables(struct probe_target *target, const struct probe_point *point, const char *filter,
                     bool with_globals, struct outbuf *out, struct error *err);
