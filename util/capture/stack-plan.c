#include "util/capture/stack-plan.h"

#include "arch/arch.h"
#include "util/sys/procfs.h"

#define USUAL_RING (2 * MIB)
#define TRACING_RING (16 * MIB)
#define STACK_COPY_RING (32 * MIB)

/* With -g. At this rate, copies slow a program little more than frame pointers do at the usual one. */
#define AUTO_FREQUENCY 1499
#define LOWEST_AUTO_FREQUENCY 997
#define LOWEST_DWARF_FREQUENCY 250
#define SMALLEST_DEFAULT_COPY 8192

/* A ring should hold this much of a second's samples, because the reader may have to wait that long for a CPU. */
#define RING_SLACK_DIVISOR 16

/* What one thread can drain of copies from all CPUs, given that most are far from full. */
#define MOST_BYTES_A_SECOND (4 * GIB)

/* A ring for copies alone should ride out a burst of this many. */
#define COPIES_IN_A_BURST 32
#define FASTEST_CPU_HZ (4 * NSEC_PER_SEC)

/* Today's cores have four general counters or more. */
#define MOST_DOUBLED_COUNTERS 2

struct stack_planner {
	struct stack_plan *plan;
	const struct sampling *sampling;
	struct evlist *evlist;
	size_t cpus;
	const char *obstacle; /* why some event gets frame pointers */
	u64 frequency;        /* the default one, if that was lowered */
	u32 copy;             /* the size, if that was lowered */
};

static int choose_call_graph(const struct evsel *evsel, const struct sampling *sampling,
                             struct call_graph_choice *choice, struct error *err)
{
	*choice = sampling->call_graph;
	if (evsel->request.call_graph && call_graph_choice__parse(choice, evsel->request.call_graph, err))
		return -1;

	/* A term that sizes stacks asks for them. */
	if (!evsel->request.call_graph && !choice->mode && (evsel->request.stack_size || evsel->attr.sample_max_stack))
		choice->mode = evsel->request.stack_size ? CALL_GRAPH_DWARF : CALL_GRAPH_FP;
	if (evsel->request.stack_size)
		choice->stack_size = (u32)ALIGN_UP(MIN(evsel->request.stack_size, LARGEST_STACK_COPY), 8);
	return 0;
}

/* What rules copies out for the event, however much room there is. "" if that goes without saying. */
static const char *find_obstacle(const struct evsel *evsel, const struct sampling *sampling)
{
	if (sampling->kernel_chains || evsel->attr.sample_max_stack || evsel__is_dummy(evsel) ||
	    !evsel->attr.sample_period)
		return "";
	if (!arch__find(NULL))
		return "stack copies cannot be unwound on this architecture";
	if (evsel->attr.write_backward)
		return "stack copies would crowd the older samples out of the flight recorder";
	if (sampling->user_regs)
		return "a recording with --user-regs would keep the stack copies too";
	if (evsel->attr.type == PERF_TYPE_BREAKPOINT)
		return "stack copies at each hit of a breakpoint could crowd out samples";
	return evsel->attr.sample_type & PERF_SAMPLE_TIME ? NULL : "stack copies need the samples' times";
}

/* The most samples a second on one CPU, or zero if there is no bound. */
static u64 highest_rate(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->freq || !attr->sample_period)
		return attr->sample_freq;
	if (evsel__counts_occurrences(evsel) || (attr->type == PERF_TYPE_SOFTWARE && !evsel__is_clock(evsel)))
		return 0;
	return MIN((evsel__is_clock(evsel) ? NSEC_PER_SEC : FASTEST_CPU_HZ) / attr->sample_period + 1,
	           (u64)kernel_sysctl("perf_event_max_sample_rate", INT32_MAX));
}

static bool has_default_frequency(const struct evsel *evsel, const struct sampling *sampling)
{
	return evsel->attr.freq && !sampling->frequency && !evsel->request.period;
}

static void choose_rings(const struct stack_planner *planner)
{
	const u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);
	const size_t given = planner->sampling->ring_size;
	struct stack_plan *plan = planner->plan;
	size_t wanted = USUAL_RING, rings = planner->cpus;
	bool keeps_apart = false;

	evlist_for_each(evsel, planner->evlist) {
		const enum call_graph mode = plan->choices.items[evsel->index].mode;

		rings = evsel->attr.write_backward ? 2 * planner->cpus : rings;
		keeps_apart |= evsel->copies_apart;
		if ((mode == CALL_GRAPH_DWARF || mode == CALL_GRAPH_AUTO) && !evsel->copies_apart)
			wanted = STACK_COPY_RING;
		else if (evsel__counts_occurrences(evsel) || evsel->copies_apart)
			wanted = MAX(wanted, TRACING_RING);
	}

	/* Beside a ring of copies, the samples keep at least the ring that frame pointers would get. */
	const size_t shares = keeps_apart ? 2 * rings : rings;
	const size_t lockable = MAX(largest_ring(shares, 0), MIN(largest_ring(rings, 0), USUAL_RING));

	plan->ring_size = given ?: MIN(affordable_ring(wanted, shares, memory), lockable);
	plan->copy_ring_size =
		MIN(given ?: affordable_ring(STACK_COPY_RING, shares, memory), largest_ring(rings, plan->ring_size));
}

