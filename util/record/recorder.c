#include "util/record/recorder.h"

#include "util/base/signals.h"
#include "util/capture/heap.h"
#include "util/record/control.h"
#include "util/record/sampler.h"
#include "util/sys/procfs.h"

/* Short, so that a mapped file is seen before its process is gone, and a kill loses little. */
#define ROUND_INTERVAL_NS (25 * NSEC_PER_MSEC)

/* With stack copies the rounds start short, so that the cuts of even a brief command are soon mended. */
#define FIRST_ROUND_NS NSEC_PER_MSEC

/* From this far behind, a program under --heap waits for the writer, long before its stack copies would be dropped. */
#define LARGEST_HEAP_BACKLOG (32 * MIB)

#define SPLITTER_RING (64 * KIB)

struct recorder {
	struct recorder_options *options;
	struct sampler sampler;
	struct control control;
	struct record_writer *writer;
	struct heap_preload heap;
	struct evlist splitters;
	struct capture splitting;
	u64 started_ns, split_at_ns; /* the second is zero for never */
	size_t toggles;              /* that are done */
	u64 round_ns;
};

/* A tracepoint's common_pid is the id in the initial namespace. Elsewhere only our name tells us apart. */
char *filter_against_recorder(void)
{
	struct task_status status;

	if (procfs__in_initial_pid_namespace() || !procfs__status(getpid(), &status))
		return xasprintf("common_pid != %d && COMM != \"" WRITER_THREAD_NAME "\"", getpid());
	return xasprintf("COMM != \"%s\" && COMM != \"" WRITER_THREAD_NAME "\"", status.comm);
}

static void drain(struct recorder *recorder, enum block_end end)
{
	struct sampler *sampler = &recorder->sampler;

	heap_preload__begin_drain(&recorder->heap, &sampler->capture);
	sampler__drain(sampler, end);
	if (backlog__bytes(&sampler->backlog) < LARGEST_HEAP_BACKLOG)
		heap_preload__end_drain(&recorder->heap, &sampler->capture, !sampler->paused);
}

static void set_enabled(struct recorder *recorder, bool enabled)
{
	if (enabled)
		capture__enable(&recorder->sampler.capture, false);
	else
		capture__disable(&recorder->sampler.capture);
	recorder->sampler.paused = !enabled;
	runtimes__pause(recorder->sampler.runtimes, !enabled);
	pr_info(enabled ? "Events enabled" : "Events disabled");
}

static void obey_commands(struct recorder *recorder)
{
	for (enum control_command command; (command = control__next(&recorder->control)) != CONTROL_NONE;) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE) {
			set_enabled(recorder, command == CONTROL_ENABLE);
			recorder->toggles = recorder->options->toggles_ms.count;
		} else if (command == CONTROL_SNAPSHOT && recorder->options->output.splits) {
			drain(recorder, BLOCK_ENDS_FILE);
		} else if (command == CONTROL_SNAPSHOT) {
			pr_warning("--control: snapshot needs --switch-output.");
		}
		recorder->sampler.interrupted |= command == CONTROL_STOP;
		control__acknowledge(&recorder->control);
	}
}

static void note_hit(void *hit, const struct record *record)
{
	*(bool *)hit |= record->type == PERF_RECORD_SAMPLE;
}

static bool is_time_to_split(struct recorder *recorder)
{
	bool hit = false;

	if (recorder->splitting.events.count)
		capture__drain(&recorder->splitting, false, note_hit, &hit);
	if (!recorder->split_at_ns || monotonic_ns() < recorder->split_at_ns)
		return signals__take(SIGUSR2) || hit;
	recorder->split_at_ns = monotonic_ns() + recorder->options->split_interval_ns;
	return true;
}

static u64 time_to_toggle(const struct recorder *recorder)
{
	const u64_vec *toggles = &recorder->options->toggles_ms;

	if (recorder->toggles == toggles->count)
		return UINT64_MAX;

	const u64 elapsed = monotonic_ns() - recorder->started_ns;

	return MAX(toggles->items[recorder->toggles] * NSEC_PER_MSEC, elapsed) - elapsed;
}

static void run_until_stopped(struct recorder *recorder)
{
	if (recorder->sampler.runtimes)
		signals__watch_unless_ignored(SIGTSTP);
	for (;;) {
		const bool target_alive =
			capture__wait(&recorder->sampler.capture, recorder->control.fd,
		                      MIN(time_to_toggle(recorder),
		                          runtimes__round_ns(recorder->sampler.runtimes, recorder->round_ns)));

		obey_commands(recorder);
		if (sampler__is_over(&recorder->sampler) || record_writer__wants_to_stop(recorder->writer) ||
		    (!target_alive && recorder->sampler.target.kind != TARGET_COMMAND))
			break;
		if (signals__take(SIGTSTP))
			runtimes__suspend(recorder->sampler.runtimes);
		if (!time_to_toggle(recorder))
			set_enabled(recorder, recorder->toggles++ % 2 == 0);
		drain(recorder, is_time_to_split(recorder) ? BLOCK_ENDS_FILE : BLOCK_ENDS_ROUND);
		recorder->round_ns = MIN(recorder->round_ns * 5 / 4, ROUND_INTERVAL_NS);
	}
	signals__unwatch(SIGTSTP);
}

