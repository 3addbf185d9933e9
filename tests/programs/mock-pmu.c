/*
 * Preloaded by tests/cli/bin/on_machine. It applies the rules of a machine's PMU drivers to perf_event_open(), and runs
 * each hardware event that they accept as task-clock. Where there are two kinds of core, CPU 0 is big and CPU 1 little.
 *
 * Counts are planted: see count_per_microsecond(), and planted_count() for exact ones.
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
	IBS_OP = 11,
	FIRST_OUTSIDE_CORE = 20, /* msr and the uncore */
};

enum {
	L1D_LOADS = 0,
	L1D_LOAD_MISSES = 0x10000,
	IBS_SW_FILTER = 1,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
	SLOTS = 0x0400,
	COUNTERS = 6, /* any number will do */
	MAX_GROUP = 32,
};

struct event {
	uint64_t id, config, read_format;
	uint32_t type, pmu;       /* `pmu` is zero for a software event */
	int cpu, counters;        /* that its group takes */
	int size, fds[MAX_GROUP]; /* of its group */
	uint64_t reads;
	uint32_t metrics; /* a bit for each field of PERF_METRICS in its group */
	bool samples, has_aux, is_starved;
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
	return (is_arm() && !is("arm-server")) || is("intel-hybrid");
}

static bool is_generic(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static bool is_topdown_metric(const struct event *event)
{
	return !is_arm() && !is("amd") && !is_generic(event) && !(event->config & 0xff) && event->config >= 0x8000 &&
	       event->config <= 0x8700;
}

/* arch/x86/events/intel/core.c, intel_glc_event_constraints: slots and the metrics have registers of their own. */
static bool takes_counter(const struct event *event)
{
	return event->pmu && !is_topdown_metric(event) && (is_arm() || is("amd") || event->config != SLOTS);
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
	if (attr->exclude_host || attr->exclude_guest || attr->exclude_idle ||
	    ((attr->exclude_kernel || attr->exclude_user || attr->exclude_hv) && !(attr->config2 & IBS_SW_FILTER)) ||
	    (event->pmu == IBS_OP && attr->config1 && (attr->config1 < 128 || attr->config1 > 2048)))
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
	if (is_topdown_metric(event) && (event->samples || !leader || leader->config != SLOTS || leader->samples))
		return EINVAL;
	if (event->config == MEM_LOADS && (attr->sample_type & PERF_SAMPLE_DATA_SRC) && !(leader && leader->has_aux))
		return ENODATA;

	/* arch/x86/events/core.c, validate_group(): two events cannot have one register. */
	if (leader &&
	    (event->config == SLOTS ? leader->config == SLOTS
	                            : is_topdown_metric(event) && leader->metrics >> (event->config >> 8 & 7) & 1))
		return EINVAL;
	return 0;
}

static int refusal(const struct perf_event_attr *attr, const struct event *event, const struct event *leader)
{
	if (event->pmu >= FIRST_OUTSIDE_CORE)
		return leader && leader->pmu && leader->pmu != event->pmu ? EINVAL : 0;
	if (event->pmu != pmu_of_cpu(0) && event->pmu != pmu_of_cpu(1) && !(is("amd") && event->pmu == IBS_OP))
		return ENOENT;

	/* arch/x86/events/core.c, x86_pmu_event_init(), and drivers/perf/arm_pmu.c, armpmu_event_init() */
	if (has_two_kinds() && event->cpu >= 0 && event->pmu != pmu_of_cpu(event->cpu))
		return ENOENT;

	const int code = is_arm()    ? arm_refusal(attr, event)
	                 : is("amd") ? amd_refusal(attr, event)
	                             : intel_refusal(attr, event, leader);

	/* validate_group() in the same two files: a group lies on one PMU, and fits its counters. */
	if (!code && leader &&
	    ((leader->pmu && leader->pmu != event->pmu) || leader->counters + takes_counter(event) > COUNTERS))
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

/*
 * With MOCK_COUNTS, each read finds that exactly one more second has passed, and nothing but perf itself is watched.
 * The variable lists counts for a second as CONFIG[@CPU]=COUNT[%SHARE], where the first match wins, a config is in hex,
 * and SHARE is the percentage of the time that the event has a counter. Any other count follows from the config.
 */
static uint64_t planted_count(const struct event *event, unsigned *share)
{
	uint64_t config = event->config;

	if (event->type == PERF_TYPE_HARDWARE && config <= PERF_COUNT_HW_INSTRUCTIONS)
		config = config ? (is_arm() ? 0x08 : 0xc0) : is_arm() ? 0x11 : is("amd") ? 0x76 : 0x3c;
	else if (is_generic(event) || !event->pmu)
		config |= (uint64_t)(0xf0 + event->type) << 32;
	*share = 100;
	for (char *at = getenv("MOCK_COUNTS"); *at;) {
		const uint64_t listed = strtoull(at, &at, 16);
		const long cpu = *at == '@' ? strtol(at + 1, &at, 10) : event->cpu;
		const uint64_t count = (uint64_t)strtod(at + 1, &at);
		const unsigned percent = *at == '%' ? (unsigned)strtol(at + 1, &at, 10) : 100;

		if (listed == config && cpu == event->cpu) {
			*share = percent;
			return count;
		}
		at += strspn(at, " \t\n");
	}
	return 1000000 + (config * 0x9e3779b97f4a7c15 >> 42);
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

	if (getenv("MOCK_COUNTS")) {
		pid = 0;
		flags &= ~PERF_FLAG_PID_CGROUP;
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
	leader = leader ?: &events[fd];
	leader->counters += takes_counter(&event);
	leader->has_aux |= event.has_aux;
	leader->metrics |= is_topdown_metric(&event) << (event.config >> 8 & 7);
	if (leader->size < MAX_GROUP)
		leader->fds[leader->size++] = fd;

	/* arch/x86/events/core.c, validate_group() tries an empty PMU, but the watchdog's pinned event keeps a counter.
	 */
	for (int i = 0; getenv("MOCK_WATCHDOG") && leader->counters == COUNTERS && i < leader->size; i++)
		events[leader->fds[i]].is_starved = true;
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

static void plant_reading(struct event *event, uint64_t *words)
{
	const bool is_group = event->read_format & PERF_FORMAT_GROUP;
	const int stride = 1 + !!(event->read_format & PERF_FORMAT_ID) + !!(event->read_format & PERF_FORMAT_LOST);
	const uint64_t seconds = ++event->reads;

	for (int i = is_group ? event->size - 1 : 0; i >= 0; i--) {
		unsigned share;
		const uint64_t count = planted_count(is_group ? &events[event->fds[i]] : event, &share);

		share = event->is_starved ? 0 : share;
		words[is_group ? 3 + i * stride : 0] = seconds * count * share / 100;
		words[1] = seconds * 1000000000;
		words[2] = words[1] * share / 100;
	}
}

ssize_t read(int fd, void *buffer, size_t size)
{
	const ssize_t result = ((typeof(read) *)dlsym(RTLD_NEXT, "read"))(fd, buffer, size);
	struct event *event = result > 0 ? event_of(fd) : NULL;
	uint64_t *words = buffer;

	if (event && getenv("MOCK_COUNTS") && (event->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED))
		plant_reading(event, words);
	else if (event && event->pmu &&
	         event->read_format == (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))
		words[0] = words[2] * count_per_microsecond(event) / 1000;
	return result;
}
