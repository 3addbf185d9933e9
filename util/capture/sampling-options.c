#include <strings.h>
#include <time.h>

#include "arch/arch.h"
#include "util/base/text.h"
#include "util/capture/sampling.h"
#include "util/event-parse/events.h"
#include "util/event/heap.h"
#include "util/sys/procfs.h"

int call_graph_choice__parse(struct call_graph_choice *choice, const char *text, struct error *err)
{
	static const char *const modes[] = { "no", "fp", "dwarf", "lbr", "auto" };
	auto_free char *copy = xstrdup(text);
	char *size_text = copy;
	const char *mode = trim(strsep(&size_text, ","));
	u64 size = 0;

	*choice = (struct call_graph_choice){ 0 };
	while (choice->mode < ARRAY_SIZE(modes) && strcasecmp(modes[choice->mode], mode) != 0)
		choice->mode++;
	if (choice->mode == ARRAY_SIZE(modes) ||
	    (size_text && choice->mode != CALL_GRAPH_FP && choice->mode != CALL_GRAPH_DWARF))
		return error__set(err,
		                  "'%s' is not a way to record call graphs. Use auto, fp[,depth], dwarf[,size] or lbr.",
		                  text);
	if (size_text && (!parse_size(size_text, &size) || !size || size > LARGEST_STACK_COPY))
		return error__set(err, "in '%s', the number must be from 1 to %d.", text, LARGEST_STACK_COPY);
	if (choice->mode == CALL_GRAPH_FP)
		choice->max_stack = (u16)size;
	else
		choice->stack_size = (u32)ALIGN_UP(size, 8);
	return 0;
}

static int add_events(void *target, const char *value, struct error *err)
{
	struct sampling *sampling = target;

	if (strstr(value, HEAP_ALLOCATED_EVENT) || strstr(value, HEAP_LIVE_EVENT))
		return error__set(err, "the events of the heap come from 'perf record --heap', not from -e.");
	sampling->last_argument_start = sampling->evlist.evsels.count;
	return parse_events(&sampling->evlist, value, err);
}

static int add_filter(void *target, const char *value, struct error *err)
{
	struct sampling *sampling = target;

	return parse_filter(&sampling->evlist, sampling->last_argument_start, value, err);
}

static int set_frequency(void *target, const char *value, struct error *err)
{
	u64 *frequency = &((struct sampling *)target)->frequency;

	if (!strcmp(value + strspn(value, " "), "max"))
		*frequency = (u64)kernel_sysctl("perf_event_max_sample_rate", 1000);
	else if (!parse_u64(value, frequency) || !*frequency)
		return error__set(err, "-F expects samples per second, or max, not '%s'.", value);
	return 0;
}

static int set_period(void *target, const char *value, struct error *err)
{
	u64 *period = &((struct sampling *)target)->period;

	return parse_u64(value, period) && (s64)*period > 0
	               ? 0
	               : error__set(err, "-c expects a positive number of events, not '%s'.", value);
}

static int set_call_graph(void *target, const char *value, struct error *err)
{
	return call_graph_choice__parse(&((struct sampling *)target)->call_graph, value, err);
}

static int set_ring_size(void *target, const char *value, struct error *err)
{
	return parse_ring_size(value, &((struct sampling *)target)->ring_size, err);
}

static int set_branch_filter(void *target, const char *value, struct error *err)
{
	return parse_branch_filter(value ? value : "any", &((struct sampling *)target)->branch_type, err);
}

static int set_clock(void *target, const char *value, struct error *err)
{
	static const struct {
		const char *name, *alias;
		int id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	struct sampling *sampling = target;
	const char *name = strncasecmp(value, "CLOCK_", 6) ? value : value + 6;
	int number = -1;

	parse_int(value, &number);
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (number == clocks[i].id || !strcasecmp(name, clocks[i].name) || !strcasecmp(name, clocks[i].alias)) {
			sampling->use_clock = true;
			sampling->clock = clocks[i].id;
			return 0;
		}
	}
	return error__set(err,
	                  "'%s' is not a clock for samples. Use monotonic, monotonic_raw, realtime, boottime or tai.",
	                  value);
}