static int begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;

	if (options->sampling.starts_disabled)
		pr_info("Events disabled");
	if (recorder->splitting.events.count &&
	    (recorder->sampler.target.kind != TARGET_COMMAND || recorder->sampler.workload.held_after_exec))
		capture__enable(&recorder->splitting, false);
	heap_preload__end_drain(&recorder->heap, &recorder->sampler.capture, !options->sampling.starts_disabled);
	if (sampler__start(&recorder->sampler, err))
		return -1;
	recorder->started_ns = monotonic_ns();
	recorder->toggles = options->toggles_ms.count && !options->sampling.starts_disabled;
	if (options->split_interval_ns)
		recorder->split_at_ns = monotonic_ns() + options->split_interval_ns;
	if (record_writer__start(recorder->writer, err))
		return -1;

	const bool copies = evlist__sample_types(&recorder->sampler.header.evlist) & PERF_SAMPLE_STACK_USER;

	recorder->round_ns =
		copies && recorder->sampler.target.kind == TARGET_COMMAND ? FIRST_ROUND_NS : ROUND_INTERVAL_NS;
	sampler__hasten_draining(&recorder->sampler);
	return 0;
}

static int prepare_command(struct recorder *recorder, char *const *command, struct error *err)
{
	struct recorder_options *options = recorder->options;
	char **const own_environment = environ;

	if (options->sampling.heap && !target_options__name_tasks(&options->target) && *command) {
		if (heap_preload__init(&recorder->heap, *command, options->heap_interval, err))
			return -1;
		options->output.heap_library = recorder->heap.library;
		environ = recorder->heap.environment.items;
	}

	const int result = sampler__prepare(&recorder->sampler, command, !strcmp(options->output.path, "-"), err);

	environ = own_environment;
	return result;
}

static int open_splitters(struct recorder *recorder, struct error *err)
{
	struct sampling *splitters = &recorder->options->splitters;
	struct sampler *sampler = &recorder->sampler;

	if (!splitters->evlist.evsels.count)
		return 0;
	splitters->period = 1;
	splitters->ring_size = SPLITTER_RING;
	splitters->inherit = recorder->options->sampling.inherit;
	return sampling__open(splitters, &recorder->splitters, &sampler->target, &(struct target_options){ 0 },
	                      &sampler->workload, &recorder->splitting, err);
}

static int set_up(struct recorder *recorder, char *const *command, struct error *err)
{
	struct recorder_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;

	if (control__open(&recorder->control, options->control, err) || prepare_command(recorder, command, err))
		return -1;
	if (options->split_on_signal)
		signals__watch(SIGUSR2);
	if (sampler__open(sampler, &options->sampling, &options->target, options->command_line, err) ||
	    open_splitters(recorder, err))
		return -1;
	sampler->keeps_overwritten = true;
	evlist_for_each(evsel, &sampler->header.evlist)
		options->output.flight_recorder |= evsel->attr.write_backward;
	options->output.runtimes = sampler->runtimes;
	recorder->writer = record_writer__new(&options->output, &sampler->header, &sampler->backlog, err);
	return recorder->writer ? 0 : -1;
}

int record(struct recorder_options *options, char *const *command, int *status, struct error *err)
{
	auto_free struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	struct sampler *sampler = &recorder->sampler;

	recorder->options = options;

	int result = set_up(recorder, command, err) || begin(recorder, err) ? -1 : 0;

	*status = sampler->workload.status ? sampler->workload.status : EXIT_FAILURE;
	if (!result) {
		run_until_stopped(recorder);
		sampler__drain(sampler, BLOCK_ENDS_RECORDING);
		heap_preload__end_drain(&recorder->heap, &sampler->capture, false);
		pr_info("[ perf record: Woken up %" PRIu64 " times to write data ]",
		        MAX(sampler->capture.wakeups, UINT64_C(1)));
		capture__close(&sampler->capture);
		result = record_writer__finish(recorder->writer, err);
	}
	capture__close(&recorder->splitting);
	evlist__free(&recorder->splitters);

	const int workload_status = sampler__stop_workload(sampler);

	if (!result)
		*status = workload_status;
	record_writer__delete(recorder->writer);
	sampler__close(sampler);
	heap_preload__free(&recorder->heap);
	control__close(&recorder->control);
	return result;
}
