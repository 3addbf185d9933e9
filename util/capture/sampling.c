#include "util/capture/sampling.h"

#include <errno.h>
#include <linux/capability.h>

#include "arch/arch.h"
#include "util/capture/breakpoint.h"
#include "util/capture/heap.h"
#include "util/capture/open.h"
#include "util/capture/stack-plan.h"
#include "util/event-parse/events.h"
#include "util/event/heap.h"
#include "util/sys/procfs.h"

/* Bounds on a sample's fields: the kernel's PERF_MAX_TRACE_SIZE, 64 branches, and all others but the call chain. */
#define ROOM_FOR_RAW 8200
#define ROOM_FOR_BRANCHES (66 * 32)
#define ROOM_FOR_OTHERS 1024
#define LONGEST_CHAIN_BESIDE_COPY 2048

/* A program waits for room there, so a larger one would only be slower to set up. */
#define HEAP_RING (8 * MIB)

struct sampling_plan {
	const struct sampling *sampling;
	const struct target *target;
	bool on_exec; /* the workload's exec enables the events */
	struct stack_plan stacks;
};

static void sampling_plan__free(struct sampling_plan *plan)
{
	vec_free(&plan->stacks.choices);
}

static bool tri(signed char own, bool fallback)
{
	return own ? own > 0 : fallback;
}

static u64 bit_if(bool condition, u64 bits)
{
	return condition ? bits : 0;
}

/* Intel's slots beside top-down events cannot sample, and mem-loads-aux only helps the event after it. */
static const struct evsel *sampler_of(const struct evlist *evlist, const struct evsel *leader)
{
	for (u32 i = 1; i < leader->group_size; i++) {
		if (strstr(leader->name, "mem-loads-aux") ||
		    (strstr(leader->name, "slots") && strstr(evlist__at(evlist, leader->index + i)->name, "topdown-")))
			return evlist__at(evlist, leader->index + 1);
	}
	return leader;
}

static int set_rate(struct evsel *evsel, const struct evlist *evlist, const struct sampling_plan *plan,
                    struct error *err)
{
	const struct sampling *sampling = plan->sampling;
	struct perf_event_attr *attr = &evsel->attr;
	const int limit = kernel_sysctl("perf_event_max_sample_rate", INT32_MAX);

	if (!evsel->request.period) {
		attr->freq = !sampling->period && (sampling->frequency || !evsel__counts_occurrences(evsel));
		attr->sample_period =
			attr->freq ? sampling->frequency ?: DEFAULT_FREQUENCY : MAX(sampling->period, UINT64_C(1));
	}
	if (attr->freq && attr->sample_freq > (u64)limit) {
		if (sampling->strict_frequency)
			return error__set(err,
			                  "%llu Hz is above %d, the limit set by the kernel.perf_event_max_sample_rate "
			                  "sysctl. Lower -F, or leave out --strict-freq.",
			                  attr->sample_freq, limit);
		if (sampling->frequency || evsel->request.period)
			pr_warning(
				"sampling %s at %d Hz, the limit set by the kernel.perf_event_max_sample_rate sysctl.",
				evsel->name, limit);
		attr->sample_freq = (u64)limit;
	}

	/* In a group that is read with each sample, the others only count. */
	if (sampling->no_samples || (evsel->leader->request.sample_read && evsel != sampler_of(evlist, evsel->leader)))
		attr->sample_period = attr->freq = 0;
	return 0;
}

/*
 * The kernel shortens a copy so that the record's size fits 16 bits, but adds the interrupt's registers after that.
 * The size then wraps. So with those, the copy must leave room for the longest of everything else.
 */
