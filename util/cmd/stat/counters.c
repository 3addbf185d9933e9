#include "util/cmd/stat/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/open.h"
#include "util/capture/uprobes.h"
#include "util/perf-data/topology.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

#define ATTACH_ATTEMPTS 8

static bool counts_whole_processes(const struct counters *counters)
{
	return counters->target->kind != TARGET_THREADS && !counters->per_thread;
}

static void mute_repeats_in_package(struct counter *counter)
{
	auto_vec cpu_places places = { 0 };

	topology__read(&places);
	vec_for_each(slot, &counter->slots) {
		for (const struct slot *earlier = counter->slots.items; earlier < slot && slot->cpu >= 0; earlier++)
			slot->muted |=
				share_die(topology__place(&places, slot->cpu), topology__place(&places, earlier->cpu));
	}
}

static void add_own_slots(const struct counters *counters, struct counter *counter)
{
	const struct target *target = counters->target;
	const struct evsel *evsel = counter->evsel;
	const bool by_process = evsel->counting.tool && counts_whole_processes(counters);

	if (target->kind == TARGET_CPUS || evsel->counting.uncore) {
		vec_for_each(cpu, &target->cpus) {
			if (!evsel->cpus.count || id_set__contains(&evsel->cpus, *cpu))
				counter__add_slot(counter, *cpu, 0);
		}
	} else {
		for (u32 i = 0; i < counters->counts.threads.count; i++) {
			if (!by_process || id_set__contains(&target->ids, counters->counts.threads.items[i].tid))
				counter__add_slot(counter, -1, i);
		}
	}
	if (evsel->counting.tool == TOOL_DURATION_TIME)
		counter->slots.count = MIN(counter->slots.count, 1);
}

static void plan_slots(const struct counters *counters, struct counter *counter, const struct counter *leader)
{
	if (leader) {
		vec_for_each(slot, &leader->slots)
			counter__add_slot(counter, slot->cpu, slot->thread);
	} else {
		add_own_slots(counters, counter);
	}
	if (counter->evsel->counting.per_package)
		mute_repeats_in_package(counter);
}

static void drop_slots(struct counter *counter)
{
	vec_for_each(slot, &counter->slots)
		close_pointee(&slot->fd);
	counter->slots.count = 0;
}

static pid_t task_of(const struct counters *counters, const struct slot *slot)
{
	return slot->cpu >= 0 ? -1 : counters->counts.threads.items[slot->thread].tid;
}

