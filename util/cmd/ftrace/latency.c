#include "util/cmd/ftrace/latency.h"

#include "util/cmd/ftrace/calls.h"
#include "util/cmd/ftrace/graph.h"
#include "util/event-parse/events.h"
#include "util/event/call-time.h"
#include "util/record/live.h"
#include "util/record/recorder.h"
#include "util/sys/id-set.h"
#include "util/sys/sysfs.h"
#include "util/tracepoint/tracefs.h"

/* Upstream names them without their system. */
static int find_tracepoint(const char *typed, string_vec *events, struct error *err)
{
	const char *colon = strchr(typed, ':');
	auto_free char *system = colon ? xstrndup(typed, (size_t)(colon - typed)) : xstrdup("*");
	auto_tracepoint_ids tracepoint_ids found = { 0 };

	if (tracefs__find(system, colon ? colon + 1 : typed, &found, err))
		return -1;
	if (!found.count)
		return error__set(err, "there is no tracepoint '%s'. 'perf list tracepoint' names them.", typed);
	if (found.count > 1)
		return error__set(err, "'%s' stands for %zu tracepoints, such as %s and %s. Name one.", typed,
		                  found.count, found.items[0].name, found.items[1].name);
	vec_push(events, xstrdup(found.items[0].name));
	return 0;
}

static int find_pair(const char *list, string_vec *events, struct error *err)
{
	auto_strings string_vec typed = { 0 };

	split_list(&typed, list, ",");
	if (typed.count == 2 &&
	    (find_tracepoint(typed.items[0], events, err) || find_tracepoint(typed.items[1], events, err)))
		return -1;
	if (events->count != 2 || !strcmp(events->items[0], events->items[1]))
		return error__set(err, "-e takes two different tracepoints, as in -e sys_enter_read,sys_exit_read.");
	return 0;
}

/* Only the beginning needs a stack. */
static int choose_events(struct sampling *sampling, const string_vec *events, const struct cli *cli, struct error *err)
{
	vec_for_each(name, events) {
		if (parse_events(&sampling->evlist, *name, err))
			return -1;
		if (name != events->items)
			(*vec_last(&sampling->evlist.evsels))->request.call_graph = xstrdup("no");
	}
	return sampling__apply_config(sampling, &cli->config, err);
}

/* A call may end on another CPU than it began on, so all are watched. */
static int choose_cpus(struct calls *calls, struct target_options *target, struct error *err)
{
	auto_struct(target) chosen = { 0 };

	if (!target->cpus)
		return 0;
	if (target__init(&chosen, target, 0, err))
		return -1;
	vec_for_each(cpu, &chosen.cpus)
		id_set__add(&calls->cpus, *cpu);
	target->all_cpus = !target_options__name_tasks(target);
	target->cpus = NULL;
	return 0;
}

static void warn_about_gaps(const struct calls *calls)
{
	if (calls->unfinished && calls->probes)
		pr_warning("%" PRIu64
		           " call%s not seen to return, and left out: still running, or ended by an exception, "
		           "a longjmp() or an exit.",
		           calls->unfinished, calls->unfinished > 1 ? "s were" : " was");
	if (calls->jumped_away)
		pr_warning("%" PRIu64
		           " call%s timed only up to a last jump, through a pointer or into another library. "
		           "--return-probes times the rest too, but aborts the program if an exception passes there.",
		           calls->jumped_away, calls->jumped_away > 1 ? "s were" : " was");
}

static int print_calls(struct calls *calls, const struct timing_options *options, struct error *err)
{
	auto_outbuf struct outbuf out = { 0 };

	calls__finish(calls);
	histogram__format(calls->histogram, &out);
	calling_stacks__format(&calls->stacks, (size_t)options->stacks, histogram_style__unit_ns(&options->style),
	                       &out);

	const int result = outbuf__flush(&out, STDOUT_FILENO, err);

	warn_about_gaps(calls);
	analysis__warn_about_kernel(&options->analysis);
	return result;
}

static int watch_calls(struct timing_options *options, struct calls *calls, struct sampling *sampling,
                       const struct cli *cli, char *const *command, int *status, struct error *err)
{
	const struct consumer consumer = calls__consumer(calls);
	struct live live = { .sampler.places_losses = true };
	bool failed = live__open(&live, cli, &options->analysis, sampling, &options->target, command, err) ||
	              live__start(&live, &consumer, err);

	if (!failed && !*command && isatty(STDERR_FILENO))
		pr_info("Timing %s. Press Ctrl-C to end.", options->events ?: options->function.name);
	while (!failed && live__pump(&live, -1, NSEC_PER_SEC))
		;
	failed = failed || live__finish(&live, err) || print_calls(calls, options, err);
	if (!failed && session__lost_samples(live.session))
		pr_warning("the kernel dropped %" PRIu64 " events, so some calls are missing. A larger -m may help.",
		           session__lost_samples(live.session));
	*status = sampler__stop_workload(&live.sampler);
	live__close(&live);
	return failed ? -1 : 0;
}

