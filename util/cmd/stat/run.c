#include "util/cmd/stat/run.h"

#include <poll.h>

#include "util/base/signals.h"
#include "util/capture/breakpoint.h"
#include "util/capture/detached.h"
#include "util/capture/open.h"
#include "util/cmd/stat/counters.h"
#include "util/sys/procfs.h"

#define NEVER UINT64_MAX

/* A counter has no ring, so it cannot be polled for the end of its task. */
#define TASK_CHECK_INTERVAL_NS (50 * NSEC_PER_MSEC)

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };

struct stat_run {
	struct job *job;
	struct workload workload;
	struct exec_watch *exec_watch;
	struct counters counters;
	struct cpu_times earlier_children;
	u64 origin_ns; /* when the delay ends */
	u64 start_at_ns, timeout_at_ns, interval_at_ns;
	u64 counted_before_interval_ns;
	int intervals;
};

bool job__is_interrupted(struct job *job)
{
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals) && !job->signal; i++)
		job->signal = signals__take(ending_signals[i]) ? ending_signals[i] : 0;
	return job->signal || job->stopped;
}

/* A broken pipe or a full file comes back as a write error. */
static void watch_signals(void)
{
	signals__watch(SIGINT);
	signals__watch(SIGTERM);
	signals__watch_unless_ignored(SIGHUP);
	signals__watch_unless_ignored(SIGPIPE);
	signals__watch_unless_ignored(SIGXFSZ);
}

/* Every child gets the signal mask that we were started with, and ignores SIGINT if we were to. */
static int prepare_child(struct job *job, struct workload *child, char *const *argv, struct error *err)
{
	const char *recording = job->options->recording;
	sigset_t ours;

	if (job->inherited_interrupt.sa_handler == SIG_IGN)
		signal(SIGINT, SIG_IGN);
	sigprocmask(SIG_SETMASK, &job->inherited_mask, &ours);

	const int result = *argv ? workload__prepare(child, argv, recording && !strcmp(recording, "-"), err) : 0;

	sigprocmask(SIG_SETMASK, &ours, NULL);
	signals__watch(SIGCHLD);
	if (!job->watches_signals || job->inherited_interrupt.sa_handler == SIG_IGN)
		watch_signals();
	job->watches_signals = true;
	return result;
}

static void sleep_until(u64 deadline_ns, int fd)
{
	const u64 now = monotonic_ns();

	signals__poll(&(struct pollfd){ fd, POLLIN, 0 }, 1,
	              deadline_ns == NEVER ? NO_TIMEOUT : MAX(deadline_ns, now) - now);
}

int job__run_hook(struct job *job, const char *option, const char *text, struct error *err)
{
	if (!text)
		return 0;

	auto_free char *script = xstrdup(text);
	char *const argv[] = { (char[]){ "/bin/sh" }, (char[]){ "-c" }, script, NULL };
	const int earlier_signal = job->signal;
	struct workload shell = { 0 };
	int result = prepare_child(job, &shell, argv, err) ?: workload__start(&shell, err);

	/* --post cleans up after an interrupted run too, and only a new signal ends it. */
	job->signal = 0;
	while (!result && !workload__has_ended(&shell) && !(job__is_interrupted(job) && job->signal))
		sleep_until(NEVER, -1);
	workload__stop(&shell);
	if (!result && shell.status && !job__is_interrupted(job))
		result = error__set(err, "the %s command ended with status %d: %s", option, shell.status, text);
	job->signal = earlier_signal ?: job->signal;
	return result;
}

static void set_counting(struct stat_run *run, bool on)
{
	if (on)
		counters__start(&run->counters);
	else
		counters__stop(&run->counters, NULL);
	run->start_at_ns = NEVER;
	pr_info(on ? "Events enabled" : "Events disabled");
}

static int end_interval(struct stat_run *run, struct error *err)
{
	struct job *job = run->job;
	struct counters *counters = &run->counters;
	const u64 time_ns = MAX(counters->last_look_ns, run->origin_ns) - run->origin_ns;
	const u64 length_ns = counters->counted_ns - run->counted_before_interval_ns;

	run->counted_before_interval_ns = counters->counted_ns;
	if (job->store.writer && store__add_round(&job->store, &counters->counts, false, time_ns, err))
		return -1;
	return view__show_interval(&job->view, &counters->counts, time_ns, length_ns, err);
}

static void obey_commands(struct stat_run *run)
{
	struct job *job = run->job;

	for (enum control_command command; (command = control__next(&job->control)) != CONTROL_NONE;) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			set_counting(run, command == CONTROL_ENABLE);
		else if (command == CONTROL_SNAPSHOT)
			pr_warning("--control: perf stat takes no snapshots.");
		job->stopped |= command == CONTROL_STOP;
		control__acknowledge(&job->control);
	}
}

/* A process lives on in its other threads when the first has exited. */
static bool has_live_task(const struct target *target)
{
	struct task_status status;
	auto_vec int_vec tids = { 0 };
	bool alive = false;

	for (size_t i = 0; i < target->ids.count && !alive; i++) {
		if (!procfs__status(target->ids.items[i], &status))
			continue;
		tids.count = 0;
		if (status.zombie && target->kind != TARGET_THREADS)
			procfs__threads(target->ids.items[i], &tids);
		alive = !status.zombie || tids.count > 1;
	}
	return alive;
}

static bool follows_tasks(const struct job *job)
{
	return !*job->command && job->target.kind != TARGET_CPUS;
}

static bool is_over(struct stat_run *run)
{
	struct job *job = run->job;

	return (run->workload.started && workload__has_ended(&run->workload)) || job__is_interrupted(job) ||
	       monotonic_ns() >= run->timeout_at_ns || (follows_tasks(job) && !has_live_task(&job->target));
}

