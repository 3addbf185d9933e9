#include "util/record/recorder.h"

#include "util/base/signals.h"
#include "util/record/control.h"
#include "util/record/tap.h"

/* Short, so that a mapped file is seen before its process is gone, and a kill loses little. */
#define ROUND_INTERVAL_NS (25 * NSEC_PER_MSEC)

struct recorder {
	struct recorder_options *options;
	struct tap tap;
	struct control control;
	struct scribe *scribe;
	u64 enable_at_ns, split_at_ns; /* zero for never */
};

static void set_enabled(struct recorder *recorder, bool enabled)
{
	if (enabled)
		capture__enable(&recorder->tap.capture, false);
	else
		capture__disable(&recorder->tap.capture);
	recorder->enable_at_ns = 0;
	pr_info(enabled ? "Events enabled" : "Events disabled");
}

static void obey_commands(struct recorder *recorder)
{
	for (enum control_command command; (command = control__next(&recorder->control)) != CONTROL_NONE;) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			set_enabled(recorder, command == CONTROL_ENABLE);
		else if (command == CONTROL_SNAPSHOT && recorder->options->output.splits)
			tap__drain(&recorder->tap, BLOCK_ENDS_FILE);
		else if (command == CONTROL_SNAPSHOT)
			pr_warning("--control: snapshot needs --switch-output.");
		recorder->tap.interrupted |= command == CONTROL_STOP;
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

	return recorder->enable_at_ns ? MIN(MAX(recorder->enable_at_ns, now) - now, ROUND_INTERVAL_NS)
	                              : ROUND_INTERVAL_NS;
}

static void run_until_stopped(struct recorder *recorder)
{
	for (;;) {
		const bool target_alive =
			capture__wait(&recorder->tap.capture, recorder->control.fd, time_to_sleep(recorder));

		obey_commands(recorder);
		if (tap__is_over(&recorder->tap) || scribe__wants_to_stop(recorder->scribe) ||
		    (!target_alive && recorder->tap.target.kind != TARGET_COMMAND))
			return;
		if (recorder->enable_at_ns && monotonic_ns() >= recorder->enable_at_ns)
			set_enabled(recorder, true);
		tap__drain(&recorder->tap, is_time_to_split(recorder) ? BLOCK_ENDS_FILE : BLOCK_ENDS_ROUND);
	}
}

static int begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;

	if (options->delay_ms)
		pr_info("Events disabled");
	if (tap__start(&recorder->tap, err))
		return -1;
	if (options->delay_ms > 0)
		recorder->enable_at_ns = monotonic_ns() + (u64)options->delay_ms * NSEC_PER_MSEC;
	if (options->split_interval_ns)
		recorder->split_at_ns = monotonic_ns() + options->split_interval_ns;
	return scribe__start(recorder->scribe, err);
}

static int set_up(struct recorder *recorder, char *const *command, struct error *err)
{
	struct recorder_options *options = recorder->options;
	struct tap *tap = &recorder->tap;

	if (control__open(&recorder->control, options->control, err) ||
	    tap__prepare(tap, command, !strcmp(options->output.path, "-"), err))
		return -1;
	if (options->split_on_signal)
		signals__watch(SIGUSR2);
	if (tap__open(tap, &options->sampling, &options->target, options->command_line, err))
		return -1;
	evlist_for_each(evsel, &tap->header.evlist)
		options->output.flight_recorder |= evsel->attr.write_backward;
	recorder->scribe = scribe__new(&options->output, &tap->header, &tap->backlog, err);
	return recorder->scribe ? 0 : -1;
}

int record(struct recorder_options *options, char *const *command, int *status, struct error *err)
{
	auto_free struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	struct tap *tap = &recorder->tap;

	recorder->options = options;

	int result = set_up(recorder, command, err) || begin(recorder, err) ? -1 : 0;

	*status = tap->workload.status ? tap->workload.status : EXIT_FAILURE;
	if (!result) {
		run_until_stopped(recorder);
		tap__drain(tap, BLOCK_ENDS_RECORDING);
		capture__close(&tap->capture);
		result = scribe__finish(recorder->scribe, err);
	}

	const int workload_status = tap__stop_workload(tap);

	if (!result)
		*status = workload_status;
	scribe__delete(recorder->scribe);
	tap__close(tap);
	control__close(&recorder->control);
	return result;
}
