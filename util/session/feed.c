/* The first serial stage: checks and counts each record, and queues it by time. */
#include <stdio.h>

#include "util/session/pipeline.h"

#define DEFAULT_QUEUE_SIZE (1 * GIB)

/* The entry of a small record takes more memory than the record. */
#define MOST_QUEUED_RECORDS (1 << 24)

/* Upstream ends a round after every few records of a busy tracepoint. Passing over some only orders more. */
#define SHORTEST_ROUND 256

#define SAMPLES_AT_A_TIME 512

static void flush_queue(struct session *session, u64 limit, const char *reason)
{
	struct pipeline *pipeline = session->pipeline;
	struct order_queue *queue = &pipeline->queue;
	const size_t before = queue->waiting;
	const bool needs_order =
		!pipeline->consumer.commutative || pipeline->consumer.sorts_by_position || pipeline->filters_in_order;

	if (pipeline->consumer.reducer)
		reduce__flush(session, limit);
	else if (needs_order)
		order_queue__flush(queue, limit, pipeline->deliver, session);
	else
		order_queue__flush_unmerged(queue, limit, count_commuting, deliver_records, session);
	if (log_level.ordered_events)
		fprintf(stderr,
		        "ordered events: %s flush up to %" PRIu64 ": %zu delivered, %zu kept (%" PRIu64 " bytes)\n",
		        reason, limit, before - queue->waiting, queue->waiting, queue->bytes);
}

static void end_round(struct session *session, u64 newest_time)
{
	struct pipeline *pipeline = session->pipeline;

	if (pipeline->round_limit)
		flush_queue(session, pipeline->round_limit, "round");
	pipeline->round_limit = newest_time;
	pipeline->kept_by_round = pipeline->queue.waiting;
}

void session__end_round(struct session *session)
{
	end_round(session, session->pipeline->queue.newest_time);
}

void flush_older_half(struct session *session)
{
	struct order_queue *queue = &session->pipeline->queue;

	if (queue->waiting)
		flush_queue(session, order_queue__median_time(queue), "half");
}

/* By value, so that the usual record never has an address, and stays in registers. */
static __attribute__((noinline)) void deliver_at_once(struct session *session, struct queued_record queued)
{
	session->pipeline->deliver(session, &queued, 1);
}

static inline __attribute__((always_inline)) void enqueue(struct session *session, const struct queued_record *queued)
{
	struct order_queue *queue = &session->pipeline->queue;

	chunk__get(queued->chunk);
	if (unlikely(!queued->time || queued->time == UINT64_MAX || session->pipeline->consumer.unsorted)) {
		deliver_at_once(session, *queued);
		return;
	}
	session->stats.out_of_order += queued->time < queue->flushed_time;
	order_queue__add(queue, queued);
	if (unlikely(log_level.ordered_events > 1))
		fprintf(stderr, "ordered events: queued type %u at %" PRIu64 ", %zu in the queue\n", queued->type,
		        queued->time, queue->waiting);
	if (unlikely(queue->bytes > session->options.queue_size || queue->waiting >= MOST_QUEUED_RECORDS))
		flush_older_half(session);
}

static inline struct event_counts *counts_of(struct session *session, const struct evsel *evsel)
{
	vec_grow_zeroed(&session->stats.events, evsel->index + 1);
	return &session->stats.events.items[evsel->index];
}

static inline __attribute__((always_inline)) bool frame_sample(struct session *session, struct queued_record *queued)
{
	const struct evsel *evsel = queued->evsel;
	const u8 *bytes = (const u8 *)queued->record;
	struct session_stats *stats = &session->stats;

	if (unlikely(!evsel || queued->size < evsel->sample_min_size))
		return false;
	if (likely(evsel->tid_offset)) {
		queued->pid = (s32)load_u32(bytes + evsel->tid_offset);
		queued->tid = (s32)load_u32(bytes + evsel->tid_offset + sizeof(u32));
	}
	if (likely(evsel->time_offset)) {
		const u64 time = load_u64(bytes + evsel->time_offset);

		if (unlikely(!stats->first_sample_time) && time && !session->header->modified)
			session->machine.dsos->options.stream_began_at = time;
		stats->first_sample_time = stats->first_sample_time ? MIN(stats->first_sample_time, time) : time;
		stats->last_sample_time = MAX(stats->last_sample_time, time);

		/* If maps carry no times, a sample must not be moved past the ones around it. */
		queued->time = evsel->trailer_size ? time : 0;
	}
	counts_of(session, evsel)->samples++;
	return true;
}

