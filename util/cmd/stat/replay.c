#include "util/cmd/stat/replay.h"

#include <math.h>

#include "util/cmd/stat/stored.h"
#include "util/sys/id-set.h"

struct replay {
	struct session *session;
	struct view_options options;
	struct stat_view view;
	struct counts counts;
	struct hashmap slot_numbers; /* by event, CPU and thread; from 1 */
	enum aggregation recorded_aggregation;
	bool has_begun, has_intervals;
	u64 time_ns;
};

static struct cursor body_of(const struct record *record, size_t skipped, bool swap)
{
	struct cursor body = cursor__over(record + 1, record->size - sizeof(*record), swap);

	cursor__take(&body, skipped);
	return body;
}

static struct formula_step take_step(struct cursor *body)
{
	struct formula_step step = { .op = cursor__u32(body) };

	step.a = cursor__u32(body);
	if (step.op == OP_NUMBER) {
		const u64 bits = cursor__u64(body);

		memcpy(&step.number, &bits, sizeof(bits));
	} else {
		step.b = cursor__u32(body);
		step.c = cursor__u32(body);
	}
	return step;
}

static void take_metric(struct replay *replay, const struct evsel *evsel, struct cursor *body)
{
	auto_struct(planned_metric) metric = { .event = evsel->index };
	struct error err;

	for (u64 count = cursor__u64(body); count && !body->failed; count--)
		vec_push(&metric.steps, take_step(body));
	metric.label = xstrdup(cursor__string(body));
	metric.core = xstrdup(cursor__string(body));
	if (!body->failed && formula__is_valid(&metric.steps, replay->counts.counters.count)) {
		metric_plan__add(&replay->view.figures.plan, &metric, &replay->session->header->evlist, 0);
		return;
	}
	error__format(&err, 0, "%s is damaged: the formula of one of its metrics is not valid.", replay->session->name);
	session__stop(replay->session, &err);
}

/* The reader has brought the first words of these records into our byte order, and not the rest. */
static void take_event_update(struct replay *replay, const struct record *record)
{
	const struct header *header = replay->session->header;
	struct cursor start = body_of(record, 0, false), rest = body_of(record, 2 * sizeof(u64), header->swap);
	const u64 kind = cursor__u64(&start);
	struct evsel *evsel = evlist__by_id(&header->evlist, cursor__u64(&start));

	if (evsel && kind == EVENT_UPDATE_UNIT) {
		free(evsel->counting.unit);
		evsel->counting.unit = xstrdup(cursor__string(&rest));
	} else if (evsel && kind == EVENT_UPDATE_SCALE) {
		const u64 bits = cursor__u64(&rest);
		double scale;

		memcpy(&scale, &bits, sizeof(scale));
		evsel->counting.scale = isfinite(scale) ? scale : 0;
	} else if (evsel && kind == EVENT_UPDATE_CGROUP) {
		free(evsel->cgroup);
		evsel->cgroup = xstrdup(cursor__string(&rest));
	} else if (evsel && kind == EVENT_UPDATE_METRIC) {
		take_metric(replay, evsel, &rest);
	}
}

static void take_threads(struct counts *counts, const struct record *record, bool swap)
{
	struct cursor entries = body_of(record, sizeof(u64), swap);

	counts->threads.count = 0;
	while (cursor__left(&entries) >= sizeof(u64) + COMM_SIZE) {
		struct counted_thread thread = { .tid = (pid_t)cursor__u64(&entries) };

		memcpy(thread.comm, cursor__take(&entries, COMM_SIZE), COMM_SIZE - 1);
		vec_push(&counts->threads, thread);
	}
}

/* Upstream has put clusters and caches between dies and cores. Those are shown as cores. */
static enum aggregation upstream_aggregation(u64 number, bool knows_caches)
{
	static const enum aggregation older[] = { PER_CORE, PER_THREAD, OVERALL, PER_NODE };
	const u64 first_shifted = PER_DIE + 1 + (knows_caches ? 2 : 0);

