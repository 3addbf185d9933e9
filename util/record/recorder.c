#include "util/record/recorder.h"

#include "util/base/signals.h"
#include "util/record/control.h"
#include "util/record/sampler.h"

/* Short, so that a mapped file is seen before its process is gone, and a kill loses little. */
#define ROUND_INTERVAL_NS (25 * NSEC_PER_MSEC)

/* With stack copies the rounds start short, so that even a brief command gains from touch_rest_of_stack(). */
#define FIRST_ROUND_NS NSEC_PER_MSEC

struct recorder {
	struct recorder_options *options;
	struct sampler sampler;
	struct control control;
	struct record_writer *writer;
	u64 enable_at_ns, split_at_ns; /* zero for never */
	u64 round_ns;
};

static void set_enabled(struct recorder *recorder, bool enabled)
{
	if (enabled)
		capture__enable(&recorder->sampler.capture, false);
	else
		capture__disable(&recorder->sampler.capture);
	recorder->sampler.paused = !enabled;
	recorder->enable_at_ns = 0;
	pr_info(enabled ? "Events enabled" : "Events disabled");
}

static void obey_commands(struct recorder *recorder)
{
	for (enum control_command command; (command = control__next(&recorder->control)) != CONTROL_NONE;) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			set_enabled(recorder, command == CONTROL_ENABLE);
		else if (command == CONTROL_SNAPSHOT && recorder->options->output.splits)
			sampler__drain(&recorder->sampler, BLOCK_ENDS_FILE);
		else if (command == CONTROL_SNAPSHOT)
			pr_warning("--control: snapshot needs --switch-output.");
		recorder->sampler.interrupted |= command == CONTROL_STOP;
		control__acknowledge(&recorder->control);
	}
}

static bool is_time_to_split(struct recorder *recorder)
{
	if (!recorder->split_at_ns || monotonic_ns() < recorder->split_at_ns)
		return signals__take(SIGUSR2);
	recorder->split_at_ns = monotonic_ns() + recorder->options->split_interval_ns;
	return true;
}

static u64 time_to_sleep(const struct recorder *recorder)
{
	const u64 now = monotonic_ns();

	return recorder->enable_at_ns ? MIN(MAX(recorder->enable_at_ns, now) - now, recorder->round_ns)
	                              : recorder->round_ns;
}

static void run_until_stopped(struct recorder *recorder)
{
	for (;;) {
		const bool target_alive =
			capture__wait(&recorder->sampler.capture, recorder->control.fd, time_to_sleep(recorder));

		obey_commands(recorder);
		if (sampler__is_over(&recorder->sampler) || record_writer__wants_to_stop(recorder->writer) ||
		    (!target_alive && recorder->sampler.target.kind != TARGET_COMMAND))
			return;
		if (recorder->enable_at_ns && monotonic_ns() >= recorder->enable_at_ns)
			set_enabled(recorder, true);
		sampler__drain(&recorder->sampler, is_time_to_split(recorder) ? BLOCK_ENDS_FILE : BLOCK_ENDS_ROUND);
		recorder->round_ns = MIN(recorder->round_ns * 5 / 4, ROUND_INTERVAL_NS);
	}
}

static int begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;

	if (options->delay_ms)
		pr_info("Events disabled");
	if (sampler__start(&recorder->sampler, err))
		return -1;
	if (options->delay_ms > 0)
		recorder->enable_at_ns = monotonic_ns() + (u64)options->delay_ms * NSEC_PER_MSEC;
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

static int set_up(struct recorder *recorder, char *const *command, struct error *err)
{
	struct recorder_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;

	if (control__open(&recorder->control, options->control, err) ||
	    sampler__prepare(sampler, command, !strcmp(options->output.path, "-"), err))
		return -1;
	if (options->split_on_signal)
		signals__watch(SIGUSR2);
	if (sampler__open(sampler, &options->sampling, &options->target, options->command_line, err))
		return -1;
	evlist_for_each(evsel, &sampler->header.evlist)
		options->output.flight_recorder |= evsel->attr.write_backward;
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
		capture__close(&sampler->capture);
		result = record_writer__finish(recorder->writer, err);
	}

	const int workload_status = sampler__stop_workload(sampler);

	if (!result)
		*status = workload_status;
	record_writer__delete(recorder->writer);
	sampler__close(sampler);
	control__close(&recorder->control);
	return result;
}
