/* From a command's sampling options to events that are open on the target. */
#pragma once

#include "util/capture/capture.h"
#include "util/cli/config.h"
#include "util/event/sample.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
	CALL_GRAPH_AUTO, /* dwarf as far as it can be afforded; see stack-plan.h */
};

struct call_graph_choice {
	enum call_graph mode;
	u32 stack_size; /* for dwarf; zero for the default */
	u16 max_stack;  /* for fp; zero for the kernel's limit */
};

/* "fp[,depth]", "dwarf[,size]", "lbr", "auto" or "no". */
int call_graph_choice__parse(struct call_graph_choice *choice, const char *text, struct error *err);

/* What is stated at the start, of all that exists already. */
enum {
	SYNTHESIZE_TASKS = 1,
	SYNTHESIZE_MAPS = 2,
	SYNTHESIZE_CGROUPS = 4,
	SYNTHESIZE_ALL = 7,
};

/* A zeroed one gives the defaults. */
struct sampling {
	struct evlist evlist;
	size_t last_argument_start; /* the first event of the last -e */

	u64 frequency, period, branch_type, user_regs, interrupt_regs;
	size_t ring_size;
	struct call_graph_choice call_graph;
	bool wants_call_graph; /* -g: the configured mode, unless --call-graph names one */
	bool keep_dumps;       /* nobody unwinds while recording */
	bool no_runtimes;      /* leave Python, Java and the like alone */
	bool use_clock;
	int clock;
	enum tristate inherit, times, build_ids_in_maps;
	bool addresses, weights, raw, cpus, periods, switches, counts, physical_addresses;
	bool data_maps, data_sources, data_page_sizes, code_page_sizes, transactions, identifiers, running_times;
	bool cgroups, namespaces;
	bool off_cpu, heap;
	bool strict_frequency, no_samples, unbuffered;
	int realtime_priority; /* of the thread that drains the rings */
	u8 unsynthesized;      /* the SYNTHESIZE bits that are not wanted */
	bool all_user, all_kernel, user_chains, kernel_chains, overwrite;
	bool without_host, without_guests; /* for events that have neither G nor H */
	u64 guest_kernel_start;            /* zero when it is unknown */

	bool starts_disabled; /* the command will enable the events itself, later */
	bool gets_disabled;   /* the command may pause them */
};

static inline bool sampling__wants_data_maps(const struct sampling *sampling)
{
	return sampling->addresses || sampling->data_maps;
}

/* Once the events are complete: whether runtimes add their frames to the stacks. */
bool sampling__wants_runtimes(const struct sampling *sampling, const struct evlist *evlist);

/* What to sample and how; and those together with the options that only matter in a recording. */
extern const struct option event_option_table[], sampling_option_table[];

/* Gives -g the mode that the config names. */
int sampling__apply_config(struct sampling *sampling, const struct config *config, struct error *err);

/*
 * Completes the events, moves them to `evlist`, and opens them. They begin to count when a workload that is the
 * target execs; otherwise, and always after workload__load(), with capture__enable().
 */
int sampling__open(struct sampling *sampling, struct evlist *evlist, const struct target *target,
                   const struct target_options *target_options, struct workload *workload, struct capture *capture,
                   struct error *err);