static void leave_room_beside_copy(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	const int depth = attr->sample_max_stack ?: kernel_sysctl("perf_event_max_stack", PERF_MAX_STACK_DEPTH);

	if (depth > LONGEST_CHAIN_BESIDE_COPY)
		attr->sample_max_stack = LONGEST_CHAIN_BESIDE_COPY;

	const u64 others = (u64)MIN(depth, LONGEST_CHAIN_BESIDE_COPY) * sizeof(u64) + ROOM_FOR_OTHERS +
	                   bit_if(attr->sample_type & PERF_SAMPLE_RAW, ROOM_FOR_RAW) +
	                   bit_if(attr->sample_type & PERF_SAMPLE_BRANCH_STACK, ROOM_FOR_BRANCHES) +
	                   bit_if(attr->sample_type & PERF_SAMPLE_READ, 3 * sizeof(u64) * evsel->leader->group_size);

	attr->sample_stack_user = (u32)MIN((u64)attr->sample_stack_user, LARGEST_STACK_COPY - others);
}

static int set_call_graph(struct evsel *evsel, const struct sampling_plan *plan, struct error *err)
{
	const struct sampling *sampling = plan->sampling;
	const struct arch *arch = arch__find(NULL);
	struct perf_event_attr *attr = &evsel->attr;
	const struct call_graph_choice choice = plan->stacks.choices.items[evsel->index];

	if (choice.mode == CALL_GRAPH_NONE)
		return 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = attr->sample_max_stack ? attr->sample_max_stack : choice.max_stack;
	attr->exclude_callchain_kernel = sampling->user_chains;
	attr->exclude_callchain_user = sampling->kernel_chains;
	if (choice.mode == CALL_GRAPH_LBR) {
		if (sampling->branch_type)
			return error__set(err, "--call-graph lbr uses the branch records itself, so -b and -j cannot.");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
		                           PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	} else if (choice.mode == CALL_GRAPH_DWARF && !sampling->kernel_chains) {
		if (!arch)
			return error__set(err, "--call-graph dwarf does not support this architecture. Use fp.");
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user |= arch->unwind_registers | arch->optional_unwind_registers;
		attr->sample_stack_user = choice.stack_size;

		/* The kernel's frame-pointer chain is of use only to the recorder's unwinder. */
		attr->exclude_callchain_user = sampling->keep_dumps;
		if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
			leave_room_beside_copy(evsel);
	} else if (!sampling->kernel_chains && arch && arch->frame_pointer_registers) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user |= arch->frame_pointer_registers;
	}
	return 0;
}

bool sampling__wants_runtimes(const struct sampling *sampling, const struct evlist *evlist)
{
	const u64 needed = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_TIME;

	return !sampling->no_runtimes && !sampling->keep_dumps && !sampling->overwrite &&
	       (evlist__sample_types(evlist) & needed) == needed && sizeof(void *) == sizeof(u64);
}

static bool wants_cpus(const struct sampling_plan *plan)
{
	return plan->sampling->cpus || plan->target->kind == TARGET_CPUS ||
	       plan->target->cpus.count < plan->target->online.count;
}