	if (number < first_shifted)
		return number <= PER_DIE ? (enum aggregation)number : PER_CORE;
	return number - first_shifted < ARRAY_SIZE(older) ? older[number - first_shifted] : OVERALL;
}

static void take_domains(struct cpu_domains *domains, struct cursor *body)
{
	domains->cache_level = (int)cursor__u32(body);
	domains->ids.count = 0;
	for (u32 count = cursor__u32(body); count && cursor__left(body) >= sizeof(u32); count--)
		vec_push(&domains->ids, (int)cursor__u32(body));
}

static void take_settings(struct replay *replay, const struct record *record, bool swap)
{
	struct cursor body = body_of(record, 0, false);
	u64 aggregation = OVERALL;
	bool knows_caches = false;

	for (u64 count = cursor__u64(&body); count && !body.failed; count--) {
		const u64 setting = cursor__u64(&body), value = cursor__u64(&body);

		aggregation = setting == SETTING_AGGREGATION ? value : aggregation;
		knows_caches |= setting == SETTING_CACHE_LEVEL;
		if (setting == SETTING_SCALE && !value && replay->options.scale == TRISTATE_UNSET)
			replay->options.scale = TRISTATE_OFF;
	}

	const u64 magic = load_u64(AGGREGATION_NOTE_MAGIC);
	const bool has_note = cursor__u64(&body) == (swap ? bswap_64(magic) : magic);
	const u64 noted = cursor__u64(&body);

	replay->recorded_aggregation = has_note && noted < AGGREGATION_COUNT
	                                       ? (enum aggregation)noted
	                                       : upstream_aggregation(aggregation, knows_caches);
	if (has_note) {
		body.swap = swap;
		take_domains(&replay->view.domains, &body);
	}
}

static void take_reading(struct replay *replay, const struct stat_record *record)
{
	const struct evsel *evsel = evlist__by_id(&replay->session->header->evlist, record->id);
	struct cursor extra =
		body_of(&record->header, sizeof(*record) - sizeof(record->header), replay->session->header->swap);

	if (!evsel || evsel->index >= replay->counts.counters.count)
		return;

	struct counter *counter = &replay->counts.counters.items[evsel->index];
	union hashmap_value *number =
		hashmap__slot(&replay->slot_numbers, evsel->index, (u64)(u32)record->cpu << 32 | record->thread);

	if (!number->number) {
		counter__add_slot(counter, record->cpu, record->thread);
		number->number = counter->slots.count;
	}
	counter->slots.items[number->number - 1].now =
		(struct reading){ record->value, record->enabled_ns, record->running_ns, cursor__u64(&extra) };
}

static const char *find_obstacle(const struct replay *replay, enum aggregation aggregation, bool counts_cpus)
{
	if (aggregation == OVERALL)
		return NULL;
	if (aggregation == PER_THREAD)
		return counts_cpus ? "holds the counts of CPUs, not of threads. Record with -p or -t." : NULL;
	if (!counts_cpus)
		return "holds the counts of tasks, not of CPUs. Record with -a or -C.";
	if (aggregation >= PER_CLUSTER &&
	    (aggregation != replay->recorded_aggregation ||
	     (replay->options.cache_level && replay->options.cache_level != replay->view.domains.cache_level)))
		return "does not say which CPUs share those. Record with the same --per-cluster or --per-cache.";
	if (aggregation != PER_CPU && !replay->view.places.count)
		return "does not say where its CPUs lie. Use -A, or record to a file.";
	return NULL;
}