/* Opens those that are not open yet. Returns the one that the kernel refuses, with errno set, or NULL. */
static const struct slot *open_slots(const struct counters *counters, struct counter *counter,
                                     const struct counter *leader, int cgroup_fd, bool settled)
{
	const bool skips_forbidden = settled && counters->target->kind == TARGET_USER;

	vec_for_each(slot, &counter->slots) {
		const int group_fd = leader ? leader->slots.items[slot - counter->slots.items].fd : -1;

		if (slot->fd >= 0 || (leader && group_fd < 0))
			continue;
		slot->fd = open_event(counter->evsel, cgroup_fd < 0 ? task_of(counters, slot) : cgroup_fd, slot->cpu,
		                      group_fd, cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
		if (slot->fd < 0 && errno != ESRCH && !(skips_forbidden && (errno == EACCES || errno == EPERM)))
			return slot;
	}
	return NULL;
}

enum counter_outcome {
	OPENED,
	UNSUPPORTED,
	GROUP_TOO_LARGE,
	FAILED,
};

static enum counter_outcome outcome_of(int code)
{
	const bool lacking = code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP || code == EINVAL;

	return lacking ? UNSUPPORTED : FAILED;
}

/* Settling costs an open of its own, so it comes only after a refusal. */
static enum counter_outcome open_counter(const struct counters *counters, struct counter *counter,
                                         const struct counter *leader, struct error *err)
{
	struct evsel *evsel = counter->evsel;
	auto_close const int cgroup_fd = evsel->cgroup ? open_cgroup(evsel->cgroup, err) : -1;

	if (evsel->cgroup && cgroup_fd < 0)
		return FAILED;
	if (evsel->counting.uncore && counters->per_thread) {
		error__format(err, 0, "its PMU does not tell threads apart. Leave out --per-thread.");
		return UNSUPPORTED;
	}
	evsel->attr.disabled = !leader;
	evsel->attr.enable_on_exec = !leader && counters->start_on_exec && !evsel->counting.uncore;

	const struct slot *refused = open_slots(counters, counter, leader, cgroup_fd, false);
	struct target place = *counters->target;

	if (!refused)
		return OPENED;

	/* Settling reads /proc, which without a descriptor looks as if the target had gone. */
	if (errno == EMFILE || errno == ENFILE) {
		explain_refusal(evsel, task_of(counters, refused), errno, err);
		return FAILED;
	}
	place.kind = refused->cpu >= 0 ? TARGET_CPUS : place.kind;
	place.ids.count = refused->cpu >= 0 ? 0 : place.ids.count;

	/* Some members open only in their group. */
	while (leader && refused && evsel__concede(evsel, errno))
		refused = open_slots(counters, counter, leader, cgroup_fd, true);
	if (!leader && evsels__settle(&evsel, 1, &place, NULL, err))
		return outcome_of(err->code);
	refused = open_slots(counters, counter, leader, cgroup_fd, true);
	if (!refused)
		return OPENED;
	(leader ? explain_refusal : explain_settled_refusal)(evsel, task_of(counters, refused), errno, err);
	if (leader && err->code == EINVAL && evsel->request.weak_group)
		return GROUP_TOO_LARGE;
	return err->code == ENOENT && evsel->cgroup && !leader ? FAILED : outcome_of(err->code);
}

static void mark_unsupported(struct counters *counters, struct counter *counter, const struct error *err)
{
	auto_free char *lead_in = xasprintf("cannot open %s: ", counter->evsel->name);
	char **refusal = &counters->refusals.items[counter->evsel->index];

	drop_slots(counter);
	counter->unsupported = true;
	free(*refusal);
	*refusal = xstrdup(after_prefix(err->text, lead_in) ?: err->text);
}

/* The first event that opens leads, so that one which the machine lacks does not take the others with it. */
static enum counter_outcome open_group(struct counters *counters, struct counter *first, struct error *err)
{
	const struct counter *leader = NULL;

	for (struct counter *counter = first; counter < first + first->evsel->group_size; counter++) {
		const bool is_tool = counter->evsel->counting.tool;

		plan_slots(counters, counter, is_tool ? NULL : leader);
		if (is_tool)
			continue;

		const enum counter_outcome outcome = open_counter(counters, counter, leader, err);

		if (outcome == UNSUPPORTED)
			mark_unsupported(counters, counter, err);
		else if (outcome != OPENED)
			return outcome;
		else if (!leader)
			leader = counter;
		vec_for_each(slot, &counter->slots) {
			if (slot->fd >= 0 && evsel__apply_filter(counter->evsel, slot->fd, err))
				return FAILED;
		}
	}
	return OPENED;
}

static void dissolve_group(struct counters *counters, struct counter *first)
{
	const struct counter *end = first + first->evsel->group_size;

	pr_debug("the weak group of %s does not fit the PMU, so its events take turns.", first->evsel->name);
	for (struct counter *counter = first; counter < end; counter++) {
		drop_slots(counter);
		counter->unsupported = false;
		free(counters->refusals.items[counter->evsel->index]);
		counters->refusals.items[counter->evsel->index] = NULL;
		evlist__set_group(counters->evlist, counter->evsel->index, 1, NULL);
	}
}

static int open_on_threads(struct counters *counters, const int_vec *tids, struct error *err)
{
	struct counts *counts = &counters->counts;
	const bool knows_names = counters->target->kind != TARGET_CPUS && counters->target->kind != TARGET_COMMAND;
	struct task_status status;

	counts__init(counts, counters->evlist);
	vec_for_each(tid, tids) {
		vec_push(&counts->threads, (struct counted_thread){ .tid = *tid });
		if (knows_names && procfs__status(*tid, &status))
			memcpy(vec_last(&counts->threads)->comm, status.comm, COMM_SIZE);
	}
	for (size_t i = 0; counters->target->kind == TARGET_CPUS && i < counters->target->cpus.count; i++)
		vec_push(&counts->cpus, counters->target->cpus.items[i]);
	for (size_t i = 0; i < counts->counters.count;) {
		struct counter *first = &counts->counters.items[i];
		const enum counter_outcome outcome = open_group(counters, first, err);

		if (outcome == FAILED)
			return -1;
		if (outcome == GROUP_TOO_LARGE)
			dissolve_group(counters, first);
		else
			i += first->evsel->group_size;
	}
	return 0;
}

static void close_counts(struct counts *counts)
{
	vec_for_each(counter, &counts->counters)
		drop_slots(counter);
	counts__free(counts);
}

static void close_core_clocks(struct counters *counters)
{
	vec_for_each(clock, &counters->core_clocks)
		close(clock->fd);
	vec_free(&counters->core_clocks);
}

static bool is_on_other_kind(const struct counter *counter, int cpu)
{
	const int_vec *cpus = &counter->evsel->cpus;

	return counter->slots.count && counter->slots.items[0].cpu < 0 && cpus->count && !id_set__contains(cpus, cpu);
}

/*
 * An event stands still both while it waits for a counter and while its task is on another kind of core. Only the
 * first is to be scaled for, and the kernel does not tell them apart. Events that need no counter time the second.
 */
static void open_core_clocks(struct counters *counters)
{
	vec_for_each(cpu, &counters->target->online) {
		struct evsel dummy = { .attr = { .type = PERF_TYPE_SOFTWARE,
			                         .config = PERF_COUNT_SW_DUMMY,
			                         .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
			                         .enable_on_exec = counters->start_on_exec,
			                         .exclude_kernel = 1 },
			               .name = "core clock" };

		vec_for_each(counter, &counters->counts.counters) {
			dummy.attr.disabled |= is_on_other_kind(counter, *cpu);
			dummy.attr.inherit |= counter->evsel->attr.inherit;
		}
		for (u32 i = 0; dummy.attr.disabled && i < counters->counts.threads.count; i++) {
			const int fd = open_event(&dummy, counters->counts.threads.items[i].tid, *cpu, -1, 0);

			if (fd >= 0) {
				vec_push(&counters->core_clocks, (struct core_clock){ fd, *cpu, i });
			} else if (errno == EMFILE) {
				close_core_clocks(counters);
				return;
			}
		}
	}
}

static void read_core_clocks(struct counters *counters)
{
	vec_for_each(clock, &counters->core_clocks) {
		u64 words[2];

		if (read(clock->fd, words, sizeof(words)) != sizeof(words))
			continue;
		vec_for_each(counter, &counters->counts.counters) {
			if (is_on_other_kind(counter, clock->cpu) && clock->thread < counter->slots.count)
				counter->slots.items[clock->thread].now.elsewhere_ns += words[1];
		}
	}
}

static bool has_new_threads(const struct target *target, const int_vec *known)
{
	auto_vec int_vec tids = { 0 };

	target__threads(target, &tids);
	vec_for_each(tid, &tids) {
		if (!id_set__contains(known, *tid))
			return true;
	}
	return false;
}

int counters__open(struct counters *counters, struct error *err)
{
	auto_vec int_vec tids = { 0 };

	getrlimit(RLIMIT_NOFILE, &counters->file_limit);
	raise_descriptor_limit();
	vec_grow_zeroed(&counters->refusals, counters->evlist->evsels.count);

	/* A thread that begins meanwhile may have inherited all of the events, some or none. Only a new start tells. */
	for (int attempt = 1;; attempt++) {
		tids.count = 0;
		target__threads(counters->target, &tids);
		if (open_on_threads(counters, &tids, err))
			return -1;
		open_core_clocks(counters);
		close_all(&counters->guard_fds);
		keep_uprobes_in_place(counters->evlist, counters->target, &counters->guard_fds);
		if (counters->target->kind != TARGET_PROCESSES || attempt == ATTACH_ATTEMPTS ||
		    !has_new_threads(counters->target, &tids))
			return tids.count ? 0 : error__set(err, "the target has exited.");
		close_counts(&counters->counts);
		close_core_clocks(counters);
	}
}

void counters__close(struct counters *counters)
{
	close_counts(&counters->counts);
	close_core_clocks(counters);
	close_all(&counters->guard_fds);
	string_vec__free(&counters->refusals);

	/* The next command that is started inherits it. */
	if (counters->file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &counters->file_limit);
}

/* Members are always enabled, and follow their leader. */
static void control_leaders(const struct counters *counters, unsigned long request, bool skip_on_exec)
{
	for (size_t i = 0; !skip_on_exec && i < counters->core_clocks.count; i++)
		ioctl(counters->core_clocks.items[i].fd, request, 0);
	vec_for_each(counter, &counters->counts.counters) {
		const struct perf_event_attr *attr = &counter->evsel->attr;

		if (!attr->disabled || (skip_on_exec && attr->enable_on_exec))
			continue;
		vec_for_each(slot, &counter->slots) {
			if (slot->fd >= 0)
				ioctl(slot->fd, request, 0);
		}
	}
}

static void update_clocks(struct counters *counters, const struct cpu_times *ended_command)
{
	const u64 now = monotonic_ns();
	const struct tool_clocks clocks = {
		.now_ns = now,
		.counted_ns = counters->enabled ? now - counters->last_look_ns : 0,
		.whole_processes = counts_whole_processes(counters),
		.ended_command = ended_command,
	};

	counters->last_look_ns = now;
	counters->counted_ns += clocks.counted_ns;
	vec_for_each(counter, &counters->counts.counters) {
		if (counter->evsel->counting.tool)
			tool_clocks__update(&clocks, &counters->counts, counter);
	}
}

/* A pinned event that has lost the PMU reads as empty, and keeps its last counts. */
static void read_slots(struct counters *counters)
{
	vec_for_each(counter, &counters->counts.counters) {
		vec_for_each(slot, &counter->slots) {
			const ssize_t size = offsetof(struct reading, elsewhere_ns);
			struct reading reading = { 0 };

			slot->now.elsewhere_ns = 0;
			if (slot->fd < 0 || read(slot->fd, &reading, size) != size)
				continue;
			slot->now = reading;
			pr_debug("%s: %" PRIu64 " %" PRIu64 " %" PRIu64, counter->evsel->name, reading.value,
			         reading.enabled_ns, reading.running_ns);
		}
	}
	read_core_clocks(counters);
}

void counters__start(struct counters *counters)
{
	control_leaders(counters, PERF_EVENT_IOC_ENABLE, counters->start_on_exec);
	counters->start_on_exec = false;
	update_clocks(counters, NULL);
	counters->enabled = true;
}

void counters__stop(struct counters *counters, const struct cpu_times *ended_command)
{
	update_clocks(counters, ended_command);
	counters->enabled = false;
	control_leaders(counters, PERF_EVENT_IOC_DISABLE, false);
	read_slots(counters);
}

void counters__read(struct counters *counters)
{
	update_clocks(counters, NULL);
	read_slots(counters);
}
