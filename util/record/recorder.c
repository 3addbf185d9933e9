#include "util/record/recorder.h"

#include "util/base/signals.h"
#include "util/capture/open.h"
#include "util/capture/synthesize.h"
#include "util/record/control.h"
#include "util/record/describe.h"

/* Short, so that a mapped file is seen before its process is gone, and a kill loses little. */
#define ROUND_INTERVAL_NS (25 * NSEC_PER_MSEC)

/* Beyond this the rings are left to fill, and the kernel counts what is lost. */
#define LARGEST_BACKLOG (256 * MIB)

struct recorder {
	struct recorder_options *options;
	struct workload workload;
	struct target target;
	struct control control;
	struct header header;
	struct capture capture;
	struct backlog backlog;
	struct scribe *scribe;
	u64 enable_at_ns, split_at_ns; /* zero for never */
	bool interrupted;
};

static void synthesize_start(struct recorder *recorder)
{
	const struct sampling *sampling = &recorder->options->sampling;
	const struct evlist *evlist = &recorder->header.evlist;
	const struct workload *workload = &recorder->workload;
	struct outbuf records = { 0 };
	struct synthesizer synthesizer = {
		.layout = evlist__at(evlist, 0),
		.out = &records,
		.data_maps = sampling->addresses || (evlist__sample_types(evlist) & PERF_SAMPLE_STACK_USER),
		.inodes_only = sampling->build_ids_in_maps == TRISTATE_OFF,
	};

	synthesize_id_index(&synthesizer, &recorder->capture);
	if (evlist__samples_kernel(evlist) && !synthesize_kernel(&synthesizer))
		pr_warning("the kernel's addresses are hidden, so its samples will have no names.\n%s",
		           how_to_see_kernel_addresses());
	if (recorder->target.kind == TARGET_COMMAND && !workload->held_after_exec)
		synthesize_comm(&synthesizer, workload->pid, workload->pid, "perf-exec");
	else
		synthesize_tasks(&synthesizer, &recorder->target);
	record__end(&records, record__begin(&records, RECORD_FINISHED_INIT, 0));
	backlog__add_all(&recorder->backlog, &records);
	synthesizer__free(&synthesizer);
	outbuf__free(&records);
}

static void add_loss_counts(struct recorder *recorder)
{
	struct outbuf records = { 0 };

	vec_for_each(event, &recorder->capture.events) {
		/* A flight recorder drops samples while it is being read, which is no fault. */
		const u64 lost = event->evsel->attr.write_backward ? 0 : capture__lost(&recorder->capture, event);

		if (lost)
			synthesize_lost_samples(&records, event, lost);
	}
	backlog__add_all(&recorder->backlog, &records);
	outbuf__free(&records);
}

static void drain(struct recorder *recorder, enum block_end end)
{
	if (end == BLOCK_ENDS_ROUND && backlog__bytes(&recorder->backlog) > LARGEST_BACKLOG)
		return;
	capture__drain(&recorder->capture, end != BLOCK_ENDS_ROUND, backlog__add, &recorder->backlog);
	if (end == BLOCK_ENDS_RECORDING)
		add_loss_counts(recorder);
	backlog__hand_over(&recorder->backlog, end);
}

static void set_enabled(struct recorder *recorder, bool enabled)
{
	if (enabled)
		capture__enable(&recorder->capture, false);
	else
		capture__disable(&recorder->capture);
	recorder->enable_at_ns = 0;
	pr_info(enabled ? "Events enabled" : "Events disabled");
}

