/* The two ways to run perf trace. */
#pragma once

#include "util/cmd/trace/options.h"
#include "util/session/analysis.h"

/* `command` may be empty. `*status` is what to exit with, even on failure. */
int trace_live(const struct trace_options *options, struct analysis *analysis, char *const *command,
               const string_vec *command_line, int *status, struct error *err);
int trace_recording(const struct trace_options *options, struct session *session, struct error *err);
