/* The clocks behind duration_time, user_time and system_time. */
#include <stdio.h>
#include <sys/resource.h>

#include "util/base/file.h"
#include "util/cmd/stat/counts.h"

/* In /proc/PID/stat, between the name and utime. */
#define FIELDS_BEFORE_TIMES 11

static u64 timeval_ns(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

struct cpu_times children_cpu_times(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct cpu_times){ timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime) };
}

static u64 take_ticks(char **text)
{
	return strtoull(*text, text, 10) * (NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK));
}

static bool task_times(pid_t tid, bool whole_process, struct cpu_times *times)
{
	auto_free char *text = whole_process ? read_filef(NULL, "/proc/%d/stat", tid)
	                                     : read_filef(NULL, "/proc/%d/task/%d/stat", tid, tid);
	char *at = text ? strrchr(text, ')') : NULL;

	for (int i = 0; at && i <= FIELDS_BEFORE_TIMES; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	times->user_ns = take_ticks(&at);
	times->system_ns = take_ticks(&at);
	if (whole_process) {
		times->user_ns += take_ticks(&at);
		times->system_ns += take_ticks(&at);
	}
	return true;
}

static bool times_of_cpu(char *proc_stat, int cpu, struct cpu_times *times)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IO_WAIT,
		IRQ,
		SOFT_IRQ,
		FIELDS
	};
	char label[32];
	const int length = snprintf(label, sizeof(label), "\ncpu%d ", cpu);
	char *at = proc_stat ? strstr(proc_stat, label) : NULL;
	u64 ns[FIELDS];

	if (!at)
		return false;
	at += length;
	for (int i = 0; i < FIELDS; i++)
		ns[i] = take_ticks(&at);
	*times = (struct cpu_times){ ns[USER] + ns[NICE], ns[SYSTEM] + ns[IRQ] + ns[SOFT_IRQ] };
	return true;
}

static void advance_slot(struct slot *slot, u64 clock_ns, u64 counted_ns)
{
	/* /proc rounds to ticks, so it can be ahead of the exact figure that comes at the end. */
	clock_ns = MAX(clock_ns, slot->mark_ns);
	slot->now.value += counted_ns ? clock_ns - slot->mark_ns : 0;
	slot->now.running_ns = slot->now.enabled_ns += counted_ns;
	slot->mark_ns = clock_ns;
}

void tool_clocks__update(const struct tool_clocks *clocks, const struct counts *counts, struct counter *counter)
{
	const enum tool_event tool = counter->evsel->counting.tool;
	auto_free char *proc_stat =
		tool != TOOL_DURATION_TIME && counts->cpus.count ? read_file("/proc/stat", NULL) : NULL;

	vec_for_each(slot, &counter->slots) {
		struct cpu_times times = clocks->ended_command ? *clocks->ended_command : (struct cpu_times){ 0 };

		if (tool == TOOL_DURATION_TIME)
			advance_slot(slot, clocks->now_ns, clocks->counted_ns);
		else if (slot->cpu >= 0 ? times_of_cpu(proc_stat, slot->cpu, &times)
		                        : clocks->ended_command || task_times(counts->threads.items[slot->thread].tid,
		                                                              clocks->whole_processes, &times))
			advance_slot(slot, tool == TOOL_USER_TIME ? times.user_ns : times.system_ns,
			             clocks->counted_ns);
	}
}
