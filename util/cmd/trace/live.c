/* perf trace of a command, running tasks or CPUs. */
#include "util/record/live.h"

#include "util/cmd/trace/files.h"
#include "util/cmd/trace/filter-names.h"
#include "util/cmd/trace/readers.h"
#include "util/cmd/trace/trace.h"
#include "util/cmd/trace/tracer.h"
#include "util/event-parse/events.h"
#include "util/sys/deferred-close.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* Every call takes this much of a ring, so the usual copy would lose most of a burst. */
#define DEFAULT_STACK_COPY 16384

/* More would overflow the kernel's filter. The tracer drops the samples of the rest. */
#define MOST_FILTERED_THREADS 48

/* On a terminal, a call that has blocked for this long is shown without its result. */
#define QUIET_NS (500 * NSEC_PER_MSEC)

struct live_trace {
	const struct trace_options *options;
	struct live live;
	struct sampling sampling;
	struct tracer tracer;
	struct bpf_loader *copier;
	const struct evsel *exit_event;
	int_vec left_out_threads;
	bool watches_cpus;
};

static int add_users_events(const struct trace_options *options, struct evlist *evlist, struct error *err)
{
	vec_for_each(choice, &options->events) {
		const size_t first = evlist->evsels.count;

		vec_for_each(name, &choice->names) {
			if (parse_events(evlist, *name, err))
				return -1;
		}
		vec_for_each(filter, &choice->filters) {
			if (parse_filter(evlist, first, *filter, err))
				return -1;
		}
	}
	return evlist__resolve_filter_names(evlist, err);
}

static int add_syscall_event(struct live_trace *trace, const char *name, bool failures_only, struct error *err)
{
	struct evlist *evlist = &trace->sampling.evlist;
	auto_free char *filter = syscall_table__filter(trace->tracer.table, failures_only);

	if (parse_events(evlist, name, err))
		return -1;
	return filter ? parse_filter(evlist, evlist->evsels.count - 1, filter, err) : 0;
}

static int add_syscalls(struct live_trace *trace, struct error *err)
{
	const struct trace_options *options = trace->options;
	struct syscall_table *table = trace->tracer.table;
	struct evlist *evlist = &trace->sampling.evlist;
	const size_t first = evlist->evsels.count;

	if (!options->summary_only)
		syscall_table__follow_files(table);
	trace->tracer.hides_compat_calls = syscall_table__hides_compat_calls(table);
	if (add_syscall_event(trace, ENTER_EVENT, false, err) ||
	    add_syscall_event(trace, EXIT_EVENT, options->failures_only && !trace_options__wants_summary(options), err))
		return -1;
	trace->exit_event = *vec_last(&evlist->evsels);
	if (!options->summary_only && options->payloads != PAYLOADS_NONE &&
	    payloads__plan(table, options->payloads, trace->watches_cpus, evlist, &trace->copier, err))
		return -1;
	for (size_t i = first; i < evlist->evsels.count; i++) {
		struct evsel *evsel = evlist__at(evlist, i);

		if (evsel == trace->exit_event && trace->sampling.call_graph.mode)
			continue;
		evsel->request.call_graph = xstrdup("no");
		evsel->request.is_bare = !options->shows_cpus && !options->shows_samples;
	}
	return 0;
}

static void leave_out_readers(struct tracer *tracer)
{
	struct task_status status;
	auto_vec int_vec readers = { 0 };

	find_readers(tracer->printer.fd, &readers);
	vec_for_each(pid, &readers) {
		if (procfs__status(*pid, &status))
			pr_info("Not tracing %s (%d), which carries this output.", status.comm, *pid);
		id_set__add(&tracer->left_out, *pid);
	}
}

