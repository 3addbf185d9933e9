/* Copies a recording in time order, and adds build ids or the mappings of generated code on the way. */
#pragma once

#include "util/session/session.h"

struct inject_options {
	const char *output;    /* "-" is stdout */
	const char *known_ids; /* "ID PATH,ID PATH" */
	bool build_ids, all_build_ids, jit, convert_callchain, sched_stat;
	bool ids_in_maps, only_used_maps;
};

/* A file that has the output's name is replaced only by a whole copy. */
int inject__run(struct session *session, const struct inject_options *options, struct error *err);