/* The last interval is shown by the caller, once counting has stopped. */
static int count_until_over(struct stat_run *run, struct error *err)
{
	const struct stat_options *options = run->job->options;
	const u64 interval_ns = (u64)options->interval_ms * NSEC_PER_MSEC;

	while (!is_over(run)) {
		const u64 now = monotonic_ns();
		const u64 check_at_ns = follows_tasks(run->job) ? now + TASK_CHECK_INTERVAL_NS : NEVER;

		if (now >= run->start_at_ns)
			set_counting(run, true);
		if (interval_ns && now >= run->interval_at_ns) {
			if (++run->intervals == options->interval_count)
				break;
			counters__read(&run->counters);
			if (end_interval(run, err))
				return -1;
			run->interval_at_ns += ((now - run->interval_at_ns) / interval_ns + 1) * interval_ns;
		}
		sleep_until(MIN(MIN(run->start_at_ns, run->timeout_at_ns), MIN(run->interval_at_ns, check_at_ns)),
		            run->job->control.fd);
		obey_commands(run);
	}
	return 0;
}

/* Each run of a command has its symbols somewhere else, so the typed offsets are put back afterwards. */
static int open_counters(struct stat_run *run, struct error *err)
{
	struct job *job = run->job;
	auto_vec u64_vec offsets = { 0 };

	if (job->target.kind == TARGET_COMMAND)
		job->target.ids.items[0] = run->workload.pid;
	evlist_for_each(evsel, job->evlist)
		vec_push(&offsets, evsel->attr.bp_addr);

	int result = evlist__place_breakpoints(job->evlist, &job->target, &run->workload, err);
	bool uses_new_features = false;

	evlist_for_each(evsel, job->evlist)
		uses_new_features |= evsel->attr.remove_on_exec;
	if (uses_new_features)
		evlist__fit_kernel(job->evlist);
	run->counters = (struct counters){
		.evlist = job->evlist,
		.target = &job->target,
		.per_thread = job->aggregation == PER_THREAD,
		.start_on_exec =
			job->target.kind == TARGET_COMMAND && !run->workload.held_after_exec && !job->options->delay_ms,
	};
	result = result ?: counters__open(&run->counters, err);
	for (size_t i = 0; i < offsets.count; i++)
		evlist__at(job->evlist, i)->attr.bp_addr = offsets.items[i];
	return result;
}

static u64 deadline(const struct stat_run *run, int ms)
{
	return ms ? run->origin_ns + (u64)ms * NSEC_PER_MSEC : NEVER;
}

/* Older files are replaced only once the command is running. */
static int start(struct stat_run *run, struct error *err)
{
	struct job *job = run->job;
	const struct stat_options *options = job->options;

	if (options->recording &&
	    store__open(&job->store, options, &job->view, job->aggregation, job->evlist, &run->counters.counts, err))
		return -1;
	if (!job->has_begun)
		run->exec_watch = exec_watch__new(&job->target);
	run->earlier_children = children_cpu_times();
	if (options->delay_ms)
		pr_info("Events disabled");
	else
		counters__start(&run->counters);
	run->origin_ns =
		(run->counters.last_look_ns ?: monotonic_ns()) + (u64)MAX(options->delay_ms, 0) * NSEC_PER_MSEC;
	run->start_at_ns = options->delay_ms > 0 ? run->origin_ns : NEVER;
	run->timeout_at_ns = deadline(run, options->timeout_ms);
	run->interval_at_ns = deadline(run, options->interval_ms);
	if (run->workload.pid && workload__start(&run->workload, err))
		return -1;
	if (job->has_begun)
		return 0;
	job->has_begun = true;
	return output__publish(&job->store.output, err) ?: view__begin(&job->view, job->evlist, job->aggregation, err);
}

static const struct cpu_times *take_command_times(struct stat_run *run)
{
	const struct cpu_times all = children_cpu_times();

	run->job->command_times = (struct cpu_times){ all.user_ns - run->earlier_children.user_ns,
		                                      all.system_ns - run->earlier_children.system_ns };
	return run->job->target.kind == TARGET_COMMAND && !run->workload.pid ? &run->job->command_times : NULL;
}

static int finish(struct stat_run *run, struct error *err)
{
	struct job *job = run->job;
	struct counters *counters = &run->counters;

	counters__stop(counters, take_command_times(run));

	/* A run that was cut short would spoil the mean of the whole ones. */
	if (job__is_interrupted(job) && job->view.run_times_ns.count)
		return 0;
	view__add_run(&job->view, &counters->counts, counters->counted_ns);
	if (job->options->interval_ms)
		return end_interval(run, err);
	return job->store.writer ? store__add_round(&job->store, &counters->counts, true, counters->counted_ns, err)
	                         : 0;
}

int job__run_once(struct job *job, struct error *err)
{
	struct stat_run run = { .job = job };

	if (job->options->sync)
		sync();

	const int result = prepare_child(job, &run.workload, job->command, err) ?: open_counters(&run, err) ?: start(&run, err) ?: count_until_over(&run, err) ?: finish(&run, err);
	const bool cut_short = run.workload.pid && job->signal;

	string_vec__free(&job->refusals);
	job->refusals = run.counters.refusals;
	run.counters.refusals = (string_vec){ 0 };
	counters__close(&run.counters);
	exec_watch__finish(run.exec_watch);
	workload__stop(&run.workload);
	take_command_times(&run);
	job->status = cut_short ? 128 + job->signal : run.workload.status ?: job->status;
	return result;
}