static int parse_registers(const char *list, u64 *mask, struct error *err)
{
	const struct arch *arch = arch__find(NULL);
	auto_strings string_vec names = { 0 };
	bool valid = true;

	if (!arch)
		return error__set(err, "registers cannot be sampled on this architecture.");
	split_list(&names, list ? list : "", ",");
	*mask = names.count ? 0 : arch->unwind_registers;
	vec_for_each(name, &names) {
		unsigned int number = 0;

		while (number < arch->register_count &&
		       (!arch->register_names[number] || strcasecmp(arch->register_names[number], *name) != 0))
			number++;
		valid &= number < arch->register_count;
		*mask |= BIT(number);
	}
	if (valid)
		return 0;
	error__format(err, 0, "'%s' is not a list of registers. These can be sampled:", list);
	for (unsigned int number = 0; number < arch->register_count; number++) {
		if (arch->register_names[number])
			error__append(err, " %s", arch->register_names[number]);
	}
	return -1;
}

static int set_user_registers(void *target, const char *value, struct error *err)
{
	return parse_registers(value, &((struct sampling *)target)->user_regs, err);
}

static int set_interrupt_registers(void *target, const char *value, struct error *err)
{
	return parse_registers(value, &((struct sampling *)target)->interrupt_regs, err);
}

static int refuse_inheritance(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	((struct sampling *)target)->inherit = TRISTATE_OFF;
	return 0;
}

static int drop_times(void *target, UNUSED const char *value, UNUSED struct error *err)
{
	((struct sampling *)target)->times = TRISTATE_OFF;
	return 0;
}

static int choose_synthesis(void *target, const char *value, struct error *err)
{
	static const char *const names[] = { "no", "task", "mmap", "cgroup", "all" };
	static const u8 bits[] = { 0, SYNTHESIZE_TASKS, SYNTHESIZE_TASKS | SYNTHESIZE_MAPS, SYNTHESIZE_CGROUPS,
		                   SYNTHESIZE_ALL };
	u8 *unsynthesized = &((struct sampling *)target)->unsynthesized;
	auto_strings string_vec words = { 0 };
	int known = -1;

	split_list(&words, value, ",");
	*unsynthesized = SYNTHESIZE_ALL;
	vec_for_each(word, &words) {
		known = find_word(*word, names, ARRAY_SIZE(names));
		if (known < 0)
			break;
		*unsynthesized &= (u8)~bits[known];
	}
	return known >= 0 ? 0 : error__set(err, "--synth expects no, all, task, mmap or cgroup, not '%s'.", value);
}

#define OPTION_STRUCT struct sampling
const struct option event_option_table[] = {
	OPT_GROUP("Events"),
	OPT_CALLBACK('e', "event", REQUIRED, add_events, "event,...",
	             "what to sample; 'perf help events' has the syntax"),
	OPT_CALLBACK(0, "filter", REQUIRED, add_filter, "expression", "a filter for the tracepoints of the last -e"),
	OPT_CALLBACK('F', "freq", REQUIRED, set_frequency, "hz|max", "samples per second"),
	OPT_CALLBACK('c', "count", REQUIRED, set_period, "n", "take a sample every n events"),
	OPT_GROUP("Stacks"),
	OPT_BOOL('g', NULL, wants_call_graph,
	         "record whole stacks; the same as --call-graph auto unless configured otherwise"),
	OPT_CALLBACK(0, "call-graph", REQUIRED, set_call_graph, "auto|fp|dwarf[,size]|lbr",
	             "record call graphs in this way"),
	OPT_BOOL(0, "no-runtimes", no_runtimes, "leave Python, Java, node and .NET unnamed, and deep stacks cut"),
	OPT_BOOL(0, "user-callchains", user_chains, "only the user part of call chains"),
	OPT_BOOL(0, "kernel-callchains", kernel_chains, "only the kernel part of call chains"),
	OPT_GROUP("Events"),
	OPT_BOOL(0, "all-user", all_user, "sample only user mode"),
	OPT_BOOL(0, "all-kernel", all_kernel, "sample only the kernel"),
	OPT_CALLBACK('m', "mmap-pages", REQUIRED, set_ring_size, "pages|size", "the size of each CPU's ring"),
	OPT_HIDDEN,
	OPT_CALLBACK('i', NULL, NONE, refuse_inheritance, NULL, "the same as --no-inherit"),
	OPT_GROUP("What to watch"),
	OPT_TRISTATE(0, "inherit", inherit, "follow new threads and children (default, except with -t)"),
	OPT_GROUP("Events"),
	OPT_BOOL(0, "overwrite", overwrite, "keep only the newest samples, in the rings"),
	OPT_INT('r', "realtime", realtime_priority, 0, "priority", "drain the rings at this SCHED_FIFO priority"),
	OPT_GROUP("What samples hold"),
	OPT_CALLBACK('b', "branch-any", NONE, set_branch_filter, NULL, "record the last taken branches"),
	OPT_CALLBACK('j', "branch-filter", REQUIRED, set_branch_filter, "kind,...",
	             "record the last branches of these kinds"),
	OPT_BOOL(0, "all-cgroups", cgroups, "record the cgroup of each sample"),
	OPT_BOOL(0, "namespaces", namespaces, "record the namespaces of each task"),
	OPT_GROUP("Accepted for upstream's sake"),
	OPT_UNNEEDED(0, "no-bpf-event", NONE, NULL, "only the names of BPF programs are ever recorded"),
	OPT_UNNEEDED(0, "proc-map-timeout", REQUIRED, "ms", "a process's maps are always read whole"),
	OPT_UNNEEDED(0, "num-thread-synthesize", REQUIRED, "n", "one thread describes the running tasks"),
	OPT_END,
};