static void set_fields(struct evsel *evsel, const struct sampling_plan *plan)
{
	const struct sampling *sampling = plan->sampling;
	struct perf_event_attr *attr = &evsel->attr;
	const bool tracepoint = attr->type == PERF_TYPE_TRACEPOINT, read_group = evsel->leader->request.sample_read;

	/* With a fixed period and this field, the kernel would sample every occurrence of a software event. */
	const bool period = attr->freq || read_group || sampling->periods || (tracepoint && attr->sample_period == 1);

	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | bit_if(period, PERF_SAMPLE_PERIOD) |
	                     bit_if(tri(evsel->request.time, tristate__or(sampling->times, true)), PERF_SAMPLE_TIME) |
	                     bit_if(wants_cpus(plan) || tracepoint || sampling->raw, PERF_SAMPLE_CPU) |
	                     bit_if(tracepoint || sampling->raw, PERF_SAMPLE_RAW) |
	                     bit_if(sampling->addresses, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC) |
	                     bit_if(sampling->data_sources, PERF_SAMPLE_DATA_SRC) |
	                     bit_if(sampling->data_page_sizes, PERF_SAMPLE_DATA_PAGE_SIZE) |
	                     bit_if(sampling->code_page_sizes, PERF_SAMPLE_CODE_PAGE_SIZE) |
	                     bit_if(sampling->transactions, PERF_SAMPLE_TRANSACTION) |
	                     bit_if(sampling->cgroups, PERF_SAMPLE_CGROUP) |
	                     bit_if(sampling->physical_addresses, PERF_SAMPLE_PHYS_ADDR) |
	                     bit_if(sampling->weights, PERF_SAMPLE_WEIGHT_STRUCT) |
	                     bit_if(read_group, PERF_SAMPLE_READ) |
	                     bit_if(sampling->branch_type, PERF_SAMPLE_BRANCH_STACK) |
	                     bit_if(sampling->user_regs, PERF_SAMPLE_REGS_USER) |
	                     bit_if(sampling->interrupt_regs, PERF_SAMPLE_REGS_INTR);
	attr->sample_type &= ~bit_if(evsel->request.is_bare, PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CPU);
	attr->read_format |= bit_if(read_group && evsel->leader->group_size > 1, PERF_FORMAT_GROUP) |
	                     bit_if(sampling->counts || sampling->running_times,
	                            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	attr->inherit_stat = sampling->counts;
	attr->branch_sample_type = sampling->branch_type;
	attr->sample_regs_user = sampling->user_regs;
	attr->sample_regs_intr = sampling->interrupt_regs;
	attr->write_backward = tri(evsel->request.overwrite, sampling->overwrite);
	if (!attr->exclude_host && !attr->exclude_guest) {
		attr->exclude_host = sampling->without_host;
		attr->exclude_guest = sampling->without_guests;
	}
	if ((sampling->all_user || sampling->all_kernel) && !evsel->request.privilege) {
		attr->exclude_kernel = sampling->all_user;
		attr->exclude_user = sampling->all_kernel;
		evsel->request.privilege = true;
	}
}

/* Only what the recorder needs, and what synthesize_blocked_threads() can supply. */
static void set_off_cpu_fields(struct evsel *evsel, const struct sampling_plan *plan)
{
	evsel->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
	                          bit_if(wants_cpus(plan), PERF_SAMPLE_CPU);
}

/* What the tracker shares with the sampling events. */
static void set_common(struct evsel *evsel, const struct sampling_plan *plan, bool starts_disabled)
{
	const struct sampling *sampling = plan->sampling;
	const enum target_kind kind = plan->target->kind;
	struct perf_event_attr *attr = &evsel->attr;

	attr->sample_id_all = 1;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit = kind != TARGET_CPUS &&
	                tri(evsel->request.inherit, tristate__or(sampling->inherit, kind != TARGET_THREADS));
	attr->disabled = evsel->leader == evsel;
	attr->enable_on_exec = attr->disabled && plan->on_exec && !starts_disabled;
	attr->wakeup_events = sampling->unbuffered;
	attr->use_clockid = sampling->use_clock;
	attr->clockid = sampling->clock;
}

static bool needs_own_tracker(const struct evlist *evlist, const struct sampling_plan *plan)
{
	const struct evsel *first = evlist__at(evlist, 0);
	bool needed = plan->sampling->starts_disabled || plan->sampling->gets_disabled ||
	              plan->target->kind != TARGET_COMMAND || first->cpus.count || first->attr.remove_on_exec ||
	              first->request.inherit || first->request.time;

	evlist_for_each(evsel, evlist)
		needed |= evsel->attr.write_backward;
	return needed;
}

/* One event also reports tasks and maps. It must see all of them, whenever and wherever samples are taken. */
static void add_tracking(struct evlist *evlist, const struct sampling_plan *plan)
{
	const struct sampling *sampling = plan->sampling;
	const u64 fields = evlist__sample_types(evlist);
	struct evsel *tracker = evlist__at(evlist, 0);

	if (needs_own_tracker(evlist, plan)) {
		tracker = evlist__add(evlist);
		tracker->name = xstrdup("dummy:u");
		tracker->attr = (struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_DUMMY,
			.sample_period = 1,
			.exclude_kernel = 1,
			.exclude_hv = 1,
			.sample_type = fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU),
		};
		set_common(tracker, plan, false);
		tracker->attr.disabled = plan->on_exec || plan->target->kind == TARGET_CPUS;
	}
	tracker->attr.mmap = tracker->attr.mmap2 = tracker->attr.comm = tracker->attr.comm_exec = tracker->attr.task =
		1;
	tracker->attr.ksymbol = 1;
	tracker->attr.build_id = tristate__or(sampling->build_ids_in_maps, true);
	tracker->attr.context_switch = sampling->switches;
	tracker->attr.cgroup = sampling->cgroups;
	tracker->attr.namespaces = sampling->namespaces;

	/* Upstream's unwinder finds .eh_frame through the maps that are not executable. */
	tracker->attr.mmap_data = sampling__wants_data_maps(sampling) || (fields & PERF_SAMPLE_STACK_USER);
	evlist_for_each(evsel, evlist) {
		evsel->attr.sample_type |=
			bit_if(evlist->evsels.count > 1 || sampling->identifiers, PERF_SAMPLE_IDENTIFIER);
		evsel__compute_layout(evsel);
	}
}

