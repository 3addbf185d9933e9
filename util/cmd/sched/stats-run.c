#include "util/base/file.h"
#include "util/base/signals.h"
#include "util/capture/workload.h"
#include "util/cmd/sched/stats.h"
#include "util/perf-data/output.h"
#include "util/perf-data/writer.h"
#include "util/record/describe.h"
#include "util/sys/procfs.h"

#define SWITCH_PATH "/proc/sys/kernel/sched_schedstats"

/* Returns whether the user ended it. */
static bool wait_for_end(struct workload *workload)
{
	while (!workload->started || !workload__has_ended(workload)) {
		if (signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP))
			return true;
		signals__poll(NULL, 0, NSEC_PER_SEC);
	}
	return signals__take(SIGINT);
}

/* A recording must have an event. */
static int store(const struct stats_run *run, struct output *output, struct schedstat *before, struct schedstat *after,
                 struct error *err)
{
	auto_free struct header *header = xcalloc(1, sizeof(*header));
	struct evsel *dummy = evlist__add(&header->evlist);
	struct writer *writer = NULL;

	dummy->name = xstrdup("dummy");
	dummy->attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	evlist__add_id(&header->evlist, dummy, 1);
	schedstat__describe_domains(after, &header->features);
	schedstat__keep_cpus(before, run->cpus);
	schedstat__keep_cpus(after, run->cpus);
	if (!describe_recording(header, run->command_line, err)) {
		features__clear(&header->features, FEATURE_BUILD_ID);
		writer = writer__new(output->fd, &(struct writer_options){ .pipe = output->pipe }, &header->evlist,
		                     &header->features, err);
	}
	if (writer) {
		schedstat__put_records(before, writer__records(writer));
		schedstat__put_records(after, writer__records(writer));
	}

	const bool failed =
		!writer || writer__finish(writer, &(struct features){ 0 }, err) || output__publish(output, err);

	writer__delete(writer);
	header__free(header);
	return failed ? -1 : 0;
}

static int check_cpus(const struct stats_run *run, const struct schedstat *stat, struct error *err)
{
	vec_for_each(cpu, run->cpus) {
		if (!schedstat__find(stat, *cpu, NO_DOMAIN))
			return error__set(err, "-C names CPU %d, which is not online.", *cpu);
	}
	return 0;
}

static int count(struct stats_run *run, struct workload *workload, struct schedstat *before, struct schedstat *after,
                 struct error *err)
{
	if (schedstat__read(before, err) || check_cpus(run, before, err) ||
	    (workload->pid && workload__start(workload, err)))
		return -1;
	if (!workload->pid)
		pr_info("Counting until Ctrl-C.");

	const bool interrupted = wait_for_end(workload);
	const int result = schedstat__read(after, err);

	workload__stop(workload);
	workload->status = interrupted && workload->status > 128 ? 0 : workload->status;
	return result;
}

int stats_run__measure(struct stats_run *run, struct schedstat *counted, struct error *err)
{
	const bool was_off = !kernel_sysctl("sched_schedstats", 1);
	auto_struct(schedstat) before = { 0 };
	struct output output = { .fd = -1 };
	struct workload workload = { 0 };

	if (*run->command && workload__prepare(&workload, run->command, run->output && !strcmp(run->output, "-"), err))
		return -1;
	signals__watch(SIGINT);
	signals__watch(SIGTERM);
	signals__watch(SIGCHLD);
	signals__watch_unless_ignored(SIGHUP);

	int result = run->output ? output__create(&output, run->output, err) : 0;

	if (!result && was_off && overwrite_file(SWITCH_PATH, "1", 1))
		result = error__advise(err, "Run as root, or have root set the sysctl kernel.sched_schedstats to 1.",
		                       "cannot turn the scheduler's counters on");
	if (!result) {
		result = count(run, &workload, &before, counted, err);
		if (was_off)
			overwrite_file(SWITCH_PATH, "0", 1);
	}
	workload__stop(&workload);
	run->status = workload.status;
	if (!result && run->output)
		result = store(run, &output, &before, counted, err);
	output__close(&output);
	schedstat__subtract(counted, &before);
	return result;
}
