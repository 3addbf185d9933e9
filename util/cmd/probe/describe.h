/* A probe in the terms of the source. */
#pragma once

#include "util/cmd/probe/registry.h"
#include "util/cmd/probe/targets.h"

/* Appends a line such as "  probe_x:fn (on fn@file.c in /path/x with n)". */
void probe_definition__describe(const struct probe_definition *definition, struct probe_targets *targets,
                                struct outbuf *out);
