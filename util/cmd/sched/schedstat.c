#include "util/cmd/sched/schedstat.h"

#include <ctype.h>
#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/perf-data/reader.h"
#include "util/sys/id-set.h"

/* A CPU's times and its count of turns have 64 bits, and all other counters 32. */
static bool is_wide(int domain, size_t counter)
{
	return domain == NO_DOMAIN && counter >= 6;
}

static int compare_lines(const void *left, const void *right)
{
	const struct schedstat_line *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->domain, b->domain);
}

struct schedstat_line *schedstat__find(const struct schedstat *stat, int cpu, int domain)
{
	return stat->lines.count ? bsearch(&(struct schedstat_line){ .cpu = cpu, .domain = domain }, stat->lines.items,
	                                   stat->lines.count, sizeof(*stat->lines.items), compare_lines)
	                         : NULL;
}

/* "0-3,8" for "00000000,0000010f". */
static const char *list_of_mask(struct arena *texts, const char *mask)
{
	auto_outbuf struct outbuf list = { 0 };
	auto_vec int_vec cpus = { 0 };
	int cpu = 0;

	for (size_t at = strlen(mask); at--;) {
		const u64 digit = strtoull((const char[]){ mask[at], '\0' }, NULL, 16);

		for (int bit = 0; bit < 4 && isxdigit((u8)mask[at]); bit++, cpu++) {
			if (digit & BIT(bit))
				vec_push(&cpus, cpu);
		}
	}
	id_set__format(&cpus, &list);
	return arena__strdup(texts, outbuf__string(&list));
}

static bool add_line(struct schedstat *stat, const string_vec *words)
{
	const char *cpu = after_prefix(words->items[0], "cpu"), *domain = after_prefix(words->items[0], "domain");
	struct schedstat_line line = { .domain = NO_DOMAIN, .name = "" };
	const size_t first = cpu ? 1 : stat->version < 17 ? 2 : 3;

	if (cpu ? !parse_int(cpu, &line.cpu) : !domain || !stat->lines.count || !parse_int(domain, &line.domain))
		return false;
	if (words->count != first + schedstat__counters(stat, line.domain))
		return false;
	if (domain) {
		line.cpu = vec_last(&stat->lines)->cpu;
		line.name = first > 2 ? arena__strdup(&stat->texts, words->items[1]) : "";
		line.mask = arena__strdup(&stat->texts, words->items[first - 1]);
		line.cpus = list_of_mask(&stat->texts, line.mask);
	}
	for (size_t i = first; i < words->count; i++) {
		if (!parse_u64(words->items[i], &line.counters[i - first]))
			return false;
	}
	vec_push(&stat->lines, line);
	return true;
}

static int check_version(u64 version, const char *source, struct error *err)
{
	return version >= OLDEST_SCHEDSTAT && version <= NEWEST_SCHEDSTAT
	               ? 0
	               : error__set(err,
	                            "%s has version %" PRIu64 " of the scheduler's counters, and perf knows %d to %d. "
	                            "Use 'perf sched record'.",
	                            source, version, OLDEST_SCHEDSTAT, NEWEST_SCHEDSTAT);
}

int schedstat__read(struct schedstat *stat, struct error *err)
{
	static const char path[] = "/proc/schedstat";
	auto_free char *text = read_file(path, NULL);
	char *rest = text;
	u64 version = 0;

	if (!text)
		return error__advise(err, "It takes a kernel with CONFIG_SCHEDSTATS; 'perf sched record' does not.",
		                     "cannot read %s", path);
	parse_u64(after_prefix(next_line(&rest) ?: "", "version") ?: "", &version);
	if (check_version(version, path, err))
		return -1;
	stat->version = (u32)version;
	parse_u64(after_prefix(next_line(&rest) ?: "", "timestamp") ?: "", &stat->jiffies);
	for (const char *line; (line = next_line(&rest));) {
		auto_strings string_vec words = { 0 };

		split_list(&words, line, " ");
		if (words.count && !add_line(stat, &words))
			return error__set(err, "%s has a line that version %u does not: %.60s", path, stat->version,
			                  line);
	}
	vec_sort(&stat->lines, compare_lines);
	return 0;
}

void schedstat__free(struct schedstat *stat)
{
	vec_free(&stat->lines);
	arena__free(&stat->texts);
}

void schedstat__subtract(struct schedstat *stat, const struct schedstat *before)
{
	stat->jiffies -= before->jiffies;
	vec_keep_if(line, &stat->lines, schedstat__find(before, line->cpu, line->domain));
	vec_for_each(line, &stat->lines) {
		const u64 *earlier = schedstat__find(before, line->cpu, line->domain)->counters;

		for (size_t i = 0; i < MOST_DOMAIN_COUNTERS; i++)
			line->counters[i] =
				(line->counters[i] - earlier[i]) & (is_wide(line->domain, i) ? UINT64_MAX : UINT32_MAX);
	}
}

void schedstat__keep_cpus(struct schedstat *stat, const int_vec *cpus)
{
	vec_keep_if(line, &stat->lines, !cpus->count || id_set__contains(cpus, line->cpu));
}

