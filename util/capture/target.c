#include "util/capture/target.h"

#include <fcntl.h>
#include <pwd.h>

#include "util/base/text.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* Processes are idle if they have used less than this share of a CPU by then. */
#define IDLE_DIVISOR 50
#define IDLE_WAIT_NS NSEC_PER_SEC

#define OPTION_STRUCT struct target_options
const struct option target_option_table[] = {
	OPT_GROUP("What to watch"),
	OPT_STRING('p', "pid", pids, "pid,...", "running processes, with all their threads"),
	OPT_BOOL(0, "tree", tree, "with -p, also the children that they have already, and theirs"),
	OPT_STRING('t', "tid", tids, "tid,...", "running threads"),
	OPT_STRING('u', "uid", user, "user", "the running processes of a user"),
	OPT_BOOL('a', "all-cpus", all_cpus, "everything that runs"),
	OPT_STRING('C', "cpu", cpus, "cpus", "only these CPUs"),
	OPT_STRINGS('G', "cgroup", cgroups, "name,...",
	            "only tasks in a cgroup; a name for each event, or one for all"),
	OPT_END,
};

static int choose_cpus(struct target *target, const char *list, struct error *err)
{
	if (online_cpus(&target->online, err))
		return -1;
	if (!list)
		return online_cpus(&target->cpus, err);
	if (id_set__parse(&target->cpus, list, "CPUs", err))
		return -1;
	vec_for_each(cpu, &target->cpus) {
		if (!id_set__contains(&target->online, *cpu))
			return error__set(err, "CPU %d is not online. The last that is, is CPU %d.", *cpu,
			                  *vec_last(&target->online));
	}
	return 0;
}

static int choose_tasks(struct target *target, const char *list, struct error *err)
{
	const bool threads = target->kind == TARGET_THREADS;
	struct task_status status;
	auto_vec int_vec typed = { 0 };
	int result = id_set__parse(&typed, list, threads ? "thread ids" : "process ids", err);

	for (size_t i = 0; !result && i < typed.count; i++) {
		if (procfs__status(typed.items[i], &status))
			id_set__add(&target->ids, threads ? typed.items[i] : status.tgid);
		else
			result = error__set(err, "there is no %s %d. It may have exited.",
			                    threads ? "thread" : "process", typed.items[i]);
	}
	return result;
}

/* Leaves out perf itself and what it started. A child mostly has a higher id than its parent, so passes are few. */
static void add_descendants(int_vec *family)
{
	auto_vec int_vec all = { 0 }, parents = { 0 };
	struct task_status status;

	procfs__processes(&all);
	vec_for_each(pid, &all)
		vec_push(&parents,
		         *pid != getpid() && procfs__status(*pid, &status) && !status.zombie ? status.parent : -1);
	for (size_t known = 0; known != family->count;) {
		known = family->count;
		for (size_t i = 0; i < parents.count; i++) {
			if (id_set__contains(family, parents.items[i]))
				id_set__add(family, all.items[i]);
		}
	}
}

static u64 cpu_time_of(const int_vec *pids)
{
	clockid_t clock;
	u64 sum = 0;

	vec_for_each(pid, pids)
		sum += clock_getcpuclockid(*pid, &clock) ? 0 : clock_ns(clock);
	return sum;
}

static int choose_processes(struct target *target, const struct target_options *options, struct error *err)
{
	auto_vec int_vec family = { 0 };

	if (choose_tasks(target, options->pids, err))
		return -1;
	vec_for_each(pid, &target->ids)
		id_set__add(&family, *pid);
	add_descendants(options->tree ? &target->ids : &family);
	target->descendants = options->tree ? 0 : family.count - target->ids.count;
	target->started_ns = monotonic_ns();
	target->cpu_ns = cpu_time_of(&target->ids);
	return 0;
}

