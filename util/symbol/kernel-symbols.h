/* The symbols of the recorded kernel and its modules. The running kernel serves only if it is the recorded one. */
#pragma once

#include "util/symbol/dso.h"

/* For dso__symbols(). Sets dso->problem when it fails. */
void load_kernel_symbols(struct dso *dso);

/* The name without its brackets. The caller frees it. */
char *dso__module_name(const struct dso *dso);

bool is_running_kernel(const struct dso_identity *identity);

/* Where the same build of the module is loaded now, or 0. */
u64 running_module_start(const struct dso_identity *identity, const char *name);
