/* The kernel gives a handful of error numbers for dozens of causes. This works out which one it was. */
#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/file.h"
#include "util/capture/open.h"
#include "util/pmu/pmu.h"
#include "util/sys/procfs.h"

bool has_capability(int capability)
{
	auto_free char *map = read_linef("/proc/self/uid_map");

	/* Capabilities in a container's user namespace do not count here. */
	return (procfs__own_status("CapEff", 16) & BIT(capability)) && (!map || strstr(map, "4294967295"));
}

/* The kernel checks the flags before any permission, so only a filter answers these with another error. */
static bool is_filtered(void)
{
	return procfs__own_status("Seccomp", 10) && syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 &&
	       errno != EINVAL;
}

static int needed_paranoid_level(const struct evsel *evsel, pid_t pid, const char **what)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW)) {
		*what = "recording tracepoint data";
		return -1;
	}
	if (pid == -1) {
		*what = "watching whole CPUs";
		return 0;
	}
	if (!attr->exclude_kernel || (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)) {
		*what = "profiling the kernel";
		return 1;
	}
	*what = "any profiling";
	return 2;
}

static void explain_denial(const struct evsel *evsel, pid_t pid, struct error *err)
{
	const bool privileged = has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
	const int paranoid = kernel_sysctl("perf_event_paranoid", 2);
	struct task_status status;
	const char *what;
	const int needed = needed_paranoid_level(evsel, pid, &what);

	if (watches_kernel_address(evsel) && !has_capability(CAP_SYS_ADMIN))
		error__append(err, "a breakpoint on a kernel address needs CAP_SYS_ADMIN. Run perf as root.");
	else if (!privileged && paranoid > needed)
		error__append(err,
		              "kernel.perf_event_paranoid is %d, and %s needs %d or less.\n"
		              "Run perf as root or with CAP_PERFMON, or: sudo sysctl kernel.perf_event_paranoid=%d%s",
		              paranoid, what, needed, needed,
		              geteuid() ? "" : "\nIn a container, do that on the host.");
	else if (!privileged && pid > 0 && procfs__status(pid, &status) && status.uid != geteuid())
		error__append(err, "task %d belongs to another user. Run perf as that user or as root.", pid);
	else
		error__append(
			err,
			"permission denied, although kernel.perf_event_paranoid (%d) allows it. A security module or "
			"kernel lockdown may forbid it, or the task may be setuid or not dumpable.",
			paranoid);
}

static bool has_core_pmu(void)
{
	auto_pmus pmu_list pmus = { 0 };

	pmus__scan(&pmus);
	vec_for_each(pmu, &pmus) {
		if (pmu->is_core)
			return true;
	}
	return false;
}

static void explain_unsupported(const struct evsel *evsel, int code, struct error *err)
{
	const struct perf_event_attr *attr = &evsel->attr;
	const bool hardware =
		attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW;

	if (hardware && !has_core_pmu())
		error__append(err, "this machine has no PMU (hardware counters), as is usual in a virtual machine.%s",
		              attr->sample_period ? " Use -e cpu-clock." : "");
	else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		error__append(err, "branch stacks (-b, -j, --call-graph lbr) need a hardware event on a CPU that "
		                   "records branches.");
	else if (attr->precise_ip && code != ENOENT)
		error__append(err, "the CPU lacks this level of precision. Use fewer 'p' modifiers, or 'P'.");
	else if (code == EOPNOTSUPP && attr->sample_period)
		error__append(err, "its PMU can count but not sample it. Use -e cpu-clock.");
	else if (evsel__bound_pmu(evsel) && attr->sample_period)
		error__append(err, "this kind of core lacks it. To sample it on another kind alone, write PMU/EVENT/.");
	else
		error__append(err, "this CPU or kernel does not support it.");
}

/* Only software events are sure to fire outside an NMI, where the other clocks cannot be read. */
static bool has_unsafe_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid && attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW &&
	       attr->type != PERF_TYPE_SOFTWARE;
}