void target__notice_idleness(struct target *target, bool is_over)
{
	const u64 elapsed = target->descendants ? monotonic_ns() - target->started_ns : 0;

	if (!elapsed || (!is_over && elapsed < IDLE_WAIT_NS))
		return;
	if (cpu_time_of(&target->ids) - target->cpu_ns < elapsed / IDLE_DIVISOR)
		pr_warning("process %d is idle, and -p leaves out the %zu that it had started. Add --tree to watch "
		           "those too.",
		           target->ids.items[0], target->descendants);
	target->descendants = 0;
}

static int choose_user(struct target *target, const char *name, struct error *err)
{
	const struct passwd *user = getpwnam(name);
	struct task_status status;
	auto_vec int_vec all = { 0 };
	u64 uid = user ? user->pw_uid : 0;

	if (!user && !parse_u64(name, &uid))
		return error__set(err, "there is no user '%s'.", name);
	procfs__processes(&all);
	vec_for_each(pid, &all) {
		if (*pid != getpid() && procfs__status(*pid, &status) && status.uid == uid)
			id_set__add(&target->ids, *pid);
	}
	return target->ids.count ? 0 : error__set(err, "the user '%s' has no running process.", name);
}

int target__init(struct target *target, const struct target_options *options, pid_t workload, struct error *err)
{
	*target = (struct target){ .kind = TARGET_CPUS };
	if (!!options->pids + !!options->tids + !!options->user + options->all_cpus > 1)
		return error__set(err, "-p, -t, -u and -a exclude each other. Choose one.");
	if (options->tree && !options->pids)
		return error__set(err, "--tree adds the descendants of the processes of -p. Add -p, or leave it out.");
	if (choose_cpus(target, options->cpus, err))
		return -1;
	if (options->pids || options->tids) {
		target->kind = options->pids ? TARGET_PROCESSES : TARGET_THREADS;
		return options->pids ? choose_processes(target, options, err)
		                     : choose_tasks(target, options->tids, err);
	}
	if (options->user) {
		target->kind = TARGET_USER;
		return choose_user(target, options->user, err);
	}
	if (workload && !options->all_cpus && !options->cpus && !options->cgroups.count) {
		target->kind = TARGET_COMMAND;
		id_set__add(&target->ids, workload);
	}
	return 0;
}

void target__free(struct target *target)
{
	vec_free(&target->ids);
	vec_free(&target->cpus);
	vec_free(&target->online);
}

void target__threads(const struct target *target, int_vec *tids)
{
	if (target->kind == TARGET_CPUS)
		id_set__add(tids, -1);
	vec_for_each(id, &target->ids) {
		if (target->kind == TARGET_PROCESSES || target->kind == TARGET_USER)
			procfs__threads(*id, tids);
		else
			id_set__add(tids, *id);
	}
}

int target__assign_cgroups(const struct target *target, const struct target_options *options, struct evlist *evlist,
                           struct error *err)
{
	size_t count = 0;

	if (options->cgroups.count && target->kind != TARGET_CPUS)
		return error__set(err, "-G watches CPUs, so it does not work with -p, -t or -u.");
	vec_for_each(list, &options->cgroups) {
		auto_free char *copy = xstrdup(*list);

		for (char *rest = copy; rest; count++) {
			const char *name = strsep(&rest, ",");

			if (count >= evlist->evsels.count)
				return error__set(err, "-G names more cgroups than there are events.");
			evlist->evsels.items[count]->cgroup = *name ? xstrdup(name) : NULL;
		}
	}
	for (size_t i = 1; count == 1 && evlist->evsels.items[0]->cgroup && i < evlist->evsels.count; i++)
		evlist->evsels.items[i]->cgroup = xstrdup(evlist->evsels.items[0]->cgroup);
	return 0;
}

char *cgroup_root(void)
{
	return procfs__find_mount("cgroup", "perf_event") ?: procfs__find_mount("cgroup2", NULL);
}

int open_cgroup(const char *name, struct error *err)
{
	auto_free char *root = cgroup_root();

	if (!root)
		return error__set(
			err, "-G needs a mounted cgroup2 file system, or a cgroup one with the perf_event controller.");

	auto_free char *path = xasprintf("%s/%s", root, name);
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? fd : error__errno(err, "cannot open the cgroup %s", path);
}
