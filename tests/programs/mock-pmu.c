/*
 * Preloaded by tests/cli/bin/on_machine. It applies the rules of a machine's PMU drivers to perf_event_open(), and runs
 * each hardware event that they accept as task-clock. Where there are two kinds of core, CPU 0 is big and CPU 1 little.
 *
 * Counts are planted: see count_per_microsecond().
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As on_machine writes them to sysfs. */
enum {
	ARM_BIG = 9,
	LITTLE = 10,
	IBS_OP = 11
};

enum {
	L1D_LOADS = 0,
	L1D_LOAD_MISSES = 0x10000,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
	SLOTS = 0x0400,
	GROUP_LIMIT = 6, /* any number will do */
};

struct event {
	uint64_t id, config, read_format;
	uint32_t type, pmu; /* `pmu` is zero for a software event */
	int cpu, members;
	bool samples, has_aux;
};

static struct event events[4096];

static bool is(const char *prefix)
{
	return !strncmp(getenv("MOCK_MACHINE"), prefix, strlen(prefix));
}

static bool is_arm(void)
{
	return is("arm") || is("apple");
}

static bool has_two_kinds(void)
{
	return is_arm() || is("intel-hybrid");
}

static bool is_generic(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static uint32_t pmu_of_cpu(int cpu)
{
	return has_two_kinds() && cpu > 0 ? LITTLE : is_arm() ? ARM_BIG : PERF_TYPE_RAW;
}

/* kernel/events/core.c, perf_init_event(): without a PMU's type, an event goes to the first PMU that takes it. */
static uint32_t find_pmu(const struct perf_event_attr *attr, const struct event *event)
{
	if (is_generic(event))
		return attr->config >> PERF_PMU_TYPE_SHIFT ?: pmu_of_cpu(event->cpu);
	return attr->type == PERF_TYPE_RAW && is_arm() ? pmu_of_cpu(event->cpu) : attr->type;
}

static int arm_refusal(const struct perf_event_attr *attr, const struct event *event)
{
	/* kernel/events/core.c, perf_init_event(): arm_pmu lacks PERF_PMU_CAP_EXTENDED_HW_TYPE before Linux 6.6. */
	if (is("arm-before-6.6") && is_generic(event) && attr->config >> PERF_PMU_TYPE_SHIFT)
		return ENOENT;

	/* drivers/perf/arm_pmu.c, armpmu_event_init() */
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	if (!is("apple"))
		return 0;

	/* drivers/perf/apple_m1_cpu_pmu.c, m1_pmu_map_event(): two generic events and no cache map. */
	if (event->type == PERF_TYPE_HW_CACHE || (is_generic(event) && event->config > PERF_COUNT_HW_INSTRUCTIONS))
		return ENOENT;

	/* drivers/perf/apple_m1_cpu_pmu.c, m1_pmu_set_event_filter() */
	return attr->exclude_guest ? 0 : EOPNOTSUPP;
}

static int amd_refusal(const struct perf_event_attr *attr, const struct event *event)
{
	/* arch/x86/events/amd/core.c, amd_pmu_hw_config(): a precise event goes to IBS. */
	if (event->pmu != IBS_OP && !attr->precise_ip)
		return 0;

	/* arch/x86/events/amd/ibs.c, forward_event_to_ibs() and core_pmu_ibs_config() */
	if (event->pmu != IBS_OP && attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (is_generic(event) && (event->type != PERF_TYPE_HARDWARE || event->config != PERF_COUNT_HW_CPU_CYCLES))
		return ENOENT;

	/* arch/x86/events/amd/ibs.c, perf_ibs_init() */
	if (attr->exclude_host || attr->exclude_guest || attr->exclude_idle || attr->exclude_kernel ||
	    attr->exclude_user || attr->exclude_hv)
		return EINVAL;
	return event->samples ? 0 : EINVAL;
}

static int intel_refusal(const struct perf_event_attr *attr, const struct event *event, const struct event *leader)
{
	/* arch/x86/events/core.c, x86_pmu_hw_config() */
	if (attr->precise_ip && !event->samples)
		return EINVAL;

	/* arch/x86/events/intel/core.c, intel_pmu_init_grt(): its table, glp_hw_cache_event_ids, lacks this one. */
	if (event->pmu == LITTLE && event->type == PERF_TYPE_HW_CACHE && event->config == L1D_LOAD_MISSES)
		return ENOENT;
	if (is_generic(event))
		return 0;

	/* arch/x86/events/intel/core.c, intel_pmu_hw_config(): both rules. */
	if (!(event->config & 0xff) && event->config >= 0x8000 && event->config <= 0x8700 &&
	    (event->samples || !leader || leader->config != SLOTS || leader->samples))
		return EINVAL;
	if (event->config == MEM_LOADS && (attr->sample_type & PERF_SAMPLE_DATA_SRC) && !(leader && leader->has_aux))
		return ENODATA;
	return 0;
}

static int refusal(const struct perf_event_attr *attr, const struct event *event, const struct event *leader)
{
	if (event->pmu != pmu_of_cpu(0) && event->pmu != pmu_of_cpu(1) && !(is("amd") && event->pmu == IBS_OP))
		return ENOENT;

	/* arch/x86/events/core.c, x86_pmu_event_init(), and drivers/perf/arm_pmu.c, armpmu_event_init() */
	if (has_two_kinds() && event->cpu >= 0 && event->pmu != pmu_of_cpu(event->cpu))
		return ENOENT;

	const int code = is_arm()    ? arm_refusal(attr, event)
	                 : is("amd") ? amd_refusal(attr, event)
	                             : intel_refusal(attr, event, leader);

	/* validate_group() in the same two files: a group lies on one PMU, and fits its counters. */
	if (!code && leader && ((leader->pmu && leader->pmu != event->pmu) || leader->members + 1 == GROUP_LIMIT))
		return EINVAL;
	return code;
}

/* Big cores run at 3 GHz and 2 instructions a cycle, little ones at 1 GHz and 1. A tenth of all loads miss. */
static uint64_t count_per_microsecond(const struct event *event)
{
	const uint64_t cycles = event->pmu == LITTLE ? 1000 : 3000;
	const uint64_t own_cycles = is("apple") ? 0x02 : is_arm() ? 0x11 : is("amd") ? 0x76 : 0x3c;
	const uint64_t own_instructions = is("apple") ? 0x8c : is_arm() ? 0x08 : 0xc0;

	if (event->type == PERF_TYPE_HW_CACHE)
		return event->config == L1D_LOADS ? cycles / 2 : cycles / 20;
	if (event->config == (is_generic(event) ? PERF_COUNT_HW_CPU_CYCLES : own_cycles))
		return cycles;
	if (event->config == (is_generic(event) ? PERF_COUNT_HW_INSTRUCTIONS : own_instructions))
		return event->pmu == LITTLE ? cycles : 2 * cycles;
	return cycles / 10;
}

static struct event *event_of(long fd)
{
	uint64_t id;

	return fd >= 0 && fd < 4096 && events[fd].id && !ioctl(fd, PERF_EVENT_IOC_ID, &id) && id == events[fd].id
	               ? &events[fd]
	               : NULL;
}

static long open_event(typeof(syscall) *real, const struct perf_event_attr *attr, long pid, int cpu, int group,
                       long flags)
{
	struct event *leader = event_of(group);
	struct event event = { .config = attr->config,
		               .read_format = attr->read_format,
		               .type = attr->type,
		               .cpu = cpu,
		               .samples = attr->sample_period,
		               .has_aux = attr->config == MEM_LOADS_AUX };
	union {
		struct perf_event_attr attr;
		char bytes[512];
	} clock = { .bytes = "" };

	memcpy(&clock, attr, attr->size ?: PERF_ATTR_SIZE_VER0);
	if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	    attr->type != PERF_TYPE_BREAKPOINT) {
		event.pmu = find_pmu(attr, &event);
		event.config &= is_generic(&event) ? PERF_HW_EVENT_MASK : UINT64_MAX;
		clock.attr.type = PERF_TYPE_SOFTWARE;
		clock.attr.config = PERF_COUNT_SW_TASK_CLOCK;
		clock.attr.config1 = clock.attr.precise_ip = 0;
	}

	int code = event.pmu ? refusal(attr, &event, leader) : 0;

	/* drivers/perf/arm_pmu.c, armpmu_filter_match(): a task's event runs only on its PMU's cores. So on Intel. */
	if (cpu < 0)
		event.cpu = leader ? leader->cpu : event.pmu && has_two_kinds() ? event.pmu == LITTLE : -1;

	/* The real kernel checks permissions, which come before any driver. */
	const long fd = real(SYS_perf_event_open, &clock, pid, event.cpu, group, flags);

	if (fd >= 0 && (code || fd >= 4096))
		close(fd);
	if (fd < 0 && (!code || errno == EACCES))
		return -1;
	if (code || fd >= 4096) {
		errno = code ?: EMFILE;
		return -1;
	}
	ioctl(fd, PERF_EVENT_IOC_ID, &event.id);
	events[fd] = event;
	if (leader) {
		leader->members += !!event.pmu;
		leader->has_aux |= event.has_aux;
	}
	return fd;
}

long syscall(long number, ...)
{
	typeof(syscall) *real = dlsym(RTLD_NEXT, "syscall");
	long a[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open && a[0])
		return open_event(real, (void *)a[0], a[1], a[2], a[3], a[4]);
	return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	const ssize_t result = ((typeof(read) *)dlsym(RTLD_NEXT, "read"))(fd, buffer, size);
	const struct event *event = result > 0 ? event_of(fd) : NULL;
	uint64_t *words = buffer;

	if (event && event->pmu &&
	    event->read_format == (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))
		words[0] = words[2] * count_per_microsecond(event) / 1000;
	return result;
}