static void obey_commands(struct recorder *recorder)
{
	for (enum control_command command; (command = control__next(&recorder->control)) != CONTROL_NONE;) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			set_enabled(recorder, command == CONTROL_ENABLE);
		else if (command == CONTROL_SNAPSHOT && recorder->options->output.splits)
			drain(recorder, BLOCK_ENDS_FILE);
		else if (command == CONTROL_SNAPSHOT)
			pr_warning("--control: snapshot needs --switch-output.");
		recorder->interrupted |= command == CONTROL_STOP;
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
	const bool has_workload = recorder->workload.pid;

	for (;;) {
		const bool target_alive =
			capture__wait(&recorder->capture, recorder->control.fd, time_to_sleep(recorder));

		obey_commands(recorder);
		recorder->interrupted |= signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP);
		if (recorder->interrupted || scribe__wants_to_stop(recorder->scribe) ||
		    (has_workload && workload__has_ended(&recorder->workload)) ||
		    (!target_alive && recorder->target.kind != TARGET_COMMAND))
			return;
		if (recorder->enable_at_ns && monotonic_ns() >= recorder->enable_at_ns)
			set_enabled(recorder, true);
		drain(recorder, is_time_to_split(recorder) ? BLOCK_ENDS_FILE : BLOCK_ENDS_ROUND);
	}
}

static int begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	const bool on_exec = recorder->target.kind == TARGET_COMMAND && !recorder->workload.held_after_exec;

	/* Tracking comes first, so that no task or map falls between /proc and the rings. */
	if (!on_exec)
		capture__enable(&recorder->capture, true);
	synthesize_start(recorder);
	if (!on_exec && !options->delay_ms)
		capture__enable(&recorder->capture, false);
	if (options->delay_ms)
		pr_info("Events disabled");
	if (recorder->workload.pid && workload__start(&recorder->workload, err))
		return -1;
	if (options->delay_ms > 0)
		recorder->enable_at_ns = monotonic_ns() + (u64)options->delay_ms * NSEC_PER_MSEC;
	if (options->split_interval_ns)
		recorder->split_at_ns = monotonic_ns() + options->split_interval_ns;
	return scribe__start(recorder->scribe, err);
}

static void watch_signals(const struct recorder_options *options)
{
	static const int watched[] = { SIGINT, SIGTERM, SIGCHLD };
	struct sigaction hangup;

	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		signals__watch(watched[i]);

	/* Under nohup a hang-up stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		signals__watch(SIGHUP);
	if (options->split_on_signal)
		signals__watch(SIGUSR2);

	/* Both come back as write errors. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int set_up(struct recorder *recorder, char *const *command, struct error *err)
{
	struct recorder_options *options = recorder->options;

	if (control__open(&recorder->control, options->control, err) ||
	    (*command && workload__prepare(&recorder->workload, command, !strcmp(options->output.path, "-"), err)))
		return -1;
	watch_signals(options);
	if (target__init(&recorder->target, &options->target, recorder->workload.pid, err) ||
	    sampling__open(&options->sampling, &recorder->header.evlist, &recorder->target, &options->target,
	                   &recorder->workload, &recorder->capture, err) ||
	    describe_recording(&recorder->header, options->command_line, err))
		return -1;
	evlist_for_each(evsel, &recorder->header.evlist)
		options->output.flight_recorder |= evsel->attr.write_backward;
	recorder->scribe = scribe__new(&options->output, &recorder->header, &recorder->backlog, err);
	return recorder->scribe ? 0 : -1;
}

int record(struct recorder_options *options, char *const *command, int *status, struct error *err)
{
	auto_free struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->options = options;
	backlog__init(&recorder->backlog, &recorder->header.evlist);

	int result = set_up(recorder, command, err) || begin(recorder, err) ? -1 : 0;

	*status = recorder->workload.status ? recorder->workload.status : EXIT_FAILURE;
	if (!result) {
		run_until_stopped(recorder);
		capture__disable(&recorder->capture);
		drain(recorder, BLOCK_ENDS_RECORDING);
		capture__close(&recorder->capture);
		result = scribe__finish(recorder->scribe, err);
	}
	workload__stop(&recorder->workload);

	/* Ctrl-C ends the workload too, and that is how a recording is meant to end. */
	if (!result)
		*status = recorder->interrupted && recorder->workload.status > 128 ? 0 : recorder->workload.status;
	scribe__delete(recorder->scribe);
	capture__close(&recorder->capture);
	backlog__free(&recorder->backlog);
	header__free(&recorder->header);
	target__free(&recorder->target);
	control__close(&recorder->control);
	return result;
}
