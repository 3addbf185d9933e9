#include "util/perf-data/numa.h"
#include "util/perf-data/topology.h"

static void put_string_feature(const struct header *header, enum feature feature, const char *label, struct outbuf *out)
{
	struct cursor cursor = header__feature(header, feature);

	if (!cursor__left(&cursor))
		return;
	outbuf__printf(out, "# %s : ", label);
	outbuf__put_name_between(out, "", feature__take_string(&cursor), "\n");
}

static void put_file_facts(const struct header *header, struct outbuf *out)
{
	char date[64];
	struct tm local;

	if (header->modified && strftime(date, sizeof(date), "%a %b %e %T %Y", localtime_r(&header->modified, &local)))
		outbuf__printf(out, "# captured on    : %s\n", date);
	outbuf__printf(out, "# header version : %u\n", header->version);
	if (header->pipe)
		return;
	outbuf__printf(out, "# data offset    : %" PRIu64 "\n", header->data.offset);
	outbuf__printf(out, "# data size      : %" PRIu64 "\n", header->data.size);
	outbuf__printf(out, "# feat offset    : %" PRIu64 "\n", header->data.offset + header->data.size);
}

static void put_machine(const struct header *header, struct outbuf *out)
{
	struct cursor cpus = header__feature(header, FEATURE_CPU_COUNTS);
	struct cursor memory = header__feature(header, FEATURE_TOTAL_MEMORY);

	put_string_feature(header, FEATURE_HOSTNAME, "hostname", out);
	put_string_feature(header, FEATURE_OS_RELEASE, "os release", out);
	put_string_feature(header, FEATURE_VERSION, "perf version", out);
	put_string_feature(header, FEATURE_ARCH, "arch", out);
	if (cursor__left(&cpus)) {
		const u32 available = cursor__u32(&cpus);

		outbuf__printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", cursor__u32(&cpus), available);
	}
	put_string_feature(header, FEATURE_CPU_DESCRIPTION, "cpudesc", out);
	put_string_feature(header, FEATURE_CPU_ID, "cpuid", out);
	if (cursor__left(&memory))
		outbuf__printf(out, "# total memory : %" PRIu64 " kB\n", cursor__u64(&memory));
}

static void put_command_line(const struct header *header, struct outbuf *out)
{
	struct cursor cursor = header__feature(header, FEATURE_COMMAND_LINE);

	if (!cursor__left(&cursor))
		return;
	outbuf__puts(out, "# cmdline : ");
	for (u32 count = cursor__u32(&cursor); count && !cursor.failed; count--)
		outbuf__put_name_between(out, "", feature__take_string(&cursor), " ");
	outbuf__putc(out, '\n');
}

static void put_events(const struct evlist *evlist, struct outbuf *out)
{
	evlist_for_each(evsel, evlist) {
		outbuf__put_name_between(out, "# event : name = ", evsel->name, ", , ");
		vec_for_each(id, &evsel->ids)
			outbuf__printf(out, "%s%" PRIu64 "%s", id == evsel->ids.items ? "id = { " : "", *id,
			               id == vec_last(&evsel->ids) ? " }, " : ", ");
		attr__format(&evsel->attr, " = ", ", ", out);
		outbuf__putc(out, '\n');
	}
	evlist_for_each(evsel, evlist) {
		if (evsel->group_size > 1) {
			outbuf__puts(out, "# group: ");
			evsel__format_braced(evlist, evsel, out);
			outbuf__putc(out, '\n');
		}
	}
}

static void put_pmus(const struct header *header, struct outbuf *out)
{
	struct cursor pmus = header__feature(header, FEATURE_PMU_MAPPINGS);
	struct cursor hybrid = header__feature(header, FEATURE_HYBRID_TOPOLOGY);
	const u32 count = cursor__u32(&pmus);

	for (u32 i = 0; i < count && !pmus.failed; i++) {
		const u32 type = cursor__u32(&pmus);

		outbuf__put_name_between(out, i ? ", " : "# pmu mappings: ", feature__take_string(&pmus), "");
		outbuf__printf(out, " = %u%s", type, i + 1 == count || pmus.failed ? "\n" : "");
	}
	for (u32 left = cursor__u32(&hybrid); left && !hybrid.failed; left--) {
		outbuf__put_name_between(out, "# ", feature__take_string(&hybrid), " cpu list : ");
		outbuf__put_name_between(out, "", feature__take_string(&hybrid), "\n");
	}
}

static void put_times(const struct header *header, struct outbuf *out)
{
	if (!header->last_sample_time)
		return;
	outbuf__puts(out, "# time of first sample : ");
	outbuf__put_time(out, header->first_sample_time, 0, false);
	outbuf__puts(out, "\n# time of last sample : ");
	outbuf__put_time(out, header->last_sample_time, 0, false);
	outbuf__printf(out, "\n# sample duration : %10.3f ms\n",
	               (double)(header->last_sample_time - header->first_sample_time) / NSEC_PER_MSEC);
}

static void put_recorder_settings(const struct header *header, struct outbuf *out)
{
	struct cursor compression = header__feature(header, FEATURE_COMPRESSED);
	struct cursor clock = header__feature(header, FEATURE_CLOCK_DATA);
	struct cursor notes =
		header__feature(header, header->is_simpleperf ? FEATURE_SIMPLEPERF_META_INFO : FEATURE_RECORDER_NOTES);

	if (evlist__holds_memory(&header->evlist))
		outbuf__puts(out, "# contains process memory (stack copies or registers)\n");
	if (features__has(&header->features, FEATURE_BRANCH_STACK))
		outbuf__puts(out, "# contains samples with branch stack\n");
	if (features__has(&header->features, FEATURE_AUXTRACE))
		outbuf__puts(out, "# contains AUX area data (e.g. instruction trace)\n");
	if (cursor__take(&compression, 2 * sizeof(u32))) {
		const u32 level = cursor__u32(&compression);

		outbuf__printf(out, "# compressed : Zstd, level = %u, ratio = %u\n", level, cursor__u32(&compression));
	}
	if (cursor__take(&clock, sizeof(u32)))
		outbuf__printf(out, "# clockid: %u\n", cursor__u32(&clock));
	while (cursor__left(&notes)) {
		outbuf__put_name_between(out, "# ", cursor__string(&notes), " : ");
		outbuf__put_name_between(out, "", cursor__string(&notes), "\n");
	}
}

void header__describe(const struct header *header, bool details, struct outbuf *out)
{
	outbuf__puts(out, "# ========\n");
	put_file_facts(header, out);
	put_machine(header, out);
	put_command_line(header, out);
	put_events(&header->evlist, out);
	if (details) {
		header__format_cpus(header, out);
		header__format_nodes(header, out);
	}
	put_pmus(header, out);
	put_times(header, out);
	put_recorder_settings(header, out);
	if (header->unknown_features)
		outbuf__printf(out, "# unknown features : %u\n", header->unknown_features);
	outbuf__puts(out, "# ========\n#\n");
}