static bool frame_other(struct session *session, struct queued_record *queued)
{
	const struct record *record = queued->record;
	struct sample trailer;

	if (!record__is_well_formed(record))
		return false;
	if (record->type >= RECORD_USER_TYPES)
		return true;
	if (!queued->evsel || !sample__parse_trailer(&trailer, queued->evsel, record))
		return false;
	queued->time = trailer.time;
	queued->pid = trailer.pid;
	queued->tid = trailer.tid;
	if (record->type == PERF_RECORD_LOST)
		session->stats.lost_records += ((const struct lost_record *)record)->lost;
	if (record->type == PERF_RECORD_LOST_SAMPLES) {
		session->stats.lost_samples += ((const struct lost_samples_record *)record)->lost;
		counts_of(session, queued->evsel)->lost_samples += ((const struct lost_samples_record *)record)->lost;
	}
	return true;
}

static inline __attribute__((always_inline)) void feed(struct session *session, const struct record *record, u32 type,
                                                       const struct evsel *evsel, struct chunk *chunk)
{
	struct queued_record queued = {
		.record = record,
		.evsel = evsel,
		.chunk = chunk,
		.pid = -1,
		.tid = -1,
		.type = (u8)type,
		.size = record->size,
		.cpumode = record__cpumode(record),
	};

	if (unlikely(session->options.skipped_cpumodes >> queued.cpumode & 1) && type == PERF_RECORD_SAMPLE)
		return;
	session->stats.records[type]++;
	if (unlikely(type == RECORD_FINISHED_ROUND))
		session__end_round(session);
	if (likely(type == PERF_RECORD_SAMPLE ? frame_sample(session, &queued) : frame_other(session, &queued)))
		enqueue(session, &queued);
	else
		session->stats.malformed_records++;
}

void session__feed(struct session *session, const struct record *record, struct chunk *chunk)
{
	const u32 type = record->type;

	if (unlikely(type != PERF_RECORD_SAMPLE) && !record_type_name(type))
		session->stats.unknown_records++;
	else
		feed(session, record, type,
		     type < RECORD_USER_TYPES ? evlist__owner(&session->header->evlist, record) : NULL, chunk);
}

void session__feed_copies(struct session *session, const struct outbuf *records)
{
	if (!records->size)
		return;

	struct chunk *chunk = chunk__new(records->size);

	memcpy(chunk->bytes, records->data, records->size);
	for (size_t at = 0; at < records->size; at += ((const struct record *)(chunk->bytes + at))->size)
		session__feed(session, (const struct record *)(chunk->bytes + at), chunk);
	chunk__put(chunk);
}

static u64 earliest_in_order(const struct session *session)
{
	return MAX(session->pipeline->queue.flushed_time, session->stats.first_sample_time);
}

/* Whether feed() would only have queued and counted them. */
static bool take_stretch(struct session *session, struct window *window, const struct stretch *stretch)
{
	const struct order_queue *queue = &session->pipeline->queue;
	struct session_stats *stats = &session->stats;

	if (!stretch->count || stretch->records->time < earliest_in_order(session) ||
	    queue->bytes + (u64)(stretch->end - stretch->start) > session->options.queue_size ||
	    queue->waiting + stretch->count >= MOST_QUEUED_RECORDS)
		return false;
	window->at += stretch->end - stretch->start;
	stats->records[RECORD_FINISHED_ROUND] += stretch->rounds;
	window->chunk->references += stretch->count;
	stats->records[PERF_RECORD_SAMPLE] += stretch->count;
	stats->last_sample_time = MAX(stats->last_sample_time, stretch->records[stretch->count - 1].time);
	vec_grow_zeroed(&stats->events, session->header->evlist.evsels.count);
	return true;
}

static bool is_round_short(const struct pipeline *pipeline)
{
	return pipeline->queue.waiting - pipeline->kept_by_round < SHORTEST_ROUND;
}

/* Once the stretch is queued. `newest_time` is the queue's from before. */
static void end_joined_rounds(struct session *session, const struct stretch *stretch, u64 newest_time)
{
	if (stretch->rounds && !is_round_short(session->pipeline))
		end_round(session, MAX(newest_time, stretch->round_time));
}

/* Somebody may be waiting at the end of a stream. */
static bool joins_rounds(const struct session *session, const struct window *window)
{
	return session->pipeline->consumer.ignores_rounds && !window->read;
}

static size_t feed_surveyed(struct session *session, struct window *window)
{
	const struct event_share *counts;
	size_t events;
	const struct stretch *stretch = survey__stretch_at(&session->pipeline->survey, window->at, &counts, &events);
	const u64 newest_time = session->pipeline->queue.newest_time;

	if (!stretch || !take_stretch(session, window, stretch))
		return 0;
	order_queue__lend(&session->pipeline->queue, stretch->records, stretch->count);
	for (size_t i = 0; i < events; i++)
		session->stats.events.items[counts[i].index].samples += counts[i].samples;
	end_joined_rounds(session, stretch, newest_time);
	return stretch->count;
}

