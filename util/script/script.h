/* Prints each sample as text, in the layout that flame graph tools, BOLT and llvm-profgen parse. */
#pragma once

#include "util/script/fields.h"
#include "util/session/filter.h"

struct script_options {
	struct field_choice fields;
	struct filter_options filter;
	bool hide_call_graph, no_inlines, nanoseconds, relative_time, delta_time, narrow, kernel_path;
	bool show_mmap, show_task, show_switch, show_lost, show_namespace, show_cgroup, show_round, show_bpf,
		show_text_poke;
	bool file_for_each_event, disassembles;
	const char *stop_functions;
	int address_range;                       /* the length that each address of filter.symbols stands for */
	struct instruction_source *instructions; /* for FIELDS_OF_INSTRUCTION */
};

int script__run(struct session *session, const struct script_options *options, struct error *err);

/* The views of a recording that show it as it is stored. */
struct raw_view {
	bool header, details;
	bool records;  /* each in hex and decoded, in the order of processing */
	bool unsorted; /* or in that of the file */
	bool stats;    /* how many there are of each type */
	bool checks;   /* how many are out of order */
};

int raw_view__print(struct session *session, const struct raw_view *view, struct error *err);