static int record_calls(struct timing_options *options, struct calls *calls, struct recorder_options *recorder,
                        const struct cli *cli, char *const *command, int *status, struct error *err)
{
	const struct consumer consumer = calling_stacks__consumer(&calls->stacks);

	recorder->target = options->target;
	recorder->command_line = &cli->command_line;
	recorder->output = (struct record_writer_options){ .path = options->output,
		                                           .buildid_dir = cli->buildid_dir,
		                                           .unwind = true,
		                                           .sift = calls__sift,
		                                           .sift_context = calls };
	evsel__set_name(evlist__at(&recorder->sampling.evlist, 0), xstrdup(CALL_TIME_EVENT));
	if (record(recorder, command, status, err))
		return -1;

	auto_ptr(session) session = options->stacks ? analysis__open(&options->analysis, options->output, err) : NULL;

	if (options->stacks && (!session || session__run(session, &consumer, err)))
		return -1;
	return print_calls(calls, options, err);
}

static int time_by_events(struct timing_options *options, struct histogram *histogram, const struct cli *cli,
                          char *const *command, int *status, struct error *err)
{
	auto_struct(call_probes) probes = { 0 };
	auto_struct(calls) calls = { .probes = options->events ? NULL : &probes,
		                     .histogram = histogram,
		                     .own_pid = getpid() };
	struct recorder_options recorder = { .sampling = { .wants_call_graph = options->stacks || options->output,
		                                           .ring_size = options->ring_size,
		                                           .use_clock = true,
		                                           .clock = CLOCK_MONOTONIC } };
	const bool failed =
		choose_cpus(&calls, &options->target, err) ||
		(options->events ? find_pair(options->events, &probes.events, err)
	                         : call_probes__add(&probes, &options->function, err)) ||
		choose_events(&recorder.sampling, &probes.events, cli, err) ||
		(options->output ? record_calls(options, &calls, &recorder, cli, command, status, err)
	                         : watch_calls(options, &calls, &recorder.sampling, cli, command, status, err));

	evlist__free(&recorder.sampling.evlist);
	return failed ? -1 : 0;
}

static bool has_kprobes(void)
{
	auto_free char *path = xasprintf("%s/bus/event_source/devices/kprobe", sysfs_root());

	return !access(path, F_OK);
}

static void add_duration(void *histogram, UNUSED const char *function, u64 ns)
{
	histogram__add(histogram, ns);
}

static int time_by_graph(const struct timing_options *options, struct histogram *histogram, char *const *command,
                         int *status, struct error *err)
{
	auto_struct(tracer_options) tracer = { .target = options->target, .buffer_size = options->ring_size };
	auto_outbuf struct outbuf out = { 0 };

	if (options->stacks || options->output)
		return error__set(err,
		                  "this kernel has no kprobes, so the calls of its functions have no stacks. Leave out "
		                  "-g and -o, or time the way between two tracepoints with -e.");
	vec_push(&tracer.functions, xstrdup(options->function.name));
	if (graph__time_calls(&tracer, command, add_duration, histogram, status, err))
		return err->code == TRACER_IS_ABSENT
		               ? error__set(err,
		                            "this kernel has neither kprobes nor the function_graph tracer, so its "
		                            "functions cannot be timed. Time the way between two tracepoints, as in -e "
		                            "sys_enter_read,sys_exit_read, or a program's function with -x.")
		               : -1;
	histogram__format(histogram, &out);
	return outbuf__flush(&out, STDOUT_FILENO, err);
}

int measure_latency(struct timing_options *options, const struct cli *cli, char *const *command, int *status,
                    struct error *err)
{
	auto_struct(histogram) histogram = { .style = options->style };

	options->analysis.session.resolver.source_lines = true;
	if (analysis__prepare(&options->analysis, cli, err))
		return -1;
	options->function.symbols = options->analysis.dsos.options;
	if (!options->events && options->function.target.kind == PROBE_KERNEL && !has_kprobes())
		return time_by_graph(options, &histogram, command, status, err);
	return time_by_events(options, &histogram, cli, command, status, err);
}
