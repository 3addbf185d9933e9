/* The tracepoints of the running kernel. */
#pragma once

#include "util/event/evlist.h"

struct tracepoint_id {
	char *name; /* "system:name" */
	u64 id;
};

typedef VEC(struct tracepoint_id) tracepoint_ids;

/* Appends those that match both globs, sorted by name. Finding none is no error. */
int tracefs__find(const char *system_glob, const char *name_glob, tracepoint_ids *found, struct error *err);
void tracepoint_ids__free(tracepoint_ids *ids);
#define auto_tracepoint_ids __attribute__((cleanup(tracepoint_ids__free)))

/* Appends the TRACING_DATA payload for the tracepoints of `evlist`. */
int tracefs__describe(const struct evlist *evlist, struct outbuf *tracing_data, struct error *err);