/* Whether the events of that mode fit, at a default frequency and a default size. The kinds of core take turns. */
static bool is_affordable(const struct stack_planner *planner, enum call_graph mode, u64 frequency, u32 copy)
{
	u64 bytes = 0;

	evlist_for_each(evsel, planner->evlist) {
		const struct call_graph_choice *choice = &planner->plan->choices.items[evsel->index];
		const u64 rate = has_default_frequency(evsel, planner->sampling) ? frequency : highest_rate(evsel);
		const u64 own = (rate ?: frequency) * (choice->stack_size ?: copy);

		if (choice->mode == mode && !evsel->copies_apart)
			bytes = mode == CALL_GRAPH_DWARF || evsel->cpus.count ? MAX(bytes, own) : bytes + own;
	}
	return bytes <= planner->plan->ring_size * RING_SLACK_DIVISOR &&
	       (mode == CALL_GRAPH_DWARF || bytes * planner->cpus <= MOST_BYTES_A_SECOND);
}

static void fit_copies(struct stack_planner *planner, enum call_graph mode, u64 usual, u64 lowest)
{
	const struct sampling *sampling = planner->sampling;
	const bool keeps_size = mode == CALL_GRAPH_DWARF && (sampling->frequency || sampling->period);
	u32 copy = LARGEST_STACK_COPY, copy_apart = LARGEST_STACK_COPY;
	u64 frequency = usual;

	while (frequency > lowest && !is_affordable(planner, mode, frequency, copy))
		frequency = frequency / 2 < 2 * lowest ? lowest : frequency / 2;
	while (copy > SMALLEST_DEFAULT_COPY && (4 * (size_t)copy > planner->plan->ring_size ||
	                                        (!keeps_size && !is_affordable(planner, mode, frequency, copy))))
		copy = ALIGN_UP(copy / 2, 8);
	while (copy_apart > SMALLEST_DEFAULT_COPY &&
	       COPIES_IN_A_BURST * (size_t)copy_apart > planner->plan->copy_ring_size)
		copy_apart = ALIGN_UP(copy_apart / 2, 8);

	const bool fits = mode == CALL_GRAPH_DWARF || (is_affordable(planner, mode, frequency, copy) &&
	                                               4 * (size_t)copy <= planner->plan->ring_size);

	evlist_for_each(evsel, planner->evlist) {
		struct call_graph_choice *choice = &planner->plan->choices.items[evsel->index];

		if (choice->mode != mode)
			continue;
		if (evsel->copies_apart ? 4 * (size_t)copy_apart > planner->plan->copy_ring_size : !fits) {
			planner->obstacle = "the rings cannot take stack copies at this rate";
			choice->mode = CALL_GRAPH_FP;
			evsel->copies_apart = false;
			continue;
		}
		if (has_default_frequency(evsel, sampling)) {
			evsel->attr.sample_freq = MIN(evsel->attr.sample_freq, frequency);
			planner->frequency = frequency < usual ? frequency : planner->frequency;
		}
		if (!choice->stack_size) {
			choice->stack_size = evsel->copies_apart ? copy_apart : copy;
			planner->copy = choice->stack_size < LARGEST_STACK_COPY ? choice->stack_size : planner->copy;
		}
		choice->mode = CALL_GRAPH_DWARF;
	}
}

/* Older Intel cores have one counter for ref-cycles, and a vendor's precise event may work on only one. */
static bool can_be_doubled(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->type == PERF_TYPE_HARDWARE)
		return (attr->config & PERF_HW_EVENT_MASK) != PERF_COUNT_HW_REF_CPU_CYCLES;
	return attr->type != PERF_TYPE_BREAKPOINT && (evsel__is_generic_hardware(evsel) || !attr->precise_ip);
}

/* Each takes a second counter. Samples that carry a counter's value would count everything twice. */
static bool suits_stand_ins(const struct stack_planner *planner)
{
	u32 halves = 0; /* of a counter on each core: an event of a hybrid CPU runs on one kind */

	evlist_for_each(evsel, planner->evlist) {
		const bool has_copies = planner->plan->choices.items[evsel->index].mode == CALL_GRAPH_DWARF;

		if (evsel->copies_apart || evsel->attr.write_backward || (evsel->attr.sample_type & PERF_SAMPLE_READ) ||
		    !can_be_doubled(evsel) || (has_copies && evsel->request.call_graph))
			return false;
		if (evsel->attr.type != PERF_TYPE_SOFTWARE && evsel->attr.type != PERF_TYPE_TRACEPOINT)
			halves += evsel->cpus.count ? 1 : 2;
	}
	return halves <= 2 * MOST_DOUBLED_COUNTERS;
}

