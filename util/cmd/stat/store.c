#include "util/cmd/stat/store.h"

#include "util/cmd/stat/stored.h"
#include "util/record/describe.h"

#define CPU_MAP_LIST 0
#define MAX_THREADS ((RECORD_MAX_SIZE - 2 * sizeof(u64)) / (sizeof(u64) + COMM_SIZE))

/* A STAT record names its CPU and its thread, so one id for each event is enough. */
static u64 id_of(const struct evsel *evsel)
{
	return evsel->index + 1;
}

static void put_u16(struct outbuf *out, u16 value)
{
	outbuf__put(out, &value, sizeof(value));
}

/* No CPUs stand for any. */
static void end_with_cpus(const int_vec *cpus, size_t start, struct outbuf *out)
{
	put_u16(out, CPU_MAP_LIST);
	put_u16(out, (u16)MAX(cpus->count, 1));
	vec_for_each(cpu, cpus)
		put_u16(out, (u16)*cpu);
	if (!cpus->count)
		put_u16(out, UINT16_MAX);
	outbuf__align(out, start);
	record__end(out, start);
}

static size_t begin_update(const struct evsel *evsel, u64 kind, struct outbuf *out)
{
	const size_t start = record__begin(out, RECORD_EVENT_UPDATE, 0);

	outbuf__put_u64(out, kind);
	outbuf__put_u64(out, id_of(evsel));
	return start;
}

static void put_event_details(const struct evsel *evsel, struct outbuf *out)
{
	const struct evsel_counting *counting = &evsel->counting;

	if (counting->unit) {
		const size_t start = begin_update(evsel, EVENT_UPDATE_UNIT, out);

		record__put_string(out, start, counting->unit);
		record__end(out, start);
	}
	if (counting->scale) {
		const size_t start = begin_update(evsel, EVENT_UPDATE_SCALE, out);

		outbuf__put(out, &counting->scale, sizeof(counting->scale));
		record__end(out, start);
	}
	if (evsel->cgroup) {
		const size_t start = begin_update(evsel, EVENT_UPDATE_CGROUP, out);

		record__put_string(out, start, evsel->cgroup);
		record__end(out, start);
	}
	if (counting->uncore)
		end_with_cpus(&evsel->cpus, begin_update(evsel, EVENT_UPDATE_CPUS, out), out);
}

static void put_metric(const struct planned_metric *metric, const struct evlist *evlist, struct outbuf *out)
{
	const size_t start = begin_update(evlist__at(evlist, metric->event), EVENT_UPDATE_METRIC, out);

	outbuf__put_u64(out, metric->steps.count);
	outbuf__put(out, metric->steps.items, metric->steps.count * sizeof(*metric->steps.items));
	outbuf__put_string(out, metric->label);
	record__put_string(out, start, metric->core);
	record__end(out, start);
}

static void put_threads(const struct counts *counts, struct outbuf *out)
{
	const size_t start = record__begin(out, RECORD_THREAD_MAP, 0);

	outbuf__put_u64(out, counts->threads.count);
	vec_for_each(thread, &counts->threads) {
		outbuf__put_u64(out, (u64)(s64)thread->tid);
		outbuf__put(out, thread->comm, COMM_SIZE);
	}
	record__end(out, start);
}

/* Upstream's versions agree on the numbers of the aggregations only up to PER_DIE. */
static void put_settings(const struct stat_options *options, enum aggregation own, const struct cpu_domains *domains,
                         struct outbuf *out)
{
	const u64 pairs[][2] = {
		{ SETTING_AGGREGATION, own <= PER_DIE ? own : OVERALL },
		{ SETTING_INTERVAL_MS, (u64)options->interval_ms },
		{ SETTING_SCALE, tristate__or(options->view.scale, true) },
	};
	const size_t start = record__begin(out, RECORD_STAT_CONFIG, 0);

	outbuf__put_u64(out, ARRAY_SIZE(pairs));
	outbuf__put(out, pairs, sizeof(pairs));
	outbuf__put(out, AGGREGATION_NOTE_MAGIC, sizeof(u64));
	outbuf__put_u64(out, own);
	if (domains->ids.count) {
		outbuf__put_u32(out, (u32)domains->cache_level);
		outbuf__put_u32(out, (u32)domains->ids.count);
		outbuf__put(out, domains->ids.items, domains->ids.count * sizeof(int));
		outbuf__align(out, start);
	}
	record__end(out, start);
}

static int write_header(struct store *store, const string_vec *command_line, struct evlist *evlist, struct error *err)
{
	auto_free struct header *header = xcalloc(1, sizeof(*header));

	evlist_for_each(evsel, evlist)
		evlist__add_id(evlist, evsel, id_of(evsel));
	header->evlist = *evlist;
	features__describe_cpus(&header->features);
	features__set(&header->features, FEATURE_STAT);
	if (!describe_recording(header, command_line, err)) {
		features__clear(&header->features, FEATURE_BUILD_ID);
		store->writer = writer__new(store->output.fd, &(struct writer_options){ .pipe = store->output.pipe },
		                            evlist, &header->features, err);
	}
	header->evlist = (struct evlist){ 0 };
	header__free(header);
	return store->writer ? 0 : -1;
}

int store__open(struct store *store, const struct stat_options *options, const struct stat_view *view,
                enum aggregation aggregation, struct evlist *evlist, const struct counts *counts, struct error *err)
{
	if (counts->threads.count > MAX_THREADS)
		return error__set(
			err, "a recording holds the counts of %zu threads at most, and the target has %zu. Use -a.",
			MAX_THREADS, counts->threads.count);
	if (output__create(&store->output, options->recording, err) ||
	    write_header(store, options->command_line, evlist, err))
		return -1;

	struct outbuf *out = writer__records(store->writer);

	evlist_for_each(evsel, evlist)
		put_event_details(evsel, out);
	vec_for_each(metric, &view->figures.plan.metrics)
		put_metric(metric, evlist, out);
	put_threads(counts, out);
	end_with_cpus(&counts->cpus, record__begin(out, RECORD_CPU_MAP, 0), out);
	put_settings(options, aggregation, &view->domains, out);
	return writer__flush(store->writer, false, err);
}

void store__close(struct store *store)
{
	writer__delete(store->writer);
	output__close(&store->output);
}

int store__add_round(struct store *store, const struct counts *counts, bool ends_run, u64 time_ns, struct error *err)
{
	struct outbuf *out = writer__records(store->writer);
	const struct stat_round_record round = {
		.header = { RECORD_STAT_ROUND, 0, sizeof(round) },
		.ends = ends_run ? ROUND_ENDS_RUN : ROUND_ENDS_INTERVAL,
		.time_ns = time_ns,
	};

	vec_for_each(counter, &counts->counters) {
		vec_for_each(slot, &counter->slots) {
			const size_t extra = slot->now.elsewhere_ns ? sizeof(u64) : 0;
			const struct stat_record record = {
				.header = { RECORD_STAT, 0, (u16)(sizeof(record) + extra) },
				.id = id_of(counter->evsel),
				.cpu = slot->cpu,
				.thread = slot->thread,
				.value = slot->now.value,
				.enabled_ns = slot->now.enabled_ns,
				.running_ns = slot->now.running_ns,
			};

			outbuf__put(out, &record, slot->muted ? 0 : sizeof(record));
			outbuf__put(out, &slot->now.elsewhere_ns, slot->muted ? 0 : extra);
		}
	}
	outbuf__put(out, &round, sizeof(round));
	return writer__flush(store->writer, false, err);
}

int store__finish(struct store *store, struct error *err)
{
	return writer__finish(store->writer, &(struct features){ 0 }, err);
}