/* A tracepoint's common_pid is the id in the initial namespace. */
static void filter_threads(struct live_trace *trace)
{
	struct evlist *evlist = &trace->sampling.evlist;
	const int_vec *threads = &trace->left_out_threads;
	auto_outbuf struct outbuf filter = { 0 };

	vec_for_each(pid, &trace->tracer.left_out) {
		struct task_status status;

		id_set__add(&trace->left_out_threads, *pid);
		if (procfs__status(*pid, &status) && status.tgid == *pid)
			procfs__threads(*pid, &trace->left_out_threads);
	}
	if (!threads->count || !procfs__in_initial_pid_namespace())
		return;
	for (size_t i = 0; i < MIN(threads->count, (size_t)MOST_FILTERED_THREADS); i++)
		outbuf__printf(&filter, "%scommon_pid!=%d", i ? "&&" : "", threads->items[threads->count - 1 - i]);
	evlist_for_each(evsel, evlist) {
		auto_free char *earlier = evsel->filter;

		evsel->filter = evsel->attr.type != PERF_TYPE_TRACEPOINT ? NULL
		                : earlier ? xasprintf("(%s)&&%s", earlier, outbuf__string(&filter))
		                          : xstrdup(outbuf__string(&filter));
	}
}

static void choose_sampling(const struct trace_options *options, struct sampling *sampling)
{
	sampling->call_graph = options->call_graph;
	sampling->no_runtimes = options->no_runtimes;
	if (!sampling->call_graph.mode && (options->least_frames || options->most_frames || options->kernel_frames))
		sampling->call_graph.mode = CALL_GRAPH_AUTO;
	if (sampling->call_graph.mode == CALL_GRAPH_DWARF && !sampling->call_graph.stack_size)
		sampling->call_graph.stack_size = DEFAULT_STACK_COPY;
	sampling->user_chains =
		sampling->call_graph.mode && !options->kernel_frames && !trace_options__names_other_events(options);
	sampling->addresses = options->faults;
	sampling->inherit = tristate__or(options->inherit, true) ? TRISTATE_ON : TRISTATE_OFF;
	sampling->ring_size = options->ring_size;
	sampling->cgroups = options->summary_mode == SUMMARY_BY_CGROUP;

	/* The default clock cannot be asked when the delay ends. */
	sampling->use_clock = options->delay_ms;
	sampling->clock = options->delay_ms ? CLOCK_MONOTONIC : 0;
}

static int choose_events(struct live_trace *trace, struct error *err)
{
	const struct trace_options *options = trace->options;
	struct evlist *evlist = &trace->sampling.evlist;

	choose_sampling(options, &trace->sampling);
	if (add_users_events(options, evlist, err) || tracer__check_switches(&trace->tracer, evlist, err))
		return -1;
	trace->tracer.first_own_event = (u32)evlist->evsels.count;
	if ((trace_options__wants_syscalls(options) && add_syscalls(trace, err)) ||
	    (options->run_times && parse_events(evlist, RUN_TIME_EVENT "/call-graph=no/", err)) ||
	    ((options->faults & FAULTS_MAJOR) && parse_events(evlist, "major-faults/period=1/", err)))
		return -1;
	return options->faults & FAULTS_MINOR ? parse_events(evlist, "minor-faults/period=1/", err) : 0;
}

static int attach_copier(struct live_trace *trace, struct error *err)
{
	struct sampler *sampler = &trace->live.sampler;
	auto_vec int_vec tids = { 0 };

	if (!trace->watches_cpus)
		target__threads(&sampler->target, &tids);

	const int result = copier__attach(trace->copier, &sampler->capture, trace->exit_event,
	                                  trace->watches_cpus ? &trace->left_out_threads : &tids, err);

	if (!result || trace->options->payloads == PAYLOADS_BPF)
		return result;
	pr_warning("paths and other pointers are shown as addresses: %s", err->text);
	return 0;
}

/* With every process as the target, each is read when it first shows up. */
static void read_descriptors(struct live_trace *trace)
{
	struct traced_threads *threads = &trace->tracer.threads;
	struct task_status status;

	threads->reads_procfs = trace->watches_cpus && !trace->options->summary_only;
	vec_for_each(id, &trace->live.sampler.target.ids) {
		if (procfs__status(*id, &status))
			traced_threads__set_files(threads, status.tgid, files__of_process(status.tgid));
	}
}