/* Where the lock limit has made the rings short, half of each goes to the copies. */
static void add_stand_ins(const struct stack_planner *planner)
{
	struct stack_plan *plan = planner->plan;
	bool has_any = false;

	if (planner->sampling->call_graph.mode != CALL_GRAPH_AUTO || planner->sampling->keep_dumps ||
	    planner->sampling->ring_size || plan->ring_size >= STACK_COPY_RING ||
	    plan->ring_size < largest_ring(planner->cpus, 0) || !suits_stand_ins(planner))
		return;
	evlist_for_each(evsel, planner->evlist) {
		evsel->has_stand_in = plan->choices.items[evsel->index].mode == CALL_GRAPH_DWARF;
		has_any |= evsel->has_stand_in;
	}
	if (!has_any)
		return;
	plan->copy_ring_size = plan->ring_size / 2;
	plan->ring_size = MIN(plan->copy_ring_size, largest_ring(planner->cpus, plan->copy_ring_size));
}

static void put_lowered_defaults(const struct stack_planner *planner, struct outbuf *line)
{
	const struct sampling *sampling = planner->sampling;
	const size_t ring_size = planner->plan->ring_size;
	const char *remedy = "A higher lock limit (ulimit -l) allows more.";

	if (sampling->call_graph.mode != CALL_GRAPH_DWARF &&
	    ring_size * RING_SLACK_DIVISOR * planner->cpus > MOST_BYTES_A_SECOND) {
		outbuf__printf(line, "To keep up with %zu CPUs,", planner->cpus);
		remedy = "Fewer CPUs (-C) allow more.";
	} else {
		outbuf__printf(line, "The rings hold only %zu KB, so", ring_size / 1024);
		if (sampling->ring_size || 2 * ring_size < largest_ring(planner->cpus, 0))
			remedy = "A larger -m allows more.";
	}
	outbuf__puts(line, " the default is lowered to ");
	if (planner->frequency)
		outbuf__printf(line, "%" PRIu64 " Hz with ", planner->frequency);
	outbuf__printf(line, "stack copies of %u bytes. %s ",
	               planner->copy ?: sampling->call_graph.stack_size ?: LARGEST_STACK_COPY, remedy);
}

static void tell_concessions(const struct stack_planner *planner)
{
	auto_outbuf struct outbuf line = { 0 };

	if (planner->obstacle)
		outbuf__printf(&line,
		               "Stacks are taken by frame pointers, because %s. --call-graph dwarf insists on copies. ",
		               planner->obstacle);
	if (planner->frequency || planner->copy)
		put_lowered_defaults(planner, &line);
	if (line.size)
		pr_info("%.*s", (int)line.size - 1, line.data);
}

int stack_plan__make(struct stack_plan *plan, const struct sampling *sampling, struct evlist *evlist, size_t cpus,
                     struct error *err)
{
	struct stack_planner planner = { .plan = plan, .sampling = sampling, .evlist = evlist, .cpus = cpus };

	evlist_for_each(evsel, evlist) {
		struct call_graph_choice *choice = vec_extend(&plan->choices);
		const char *obstacle = find_obstacle(evsel, sampling);

		if (choose_call_graph(evsel, sampling, choice, err))
			return -1;
		if (choice->mode == CALL_GRAPH_DWARF && (sampling->overwrite || evsel->attr.write_backward))
			choice->stack_size = choice->stack_size ?: LARGEST_STACK_COPY;
		if (choice->mode != CALL_GRAPH_AUTO)
			continue;
		choice->mode = obstacle ? CALL_GRAPH_FP : sampling->keep_dumps ? CALL_GRAPH_DWARF : CALL_GRAPH_AUTO;
		planner.obstacle = obstacle && *obstacle ? obstacle : planner.obstacle;
		evsel->copies_apart = choice->mode == CALL_GRAPH_AUTO && !highest_rate(evsel);
	}
	choose_rings(&planner);
	if (!sampling->overwrite)
		fit_copies(&planner, CALL_GRAPH_DWARF, DEFAULT_FREQUENCY, LOWEST_DWARF_FREQUENCY);
	fit_copies(&planner, CALL_GRAPH_AUTO, AUTO_FREQUENCY, LOWEST_AUTO_FREQUENCY);
	tell_concessions(&planner);
	add_stand_ins(&planner);
	return 0;
}
