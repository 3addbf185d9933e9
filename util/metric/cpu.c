#include "util/metric/cpu.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <strings.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/perf-data/topology.h"
#include "util/sys/id-set.h"
#include "util/sys/sysfs.h"

#define MIDR_REVISION 0xf0000f
#define MAX_PATTERN 128

#ifdef __cpuid
static char *identify_x86(void)
{
	u32 vendor[3], version, unused[3];

	__cpuid(0, version, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, version, unused[0], unused[1], unused[2]);

	const u32 family = version >> 8 & 0xf;

	return xasprintf("%.12s-%u-%X-%X", (const char *)vendor, family + (family == 0xf ? version >> 20 & 0xff : 0),
	                 (version >> 12 & 0xf0) | (version >> 4 & 0xf), version & 0xf);
}

/* Of several tries, the one that was interrupted least. */
static void read_both_clocks(u64 *ticks, u64 *ns)
{
	for (u64 i = 0, shortest = UINT64_MAX; i < 8; i++) {
		const u64 before = __builtin_ia32_rdtsc(), now = clock_ns(CLOCK_MONOTONIC_RAW);
		const u64 length = __builtin_ia32_rdtsc() - before;

		if (length <= shortest) {
			shortest = length;
			*ticks = before + length / 2;
			*ns = now;
		}
	}
}

/* CPUID tells it on few processors, and in few virtual machines. */
static double measure_tsc(void)
{
	u64 ticks[2] = { 0 }, ns[2] = { 0 };

	read_both_clocks(&ticks[0], &ns[0]);
	usleep(2000);
	read_both_clocks(&ticks[1], &ns[1]);
	return round((double)(ticks[1] - ticks[0]) * 1e4 / (double)(ns[1] - ns[0])) * 1e5;
}
#else
static char *identify_x86(void)
{
	return xstrdup("");
}

static double measure_tsc(void)
{
	return NAN;
}
#endif

char *cpu__identify(const struct pmu *core)
{
	const char *given = getenv("PERF_CPUID");

	if (given && *given)
		return xstrdup(given);
	return read_linef("%s/devices/system/cpu/cpu%d/regs/identification/midr_el1", sysfs_root(),
	                  core && core->cpus.count ? core->cpus.items[0] : 0)
	               ?: identify_x86();
}

/* What the maps use. Anything more could make regcomp() take very long. */
static bool is_simple(const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		if (!isalnum((u8)*at) && !strchr("-[]()|:", *at) && !(*at == '+' && at > pattern && at[-1] == ']'))
			return false;
	}
	return strlen(pattern) <= MAX_PATTERN;
}

bool cpu__matches(const char *id, const char *pattern)
{
	u64 own, wanted;
	regex_t regex;

	if (parse_u64(pattern, &wanted))
		return parse_u64(id, &own) && !((own ^ wanted) & ~(u64)MIDR_REVISION) && own >= wanted;

	auto_free char *whole = xasprintf("^(%s)(-[0-9A-F]+)?$", pattern);

	if (!is_simple(pattern) || regcomp(&regex, whole, REG_EXTENDED | REG_NOSUB))
		return false;

	const bool matches = !regexec(&regex, id, 0, NULL, 0);

	regfree(&regex);
	return matches;
}

enum extent {
	SOCKETS,
	DIES,
	CORES,
	CPUS
};

static u64 place_key(const cpu_places *places, int cpu, enum extent extent)
{
	const struct cpu_place place = topology__place(places, cpu);

	if (extent == CPUS)
		return (u64)cpu;
	return (u64)place.socket << 42 | (u64)(extent >= DIES ? place.die : 0) << 21 |
	       (extent >= CORES ? place.core : 0);
}

/* With `cpus`, it counts the online CPUs that are not among them, and yet share such a place with one that is. */
static size_t count_places(enum extent extent, const int_vec *cpus)
{
	auto_vec cpu_places places = { 0 };
	auto_vec int_vec online = { 0 };
	auto_hashmap struct hashmap seen = { 0 };
	size_t others = 0;
	struct error ignored;

	topology__read(&places);
	online_cpus(&online, &ignored);
	vec_for_each(cpu, cpus ?: &online)
		hashmap__slot(&seen, place_key(&places, *cpu, extent), 0)->number = 1;
	if (!cpus)
		return seen.count;
	vec_for_each(cpu, &online)
		others += !id_set__contains(cpus, *cpu) &&
		          hashmap__get(&seen, place_key(&places, *cpu, extent), 0).number;
	return others;
}

static u64 read_number(const char *folder, const char *file)
{
	auto_free char *text = read_linef("%s/%s", folder, file);
	u64 number;

	return text && parse_u64(text, &number) ? number : 0;
}

double cpu__constant(const char *name, const struct pmu *core, const int_vec *cpus)
{
	static const char *const counts[] = { "num_packages", "num_dies", "num_cores", "num_cpus_online" };
	const bool has_smt = read_number(sysfs_root(), "devices/system/cpu/smt/active");

	for (enum extent extent = SOCKETS; extent <= CPUS; extent++) {
		if (!strcasecmp(name, counts[extent]))
			return (double)count_places(extent, NULL);
	}
	if (!strcasecmp(name, "num_cpus"))
		return (double)sysconf(_SC_NPROCESSORS_CONF);
	if (!strcasecmp(name, "smt_on"))
		return has_smt;
	if (!strcasecmp(name, "core_wide"))
		return !has_smt || (cpus && !count_places(CORES, cpus));
	if (!strcasecmp(name, "target_cpu"))
		return cpus != NULL;
	if (!strcasecmp(name, "slots") && core)
		return (double)read_number(core->directory, "caps/slots") ?: NAN;
	if (!strcasecmp(name, "system_tsc_freq"))
		return measure_tsc();

	auto_free char *table = xasprintf("%s/firmware/acpi/tables/NFIT", sysfs_root());

	return !strcasecmp(name, "has_pmem") ? (double)!access(table, F_OK) : NAN;
}
