/* Names in the place of numbers in --filter, as in "prot == READ|WRITE" or "vec != TIMER". The kernel knows none. */
#pragma once

#include "util/event/evlist.h"

/* Rewrites the filters of the running kernel's tracepoints. */
int evlist__resolve_filter_names(struct evlist *evlist, struct error *err);