static size_t feed_unsurveyed(struct session *session, struct window *window)
{
	struct order_queue *queue = &session->pipeline->queue;
	struct framer *framer = &session->pipeline->framers[0];
	const u64 room = session->options.queue_size - MIN(queue->bytes, session->options.queue_size);
	const u64 newest_time = queue->newest_time;
	const u8 *end = survey__next_start(&session->pipeline->survey, window->at,
	                                   window->at + MIN(window__available(window), room));
	struct stretch stretch = { window->at, .records = order_queue__reserve(queue, SAMPLES_AT_A_TIME),
		                   .earliest = earliest_in_order(session),
		                   .joins_rounds = joins_rounds(session, window) };

	framer__frame(framer, &session->header->evlist, window->chunk, end, SAMPLES_AT_A_TIME, &stretch);
	if (take_stretch(session, window, &stretch)) {
		order_queue__commit(queue, stretch.count,
		                    (u64)(stretch.end - stretch.start) - stretch.rounds * sizeof(struct record));
		vec_for_each(index, &framer->counted)
			session->stats.events.items[*index].samples += framer->counts.items[*index];
		end_joined_rounds(session, &stretch, newest_time);
	} else {
		stretch.count = 0;
	}
	framer__clear_counts(framer);
	return stretch.count;
}

static bool may_feed_stretches(const struct session *session)
{
	return session->stats.first_sample_time && !session->options.skipped_cpumodes &&
	       !session->pipeline->consumer.unsorted && log_level.ordered_events < 2;
}

static bool is_short_round(const struct session *session, const struct window *window)
{
	const struct record *record = (const struct record *)window->at;

	return record->type == RECORD_FINISHED_ROUND && record->size == sizeof(*record) &&
	       joins_rounds(session, window) && is_round_short(session->pipeline);
}

size_t feed_samples(struct session *session, struct window *window)
{
	size_t count = 0;

	while (window__available(window) >= sizeof(struct record) && !session->pipeline->stopped) {
		const struct record *record = (const struct record *)window->at;

		if (is_short_round(session, window)) {
			window->at += sizeof(*record);
			session->stats.records[RECORD_FINISHED_ROUND]++;
			continue;
		}
		if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof(*record) ||
		    record->size > window__available(window))
			break;

		const size_t fed = may_feed_stretches(session)
		                           ? feed_surveyed(session, window) ?: feed_unsurveyed(session, window)
		                           : 0;

		count += fed ?: 1;
		if (fed)
			continue;
		window__advance(window, record->size);
		feed(session, record, PERF_RECORD_SAMPLE, evlist__owner(&session->header->evlist, record),
		     window->chunk);
	}
	return count;
}

void session__start(struct session *session, const struct consumer *consumer)
{
	struct session_options *options = &session->options;
	struct pipeline *pipeline = session->pipeline = xcalloc(1, sizeof(*pipeline));
	const bool has_switches = options->switch_on || options->switch_off;

	options->queue_size = options->queue_size ?: DEFAULT_QUEUE_SIZE;
	pipeline->consumer = *consumer;
	pipeline->consumer.reducer = options->weight ? NULL : consumer->reducer;
	pipeline->framers = xcalloc((size_t)session->threads, sizeof(*pipeline->framers));
	for (int i = 0; i < session->threads; i++)
		pipeline->framers[i].counts_followers = consumer->commutative && !consumer->ordered;
	pipeline->deliver = has_switches ? deliver_switched_records : deliver_records;
	if (!consumer->verbatim)
		pipeline->counting_fields = PERF_SAMPLE_READ | (options->weight ? PERF_SAMPLE_RAW : 0);
	if (!consumer->verbatim && session->reader)
		open_blocks__start(session);
	pipeline->filters_in_order = pipeline->deliver != deliver_records;
	pthread_mutex_init(&pipeline->cgroups.lock, NULL);
	batches__start(session);
	if (options->weight)
		weights__find_fields(session);

	/* A stream may name its events as late as just before the first sample. */
	if (has_switches && !session->header->pipe)
		switches__find_events(session);
}

int session__sync(struct session *session, bool everything, struct error *err)
{
	struct pipeline *pipeline = session->pipeline;

	if (everything && !pipeline->stopped) {
		flush_queue(session, UINT64_MAX, "final");
		deferred__release(&pipeline->deferred, NULL, deliver_held_samples, session);
		open_blocks__release(session);
	}
	pipeline__drain(session);
	for (int i = 0; i < session->threads; i++) {
		session->stats.malformed_records += pipeline->workers[i].malformed;
		pipeline->workers[i].malformed = 0;
	}
	vec_grow_zeroed(&session->stats.events, session->header->evlist.evsels.count);
	if (!pipeline->failed)
		return 0;
	*err = pipeline->error;
	return -1;
}