const struct option sampling_option_table[] = {
	{ .kind = OPTION_INCLUDE, .included = event_option_table },
	OPT_GROUP("Events"),
	OPT_BOOL(0, "strict-freq", strict_frequency, "fail if the frequency is above the kernel's limit"),
	OPT_BOOL('n', "no-samples", no_samples, "take no samples, as for -s alone"),
	OPT_GROUP("What to watch"),
	OPT_CALLBACK(0, "per-thread", NONE, refuse_inheritance, NULL, "the same as --no-inherit"),
	OPT_GROUP("Output"),
	OPT_BOOL(0, "no-buffering", unbuffered, "pass each sample on at once"),
	OPT_CALLBACK(0, "synth", REQUIRED, choose_synthesis, "no|all|task|mmap|cgroup",
	             "what to describe of all that exists already"),
	OPT_GROUP("What samples hold"),
	OPT_TRISTATE('T', "timestamp", times, "record the time of each sample (default)"),
	OPT_HIDDEN,
	OPT_CALLBACK(0, "no-time", NONE, drop_times, NULL, "the same as --no-timestamp"),
	OPT_GROUP("What samples hold"),
	OPT_CALLBACK('k', "clockid", REQUIRED, set_clock, "clock", "the clock for those times, such as monotonic"),
	OPT_BOOL(0, "sample-cpu", cpus, "record the CPU of each sample"),
	OPT_BOOL('P', "period", periods, "record the period of each sample"),
	OPT_BOOL('d', "data", addresses, "record data addresses and sources"),
	OPT_BOOL(0, "phys-data", physical_addresses, "record physical data addresses"),
	OPT_BOOL('W', "weight", weights, "record each sample's weight, such as its latency"),
	OPT_BOOL('R', "raw-samples", raw, "record raw event data, as for tracepoints"),
	OPT_BOOL('s', "stat", counts, "record each thread's event counts when it exits"),
	OPT_BOOL(0, "switch-events", switches, "record context switches"),
	OPT_BOOL(0, "sample-mem-info", data_sources, "record data sources"),
	OPT_BOOL(0, "data-mmap", data_maps, "record the maps of data"),
	OPT_BOOL(0, "data-page-size", data_page_sizes, "record the page size at the data address"),
	OPT_BOOL(0, "code-page-size", code_page_sizes, "record the page size at the sampled address"),
	OPT_BOOL(0, "transaction", transactions, "record the flags of memory transactions"),
	OPT_BOOL(0, "sample-identifier", identifiers, "record the event's id, even when it is the only one"),
	OPT_BOOL(0, "running-time", running_times, "record how long the counters of an :S group have run"),
	OPT_CALLBACK(0, "user-regs", ATTACHED, set_user_registers, "name,...", "record user-mode registers"),
	OPT_CALLBACK('I', "intr-regs", ATTACHED, set_interrupt_registers, "name,...",
	             "record the registers at the interrupt"),
	OPT_GROUP("Build ids"),
	OPT_TRISTATE(0, "buildid-mmap", build_ids_in_maps, "put build ids in the mapping records (default)"),
	OPT_END,
};

int sampling__apply_config(struct sampling *sampling, const struct config *config, struct error *err)
{
	const char *mode = config__get(config, "call-graph.record-mode"),
		   *size = config__get(config, "call-graph.dump-size");
	const bool sized = size && mode && !strcmp(mode, "dwarf");
	auto_free char *text = xasprintf("%s%s%s", mode ?: "auto", sized ? "," : "", sized ? size : "");

	if (!sampling->wants_call_graph || sampling->call_graph.mode ||
	    !call_graph_choice__parse(&sampling->call_graph, text, err))
		return 0;
	error__append(err, " It comes from the config variable call-graph.record-mode.");
	return -1;
}
