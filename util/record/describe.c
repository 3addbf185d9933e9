#include "util/record/describe.h"

#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/perf-data/numa.h"
#include "util/perf-data/topology.h"
#include "util/pmu/pmu.h"
#include "util/record/binaries.h"
#include "util/tracepoint/tracefs.h"

static void set_string(struct header *header, enum feature feature, const char *text)
{
	feature__put_string(features__set(&header->features, feature), text);
	header__decode_feature(header, feature);
}

/* The value of the first line "key : value", or NULL. */
static const char *cpuinfo_value(const string_vec *lines, const char *key)
{
	vec_for_each(line, lines) {
		const char *rest = starts_with(*line, key) ? *line + strlen(key) : "";

		rest += strspn(rest, " \t");
		if (starts_with(rest, ": "))
			return rest + 2;
	}
	return NULL;
}

/* Without this, upstream takes the recording to be from the kind of processor that reads it. */
static char *identify_cpu(const string_vec *cpuinfo)
{
	const char *vendor = cpuinfo_value(cpuinfo, "vendor_id"), *family = cpuinfo_value(cpuinfo, "cpu family");
	const char *model = cpuinfo_value(cpuinfo, "model"), *stepping = cpuinfo_value(cpuinfo, "stepping");

	if (vendor && family && model && stepping)
		return xasprintf("%s,%s,%s,%s", vendor, family, model, strcmp(stepping, "unknown") ? stepping : "0");
	return read_linef("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
}

/* Only the first processor's lines are read: on a large machine the whole file is slow to make. */
static void describe_cpu(struct header *header)
{
	auto_close const int fd = open_regular("/proc/cpuinfo");
	char text[1024] = "";
	auto_strings string_vec lines = { 0 };

	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0)
		split_list(&lines, text, "\n");

	const char *name = cpuinfo_value(&lines, "model name");
	auto_free char *id = identify_cpu(&lines);

	if (name)
		set_string(header, FEATURE_CPU_DESCRIPTION, name);
	if (id)
		set_string(header, FEATURE_CPU_ID, id);
}

static void describe_machine(struct header *header)
{
	struct outbuf *cpus = features__set(&header->features, FEATURE_CPU_COUNTS);
	struct utsname system;

	if (!uname(&system)) {
		set_string(header, FEATURE_HOSTNAME, system.nodename);
		set_string(header, FEATURE_OS_RELEASE, system.release);
		set_string(header, FEATURE_ARCH, system.machine);
	}
	set_string(header, FEATURE_VERSION, PERF_VERSION);
	describe_cpu(header);
	outbuf__put_u32(cpus, (u32)sysconf(_SC_NPROCESSORS_CONF));
	outbuf__put_u32(cpus, (u32)sysconf(_SC_NPROCESSORS_ONLN));
	outbuf__put_u64(features__set(&header->features, FEATURE_TOTAL_MEMORY),
	                (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE) / KIB);
}

static void describe_pmus(struct features *features)
{
	struct outbuf *out = features__set(features, FEATURE_PMU_MAPPINGS);
	pmu_list pmus = { 0 };

	pmus__scan(&pmus);
	outbuf__put_u32(out, (u32)pmus.count);
	vec_for_each(pmu, &pmus) {
		outbuf__put_u32(out, pmu->type);
		feature__put_string(out, pmu->name);
	}
	if (!pmus.count)
		features__clear(features, FEATURE_PMU_MAPPINGS);
	pmus__free(&pmus);
}

/* One reading of the samples' clock beside the time of day, so that readers can convert. */
static void describe_clock(struct features *features, clockid_t clock)
{
	const u32 version = 1;
	struct timespec resolution, wall, own;

	if (clock_getres(clock, &resolution) || clock_gettime(CLOCK_REALTIME, &wall) || clock_gettime(clock, &own))
		return;
	outbuf__put_u64(features__set(features, FEATURE_CLOCK_RESOLUTION), timespec_ns(resolution));

	struct outbuf *out = features__set(features, FEATURE_CLOCK_DATA);

	outbuf__put_u32(out, version);
	outbuf__put_u32(out, (u32)clock);
	outbuf__put_u64(out, timespec_ns(wall));
	outbuf__put_u64(out, timespec_ns(own));
}

int describe_recording(struct header *header, const string_vec *command_line, struct error *err)
{
	static const char notes[] = "format\0"
				    "1";
	struct features *features = &header->features;
	struct outbuf *words = features__set(features, FEATURE_COMMAND_LINE);
	bool has_tracepoints = false;

	outbuf__put_u32(words, (u32)command_line->count);
	vec_for_each(word, command_line)
		feature__put_string(words, *word);
	outbuf__put(features__set(features, FEATURE_RECORDER_NOTES), notes, sizeof(notes));
	describe_machine(header);
	describe_pmus(features);
	features__describe_nodes(features);
	if (evlist__sample_types(&header->evlist) & PERF_SAMPLE_PHYS_ADDR)
		features__describe_memory(features);
	describe_system_binaries(features);
	header__decode_feature(header, FEATURE_BUILD_ID);
	evlist_for_each(evsel, &header->evlist) {
		has_tracepoints |= evsel->attr.type == PERF_TYPE_TRACEPOINT;
		if (evsel->attr.branch_sample_type && !(evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			features__set(features, FEATURE_BRANCH_STACK);
		if (evsel->attr.use_clockid)
			describe_clock(features, evsel->attr.clockid);
	}

	/* It is of no use unless samples name their CPU, and on a large machine it slows the start. */
	if (has_tracepoints || (evlist__sample_types(&header->evlist) & PERF_SAMPLE_CPU))
		features__describe_cpus(features);
	return has_tracepoints ? tracefs__describe(&header->evlist, features__set(features, FEATURE_TRACING_DATA), err)
	                       : 0;
}
