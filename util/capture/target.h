/* What is profiled: a command, running tasks, or CPUs. */
#pragma once

#include "util/capture/workload.h"
#include "util/cli/options.h"
#include "util/event/evlist.h"

struct target_options {
	const char *pids, *tids, *user, *cpus;
	bool all_cpus, tree;
	string_vec cgroups;
};

extern const struct option target_option_table[];

static inline bool target_options__name_tasks(const struct target_options *options)
{
	return options->pids || options->tids || options->user;
}

/* No task is named, and there is either no command or one of -a, -C and -G. */
static inline bool target_options__watch_cpus(const struct target_options *options, bool has_command)
{
	return !target_options__name_tasks(options) &&
	       (!has_command || options->all_cpus || options->cpus || options->cgroups.count);
}

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_CPUS,
};

struct target {
	enum target_kind kind;
	int_vec ids;    /* processes, or threads for TARGET_THREADS */
	int_vec cpus;   /* where samples are taken */
	int_vec online; /* where tasks and maps are tracked */

	/* For processes whose descendants are left out. */
	size_t descendants;
	u64 started_ns, cpu_ns;
};

/* With no option and no command, the target is every CPU. `workload` is zero without a command. */
int target__init(struct target *target, const struct target_options *options, pid_t workload, struct error *err);
void target__free(struct target *target);

/* Call it now and then, and with `is_over` at the end. Says once if the processes idle, and their children are left
 * out. */
void target__notice_idleness(struct target *target, bool is_over);

/* Adds the threads that the target has now; -1 stands for whatever runs on a CPU. */
void target__threads(const struct target *target, int_vec *tids);

/* Gives each event its cgroup: the n-th name goes to the n-th event, and a single name to all. */
int target__assign_cgroups(const struct target *target, const struct target_options *options, struct evlist *evlist,
                           struct error *err);

/* Where the cgroups that perf events see are mounted, or NULL. The caller frees it. */
char *cgroup_root(void);

/* A descriptor of the cgroup's directory. */
int open_cgroup(const char *name, struct error *err);
