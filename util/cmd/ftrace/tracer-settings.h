/* From a tracer's options to the files of tracefs. */
#pragma once

#include "util/cmd/ftrace/tracer.h"

int trace_instance__want_options(struct trace_instance *instance, const struct tracer_options *options,
                                 const char *tracer, const struct target *target, struct error *err);