static int begin(struct replay *replay, struct error *err)
{
	struct counts *counts = &replay->counts;
	const bool counts_cpus = !counts->threads.count || counts->threads.items[0].tid == -1;
	enum aggregation aggregation = replay->recorded_aggregation;

	vec_for_each(counter, &counts->counters) {
		counter->unsupported = !counter->slots.count;
		vec_for_each(slot, &counter->slots) {
			if (counts_cpus)
				id_set__add(&counts->cpus, slot->cpu);
		}
	}
	topology__load(&replay->view.places, replay->session->header);
	aggregation = view_options__aggregation(
		&replay->options, find_obstacle(replay, aggregation, counts_cpus) ? OVERALL : aggregation);

	const char *obstacle = find_obstacle(replay, aggregation, counts_cpus);

	if (obstacle)
		return error__set(err, "%s %s", replay->session->name, obstacle);
	replay->has_begun = true;
	return view__begin(&replay->view, &replay->session->header->evlist, aggregation, err);
}

static int take_round(struct replay *replay, const struct stat_round_record *round, struct error *err)
{
	const u64 length_ns = round->time_ns - MIN(replay->time_ns, round->time_ns);

	if (!replay->has_begun && begin(replay, err))
		return -1;
	replay->time_ns = round->time_ns;
	replay->has_intervals |= round->ends == ROUND_ENDS_INTERVAL;
	return round->ends == ROUND_ENDS_INTERVAL
	               ? view__show_interval(&replay->view, &replay->counts, round->time_ns, length_ns, err)
	               : 0;
}

static void take_record(void *context, UNUSED struct worker *worker, const struct event *event,
                        UNUSED const struct sample *sample)
{
	struct replay *replay = context;
	const struct header *header = replay->session->header;
	const struct record *record = event->record;
	struct error err;

	if (record->type == RECORD_EVENT_UPDATE)
		take_event_update(replay, record);
	else if (record->type == RECORD_THREAD_MAP)
		take_threads(&replay->counts, record, header->swap);
	else if (record->type == RECORD_STAT_CONFIG)
		take_settings(replay, record, header->swap);
	else if (record->type == RECORD_STAT)
		take_reading(replay, (const void *)record);
	else if (record->type == RECORD_STAT_ROUND && take_round(replay, (const void *)record, &err))
		session__stop(replay->session, &err);
}

static void take_sample(void *context, UNUSED struct worker *worker, UNUSED const struct event *event,
                        UNUSED const struct sample *sample)
{
	struct replay *replay = context;
	struct error err;

	error__format(&err, 0, "%s holds samples, not counts. Read it with 'perf report'.", replay->session->name);
	session__stop(replay->session, &err);
}

static int show_total(struct replay *replay, struct error *err)
{
	struct cursor words = header__feature(replay->session->header, FEATURE_COMMAND_LINE);
	auto_outbuf struct outbuf subject = { 0 };

	if (!replay->has_begun)
		return error__set(err, "%s holds no counts. Make it with 'perf stat record'.", replay->session->name);
	for (u32 count = cursor__u32(&words); count && !words.failed; count--)
		outbuf__printf(&subject, "%c%s", subject.size ? ' ' : '\'', feature__take_string(&words));
	outbuf__puts(&subject, subject.size ? "'" : "'pipe'");
	view__add_run(&replay->view, &replay->counts, replay->time_ns);

	return view__show_total(&replay->view, outbuf__string(&subject), NULL, err);
}

int replay_counts(struct session *session, const struct view_options *options, bool *has_intervals, struct error *err)
{
	struct replay replay = { .session = session, .options = *options, .recorded_aggregation = OVERALL };
	const struct consumer consumer = {
		.context = &replay,
		.sample = take_sample,
		.record = take_record,
		.ordered = true,
		.verbatim = true,
		.unsorted = true,
	};

	counts__init(&replay.counts, &session->header->evlist);

	const int result = view__open(&replay.view, &replay.options, err) ?: session__run(session, &consumer, err) ?: show_total(&replay, err);

	*has_intervals = replay.has_intervals;
	view__close(&replay.view);
	counts__free(&replay.counts);
	hashmap__free(&replay.slot_numbers);
	return result;
}