/* Upstream's: the jiffies, the CPU, the version, the domain, and room for the counters of any version. */
void schedstat__put_records(const struct schedstat *stat, struct outbuf *out)
{
	vec_for_each(line, &stat->lines) {
		const bool is_cpu = line->domain == NO_DOMAIN;
		const size_t start = record__begin(out, is_cpu ? RECORD_SCHEDSTAT_CPU : RECORD_SCHEDSTAT_DOMAIN, 0);
		const u16 numbers[] = { (u16)stat->version, is_cpu ? 0 : (u16)line->domain };

		outbuf__put_u64(out, stat->jiffies);
		outbuf__put_u32(out, (u32)line->cpu);
		outbuf__put(out, numbers, sizeof(numbers));
		for (size_t i = 0; i < (is_cpu ? CPU_COUNTERS : MOST_DOMAIN_COUNTERS); i++) {
			if (is_wide(line->domain, i))
				outbuf__put_u64(out, line->counters[i]);
			else
				outbuf__put_u32(out, (u32)line->counters[i]);
		}
		outbuf__align(out, start);
		record__end(out, start);
	}
}

static u32 count_domains(const struct schedstat *stat, int cpu)
{
	u32 count = 0;

	while (schedstat__find(stat, cpu, (int)count))
		count++;
	return count;
}

void schedstat__describe_domains(const struct schedstat *stat, struct features *features)
{
	struct outbuf *out = features__set(features, FEATURE_CPU_DOMAINS);
	u32 most = 0;

	vec_for_each(line, &stat->lines)
		most = MAX(most, (u32)(line->domain + 1));
	outbuf__put_u32(out, stat->version);
	outbuf__put_u32(out, most);
	vec_for_each(line, &stat->lines) {
		outbuf__put_u32(out, (u32)(line->domain == NO_DOMAIN ? line->cpu : line->domain));
		if (line->domain == NO_DOMAIN) {
			outbuf__put_u32(out, count_domains(stat, line->cpu));
			continue;
		}
		if (stat->version >= 17)
			feature__put_string(out, line->name);
		feature__put_string(out, line->mask);
		feature__put_string(out, line->cpus);
	}
}

static void load_domains(struct schedstat *stat, struct cursor feature)
{
	const bool has_names = cursor__u32(&feature) >= 17;

	cursor__u32(&feature);
	while (cursor__left(&feature) && !feature.failed) {
		const int cpu = (int)cursor__u32(&feature);

		for (u32 left = cursor__u32(&feature); left && !feature.failed; left--) {
			struct schedstat_line *line = schedstat__find(stat, cpu, (int)cursor__u32(&feature));
			const char *name = has_names ? feature__take_string(&feature) : "";

			feature__take_string(&feature);

			const char *cpus = feature__take_string(&feature);

			if (line) {
				line->name = arena__strdup(&stat->texts, name);
				line->cpus = arena__strdup(&stat->texts, cpus);
			}
		}
	}
}

/* The second record of a line belongs to the second reading. */
static int take_record(struct schedstat *readings[2], struct hashmap *seen, const struct record *record, bool swap,
                       const char *path, struct error *err)
{
	struct cursor cursor = cursor__over(record + 1, record->size - sizeof(*record), swap);
	const u64 jiffies = cursor__u64(&cursor);
	struct schedstat_line line = { .cpu = (int)cursor__u32(&cursor), .name = "", .cpus = "" };
	const u16 version = cursor__u16(&cursor), domain = cursor__u16(&cursor);

	line.domain = record->type == RECORD_SCHEDSTAT_CPU ? NO_DOMAIN : domain;

	const u64 count = ++hashmap__slot(seen, (u32)line.cpu, (u32)line.domain)->number;
	struct schedstat *stat = readings[count > 1];

	if (check_version(version, path, err))
		return -1;
	stat->version = version;
	stat->jiffies = jiffies;
	for (size_t i = 0; i < schedstat__counters(stat, line.domain); i++)
		line.counters[i] = is_wide(line.domain, i) ? cursor__u64(&cursor) : cursor__u32(&cursor);
	vec_push(&stat->lines, line);
	return cursor.failed || count > 2 ? error__set(err, "%s has a damaged reading. Record it again.", path) : 0;
}

int schedstat__load(struct schedstat *stat, const char *path, bool force, struct error *err)
{
	struct reader *reader = reader__open(path, force, err);
	auto_struct(schedstat) before = { 0 };
	auto_hashmap struct hashmap seen = { 0 };
	struct stored_record stored;
	int status;

	if (!reader) {
		const struct error cause = *err;

		return error__set(err, "%s: %s%s", path, cause.text,
		                  cause.code == ENOENT ? ". Run 'perf sched stats record' first." : "");
	}
	while ((status = reader__next(reader, &stored, err)) > 0) {
		const u32 type = stored.record->type;

		if (stored.changes_header)
			reader__apply(reader, &stored);
		else if ((type == RECORD_SCHEDSTAT_CPU || type == RECORD_SCHEDSTAT_DOMAIN) &&
		         (status = take_record((struct schedstat *[]){ &before, stat }, &seen, stored.record,
		                               reader__header(reader)->swap, path, err)))
			break;
	}
	vec_sort(&before.lines, compare_lines);
	vec_sort(&stat->lines, compare_lines);
	schedstat__subtract(stat, &before);
	load_domains(stat, header__feature(reader__header(reader), FEATURE_CPU_DOMAINS));
	reader__close(reader);
	if (status || stat->lines.count)
		return status;
	return error__set(err,
	                  "%s lacks two readings of the scheduler's counters. Make it with 'perf sched stats record'.",
	                  path);
}