static void explain_invalid(const struct evsel *evsel, struct error *err)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (has_unsafe_clock(attr))
		error__append(err, "the kernel offers this clock only for software events. Use -k monotonic.");
	else if (watches_kernel_address(evsel) && attr->exclude_kernel)
		error__append(err, "that is a kernel address, so it cannot be watched in user mode only.");
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		error__append(err, "the kernel rejects this address, length or access mode for a breakpoint.");
	else if (strstr(evsel->name, "topdown-") && (attr->sample_period || evsel->leader == evsel))
		error__append(err,
		              "it can only be counted, in a group that slots leads: perf stat -e "
		              "'{slots,topdown-retiring}', or perf record -e '{slots,cycles,topdown-retiring}:S'.");
	else if (evsel->leader != evsel)
		error__append(err, "it does not fit in the group of %s. Make the group smaller, or add the W modifier.",
		              evsel->leader->name);
	else
		error__append(err, "the kernel rejects its settings; its PMU may not %s. -vv shows them.",
		              attr->sample_period ? "sample at all"
		                                  : "tell user from kernel mode, or one task from another");
}

const char *how_to_see_kernel_addresses(void)
{
	if (kernel_sysctl("kptr_restrict", 0) >= 2)
		return "They are hidden even from root; to change that: sudo sysctl kernel.kptr_restrict=1";
	return "Run perf as root, or: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1";
}

int explain_refusal(const struct evsel *evsel, pid_t pid, int code, struct error *err)
{
	struct rlimit limit = { 0 };

	error__format(err, code, "cannot open %s: ", evsel->name);
	if ((code == EPERM || code == EACCES || code == ENOSYS) && is_filtered()) {
		error__append(
			err,
			"a seccomp filter blocks perf_event_open, as containers do by default.\n"
			"Start the container with --cap-add PERFMON, or with a seccomp profile that allows the call.");
	} else if (code == EACCES || code == EPERM) {
		explain_denial(evsel, pid, err);
	} else if (code == ENOSYS) {
		error__append(err, "this kernel or sandbox has no perf events. It needs CONFIG_PERF_EVENTS.");
	} else if (code == EMFILE || code == ENFILE) {
		getrlimit(RLIMIT_NOFILE, &limit);
		error__append(
			err,
			"out of file descriptors. Each event takes one for each thread on each CPU, and the limit "
			"is %llu. Raise it with 'ulimit -n', or use -a.",
			(unsigned long long)limit.rlim_cur);
	} else if (code == ENOSPC && evsel->attr.type == PERF_TYPE_BREAKPOINT) {
		error__append(err, "no debug register is free. Use fewer breakpoints; a debugger may hold some too.");
	} else if (code == EBUSY) {
		error__append(err, "another profiler holds the PMU for itself. Stop it, or use -e cpu-clock.");
	} else if (code == ESRCH) {
		error__append(err, "the target has exited.");
	} else if (code == ENODATA) {
		error__append(err,
		              "on this CPU it needs a helper before it in its group: -e '{mem-loads-aux,mem-loads}'.");
	} else if (code == EOVERFLOW) {
		error__append(err, "the stack depth is above the kernel.perf_event_max_stack sysctl.");
	} else if (code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP) {
		explain_unsupported(evsel, code, err);
	} else if (code == EINVAL) {
		explain_invalid(evsel, err);
	} else {
		error__append(err, "%s.", strerror(code));
	}
	return -1;
}

int explain_settled_refusal(const struct evsel *evsel, pid_t pid, int code, struct error *err)
{
	if (code != ENOENT || !evsel->cgroup)
		return explain_refusal(evsel, pid, code, err);
	error__format(err, code,
	              "the cgroup %s has no perf_event controller. With cgroup2 it comes with any other, as "
	              "after: echo +pids >/sys/fs/cgroup/cgroup.subtree_control",
	              evsel->cgroup);
	return -1;
}