static void dissolve_group(struct evlist *evlist, struct evsel *leader)
{
	const u32 size = leader->group_size;

	pr_warning("the weak group of %s does not fit the PMU, so its events are sampled separately.", leader->name);
	for (u32 i = 0; i < size; i++) {
		struct evsel *member = evlist__at(evlist, leader->index + i);

		member->attr.disabled = leader->attr.disabled;
		member->attr.enable_on_exec = leader->attr.enable_on_exec;
		evlist__set_group(evlist, member->index, 1, NULL);
	}
}

static int settle_group(struct evlist *evlist, struct evsel *leader, const struct target *target, int_vec *test_fds,
                        struct error *err)
{
	if (!evsels__settle(&evlist->evsels.items[leader->index], leader->group_size, target, test_fds, err))
		return 0;
	if (err->code != EINVAL || leader->group_size == 1 ||
	    !evlist__at(evlist, leader->index + 1)->request.weak_group)
		return -1;
	dissolve_group(evlist, leader);
	return evsels__settle(&leader, 1, target, test_fds, err);
}

static int complete_events(struct sampling_plan *plan, struct evlist *evlist, struct workload *workload,
                           int_vec *test_fds, struct error *err)
{
	const struct sampling *sampling = plan->sampling;
	const struct target *target = plan->target;

	if (evlist__place_breakpoints(evlist, target, workload, err))
		return -1;
	plan->on_exec = target->kind == TARGET_COMMAND && !workload->held_after_exec;
	evlist_for_each(evsel, evlist) {
		if (set_rate(evsel, evlist, plan, err))
			return -1;
		if (evsel__is_off_cpu(evsel))
			set_off_cpu_fields(evsel, plan);
		else if (evsel__is_heap(evsel))
			evsel->attr.sample_type |= bit_if(wants_cpus(plan), PERF_SAMPLE_CPU) |
			                           bit_if(sampling->cgroups, PERF_SAMPLE_CGROUP);
		else
			set_fields(evsel, plan);
		set_common(evsel, plan, sampling->starts_disabled && !evsel__is_heap_live(evsel));
	}
	if (stack_plan__make(&plan->stacks, sampling, evlist, target->online.count, err))
		return -1;
	evlist_for_each(evsel, evlist) {
		if (set_call_graph(evsel, plan, err))
			return -1;
	}
	if ((sampling->user_chains || sampling->kernel_chains) &&
	    !(evlist__sample_types(evlist) & PERF_SAMPLE_CALLCHAIN))
		return error__set(err, "--user-callchains and --kernel-callchains need -g or --call-graph.");
	add_tracking(evlist, plan);

	/* A runtime's frames find their sample by its time, and the default clock cannot be asked. */
	evlist_for_each(evsel, evlist) {
		if (!sampling->use_clock && sampling__wants_runtimes(sampling, evlist)) {
			evsel->attr.use_clockid = 1;
			evsel->attr.clockid = CLOCK_MONOTONIC;
		}
	}
	evlist__fit_kernel(evlist);
	evlist_for_each(evsel, evlist) {
		if (evsel->leader != evsel || !settle_group(evlist, evsel, target, test_fds, err))
			continue;
		if (evsel__is_off_cpu(evsel) && (err->code == EACCES || err->code == EPERM))
			error__format(err, err->code,
			              "--off-cpu needs root, CAP_PERFMON, or kernel.perf_event_paranoid of 1 or less: "
			              "threads are switched in the kernel, which this user may not sample.");
		else if (evsel__is_heap(evsel) && err->code != EACCES && err->code != EPERM)
			error__append(err, "\n--heap needs two of the CPU's debug registers.");
		return -1;
	}
	return 0;
}