static int set_up(struct live_trace *trace, struct analysis *analysis, char *const *command,
                  const string_vec *command_line, struct error *err)
{
	const struct target_options *target = &trace->options->target;
	struct tracer *tracer = &trace->tracer;

	trace->watches_cpus = target_options__watch_cpus(target, *command);
	if (tracer__init(tracer, trace->options, NULL, err) ||
	    sampler__prepare(&trace->live.sampler, command, false, err) || choose_events(trace, err) ||
	    trace_printer__open(&tracer->printer, err))
		return -1;
	tracer->is_live = true;
	if (target_options__name_tasks(target) || trace->watches_cpus) {
		id_set__add(&tracer->left_out, getpid());
		if (!trace->options->summary_only)
			leave_out_readers(tracer);
	}
	filter_threads(trace);
	if (sampler__open(&trace->live.sampler, &trace->sampling, target, command_line, err) ||
	    (trace->copier && attach_copier(trace, err)))
		return -1;
	read_descriptors(trace);
	live__make_session(&trace->live, analysis);
	return 0;
}

static int follow(struct live_trace *trace, struct error *err)
{
	struct trace_printer *printer = &trace->tracer.printer;
	const struct consumer consumer = tracer__consumer(&trace->tracer);
	const bool is_watched = isatty(printer->fd);
	u64 lines = 0, quiet_since = monotonic_ns();

	if (trace->options->delay_ms)
		trace->tracer.muted_until = monotonic_ns() + (u64)trace->options->delay_ms * NSEC_PER_MSEC;
	if (live__start(&trace->live, &consumer, err))
		return -1;
	while (live__pump(&trace->live, -1, QUIET_NS) && !trace_printer__is_full(printer)) {
		if (lines != printer->lines || !printer->waiting.count)
			quiet_since = monotonic_ns();
		else if (is_watched && monotonic_ns() - quiet_since > QUIET_NS)
			trace_printer__release_entries(printer, UINT64_MAX, UINT64_MAX);
		lines = printer->lines;
		if (trace_printer__flush(printer, err))
			return -1;
	}
	if (live__finish(&trace->live, err) || tracer__finish(&trace->tracer, trace->live.session, err))
		return -1;
	if (trace->tracer.lost)
		pr_warning("the kernel lost %" PRIu64 " events. Use a larger -m, or choose fewer with -e.",
		           trace->tracer.lost);
	return 0;
}

/* Not the user's own events: a probe must be free to be deleted when we have ended. */
static void leave_slow_closes(const struct live_trace *trace)
{
	auto_vec int_vec fds = { 0 };

	vec_for_each(event, &trace->live.sampler.capture.events) {
		if (event->evsel->index >= trace->tracer.first_own_event)
			vec_push(&fds, event->fd);
	}
	if (trace->copier)
		bpf_loader__add_descriptors(trace->copier, &fds);
	close_after_exit(&fds);
}

int trace_live(const struct trace_options *options, struct analysis *analysis, char *const *command,
               const string_vec *command_line, int *status, struct error *err)
{
	struct live_trace trace = { .options = options, .live.sampler.places_losses = true };
	const int result = set_up(&trace, analysis, command, command_line, err) || follow(&trace, err) ? -1 : 0;

	/* --max-events ends the workload as Ctrl-C does. */
	trace.live.sampler.interrupted |= trace_printer__is_full(&trace.tracer.printer);
	*status = sampler__stop_workload(&trace.live.sampler);
	if (!result)
		leave_slow_closes(&trace);
	bpf_loader__delete(trace.copier);
	tracer__free(&trace.tracer);
	live__close(&trace.live);
	evlist__free(&trace.sampling.evlist);
	vec_free(&trace.left_out_threads);
	return result;
}
