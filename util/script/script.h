/* Prints each sample as text, in the layout that flame graph tools, BOLT and llvm-profgen parse. */
#pragma once

#include "util/script/fields.h"
#include "util/session/filter.h"

struct script_options {
	struct field_choice fields;
	struct filter_options filter;
	bool hide_call_graph, no_inlines, nanoseconds;
	bool show_mmap, show_task, show_switch, show_lost, show_namespace, show_cgroup, show_round;
};

int script__run(struct session *session, const struct script_options *options, struct error *err);

/* -D: every record in hex and decoded, in the order of processing. */
int dump__run(struct session *session, struct error *err);

/* --stats: how many records of each type a finished session had. */
void stats__format(const struct session *session, struct outbuf *out);