/* The errno of the kernel's refusal, or zero. */
static int try_cycles(void)
{
	const struct evsel cycles = {
		.attr = { .type = PERF_TYPE_HARDWARE,
		          .config = PERF_COUNT_HW_CPU_CYCLES,
		          .sample_period = INT32_MAX,
		          .disabled = 1,
		          .exclude_kernel = 1 },
		.name = "cycles",
	};
	auto_close const int fd = open_event(&cycles, 0, -1, -1, 0);

	return fd < 0 ? errno : 0;
}

/* No clock can stand in for the hardware then, so its refusal is the one to explain. */
static bool needs_branches(const struct sampling *sampling)
{
	return sampling->branch_type || sampling->call_graph.mode == CALL_GRAPH_LBR;
}

static void replace_cycles(const struct sampling *sampling, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	const bool is_cycles = attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES;
	const int code = is_cycles && !needs_branches(sampling) ? try_cycles() : 0;

	if (code != ENOENT && code != ENODEV && code != ENXIO && code != EOPNOTSUPP)
		return;

	char *name = xasprintf("cpu-clock%s%s%s", attr->exclude_user || attr->exclude_kernel ? ":" : "",
	                       attr->exclude_kernel && !attr->exclude_user ? "u" : "",
	                       attr->exclude_user ? attr->exclude_kernel ? "h" : "k" : "");

	pr_info("This machine has no PMU that samples %s, so %s is sampled instead%s.", evsel->name, name,
	        (evsel->request.period ? !attr->freq : sampling->period) ? ", and the period is nanoseconds" : "");
	evsel__set_name(evsel, name);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = evsel->request.max_precise = false;
}

static int add_default_event(const struct sampling *sampling, struct evlist *evlist, struct error *err)
{
	/* A stack is copied at the interrupt, by when the program has moved on from a precise address. */
	if (!try_cycles() || needs_branches(sampling))
		return parse_events(evlist,
		                    sampling->call_graph.mode == CALL_GRAPH_DWARF ||
		                                    sampling->call_graph.mode == CALL_GRAPH_AUTO
		                            ? "cycles"
		                            : "cycles:P",
		                    err);
	pr_debug("cycles cannot be sampled here, so the default event is cpu-clock");
	return parse_events(evlist, "cpu-clock", err);
}

static int add_off_cpu_event(struct sampling *sampling, struct evlist *evlist, struct error *err)
{
	bool overwrites = sampling->overwrite, lacks_times = sampling->times == TRISTATE_OFF;

	evlist_for_each(evsel, evlist) {
		overwrites |= evsel->request.overwrite > 0;
		lacks_times |= evsel->request.time < 0;
	}
	if (overwrites || lacks_times)
		return error__set(err, "--off-cpu does not work with %s: it times each wait while recording.",
		                  overwrites ? "--overwrite" : "--no-time");

	/* This one counts time, as waits do. */
	if (!evlist->evsels.count && parse_events(evlist, "cpu-clock", err))
		return -1;

	struct evsel *evsel = evlist__add(evlist);

	evsel->name = xstrdup(OFF_CPU_EVENT);
	evsel->attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
		                                .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		                                .sample_period = 1 };
	evsel->request.period = evsel->request.privilege = true;
	sampling->switches = true;

	/* A wait that has not ended needs the time now, and the default clock cannot be asked. */
	if (!sampling->use_clock) {
		sampling->use_clock = true;
		sampling->clock = CLOCK_MONOTONIC;
	}
	return 0;
}

static int add_heap_events(const struct sampling *sampling, struct evlist *evlist, const struct target *target,
                           struct error *err)
{
	const char *conflict = sampling->overwrite                 ? "--overwrite"
	                       : sampling->times == TRISTATE_OFF   ? "--no-time"
	                       : sampling->inherit == TRISTATE_OFF ? "--no-inherit or --per-thread"
	                       : sampling->keep_dumps              ? "--no-unwind or --user-regs"
	                       : sampling->kernel_chains           ? "--kernel-callchains"
	                       : sampling->no_samples              ? "--no-samples"
	                       : needs_branches(sampling)          ? "branch records"
	                                                           : NULL;

	if (target->kind != TARGET_COMMAND)
		return error__set(err,
		                  "--heap works only on a command that perf starts, because it preloads a library. "
		                  "Leave out -p, -t, -u, -a, -C and -G, and start the program under perf.");
	if (conflict)
		return error__set(err, "--heap does not work with %s. Leave out one of them.", conflict);
	evlist__add_heap_events(
		evlist, sampling->call_graph.mode == CALL_GRAPH_AUTO ||
				(sampling->call_graph.mode == CALL_GRAPH_DWARF && !sampling->call_graph.stack_size));
	return 0;
}

int sampling__open(struct sampling *sampling, struct evlist *evlist, const struct target *target,
                   const struct target_options *target_options, struct workload *workload, struct capture *capture,
                   struct error *err)
{
	auto_close_all int_vec test_fds = { 0 };
	auto_struct(sampling_plan) plan = { .sampling = sampling, .target = target };

	*evlist = sampling->evlist;
	sampling->evlist = (struct evlist){ 0 };
	if (sampling->frequency && sampling->period)
		return error__set(err, "-F and -c exclude each other: sample by time or by count.");
	if ((sampling->all_user && sampling->all_kernel) || (sampling->user_chains && sampling->kernel_chains))
		return error__set(err, "the options for user mode only and for the kernel only exclude each other.");
	if (sampling->namespaces && !has_capability(CAP_PERFMON) && !has_capability(CAP_SYS_ADMIN))
		return error__set(err, "--namespaces needs root or CAP_PERFMON.");
	evlist_for_each(evsel, evlist)
		replace_cycles(sampling, evsel);
	if ((sampling->off_cpu && add_off_cpu_event(sampling, evlist, err)) ||
	    (sampling->heap && add_heap_events(sampling, evlist, target, err)) ||
	    (!evlist->evsels.count && add_default_event(sampling, evlist, err)) ||
	    target__assign_cgroups(target, target_options, evlist, err) ||
	    complete_events(&plan, evlist, workload, &test_fds, err))
		return -1;
	if (evsel__is_heap(evlist__at(evlist, 0)) && !sampling->ring_size)
		plan.stacks.ring_size = MIN(plan.stacks.ring_size, HEAP_RING);
	evlist_for_each(evsel, evlist) {
		if (evsel->attr.sample_stack_user >= plan.stacks.ring_size && !evsel->copies_apart &&
		    !evsel->has_stand_in)
			return error__set(err,
			                  "a stack copy of %u bytes does not fit in a ring of %zu KB. Use a larger -m, "
			                  "or a smaller size after dwarf.",
			                  evsel->attr.sample_stack_user, plan.stacks.ring_size / 1024);
	}
	return capture__open(capture, evlist, target, plan.stacks.ring_size, plan.stacks.copy_ring_size,
	                     !sampling->ring_size, err);
}
