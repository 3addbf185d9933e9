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
	const bool needs_order = !pipeline->consumer.commutative || pipeline->consumer.sorts_by_position ||
	                         pipeline->deliver != deliver_records;

	if (needs_order || !order_queue__flush_unmerged(queue, limit, records_commute, deliver_records, session))
		order_queue__flush(queue, limit, pipeline->deliver, session);
	if (log_level.ordered_events)
		fprintf(stderr,
		        "ordered events: %s flush up to %" PRIu64 ": %zu delivered, %zu kept (%" PRIu64 " bytes)\n",
		        reason, limit, before - queue->waiting, queue->waiting, queue->bytes);
}

void session__end_round(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;

	if (pipeline->round_limit)
		flush_queue(session, pipeline->round_limit, "round");
	pipeline->round_limit = pipeline->queue.newest_time;
	pipeline->kept_by_round = pipeline->queue.waiting;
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
		.type = (u16)type,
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

/* Ids are mostly consecutive, so a few entries spare nearly every look-up. */
static const struct evsel *owner_of_sample(struct session *session, const struct record *record, size_t id_offset)
{
	const struct evsel *evsel = evlist__owner(&session->header->evlist, record);

	if (!evsel || record->size < id_offset + sizeof(u64))
		return evsel;

	const u64 id = id_offset ? load_u64((const u8 *)record + id_offset) : 0;

	session->pipeline->recent_owners[id % RECENT_OWNERS] = (struct recent_owner){
		.id = id,
		.evsel = evsel,
		.index = evsel->index,
		.least_size = (u8)MAX(evsel->sample_min_size, id_offset + sizeof(u64)),
		.time_offset = (u8)evsel->time_offset,
		.is_usual = evsel->tid_offset && evsel->time_offset && evsel->trailer_size,
	};
	return evsel;
}

/* Only a sequential consumer never shows rounds, and somebody may be waiting at the end of a stream. */
static bool skips_short_rounds(const struct session *session, const struct window *window)
{
	return session->pipeline->consumer.sequential && !window->read;
}

/*
 * Does what feed() does for the usual samples, those of a known event and with a time, until another record comes.
 * The counts stay in registers meanwhile.
 */
static size_t feed_usual_samples(struct session *session, struct window *window, size_t id_offset)
{
	struct pipeline *pipeline = session->pipeline;
	struct order_queue *queue = &pipeline->queue;
	struct session_stats *stats = &session->stats;
	struct queued_record *const first = order_queue__reserve(queue, SAMPLES_AT_A_TIME), *next = first;
	struct chunk *const chunk = window->chunk;
	const u8 *at = window->at;
	const u8 *const end = at + MIN(window__available(window), session->options.queue_size - queue->bytes);
	const u64 flushed = MAX(queue->flushed_time, stats->first_sample_time);
	const bool skips_rounds = skips_short_rounds(session, window);
	u64 newest = 0, last = order_queue__last_time(queue), rounds = 0;

	vec_grow_zeroed(&stats->events, session->header->evlist.evsels.count);
	while (next < first + SAMPLES_AT_A_TIME && (size_t)(end - at) >= id_offset + 2 * sizeof(u64)) {
		const struct record *record = (const struct record *)at;
		const struct record header = *record;

		if (unlikely(header.type != PERF_RECORD_SAMPLE)) {
			if (!skips_rounds || header.type != RECORD_FINISHED_ROUND || header.size != sizeof(header) ||
			    queue->waiting + (size_t)(next - first) - pipeline->kept_by_round >= SHORTEST_ROUND)
				break;
			at += sizeof(header);
			rounds++;
			continue;
		}

		const u64 id = id_offset ? load_u64(at + id_offset) : 0;
		const struct recent_owner *owner = &pipeline->recent_owners[id % RECENT_OWNERS];

		if (unlikely(owner->id != id || !owner->is_usual || header.size < owner->least_size ||
		             header.size > end - at))
			break;

		const u64 time = load_u64(at + owner->time_offset);

		if (unlikely(time < flushed || time == UINT64_MAX))
			break;
		if (unlikely(time < last))
			order_queue__break_run(queue, next);
		last = time;
		newest = MAX(newest, time);
		next->time = time;
		next->record = record;
		next->evsel = owner->evsel;
		next->chunk = chunk;
		next->pid = (s32)load_u32(at + owner->time_offset - 2 * sizeof(u32));
		next->tid = (s32)load_u32(at + owner->time_offset - sizeof(u32));
		next->type = PERF_RECORD_SAMPLE;
		next->size = header.size;
		next->cpumode = record__cpumode(&header);
		next++;
		stats->events.items[owner->index].samples++;
		at += header.size;
		window__prefetch(at);
	}

	const size_t count = (size_t)(next - first);

	order_queue__commit(queue, count, (u64)(at - window->at) - rounds * sizeof(struct record), newest);
	window->at += at - window->at;
	chunk->references += (u32)count;
	stats->records[PERF_RECORD_SAMPLE] += count;
	stats->records[RECORD_FINISHED_ROUND] += rounds;
	stats->last_sample_time = MAX(stats->last_sample_time, newest);
	return count;
}

static bool may_feed_usual_samples(const struct session *session)
{
	const struct order_queue *queue = &session->pipeline->queue;

	return session->stats.first_sample_time && !session->options.skipped_cpumodes &&
	       !session->pipeline->consumer.unsorted && log_level.ordered_events < 2 &&
	       queue->bytes < session->options.queue_size && queue->waiting + SAMPLES_AT_A_TIME < MOST_QUEUED_RECORDS;
}

size_t feed_samples(struct session *session, struct window *window)
{
	const struct evlist *evlist = &session->header->evlist;
	const size_t id_offset = evlist->evsels.count > 1 ? evlist->evsels.items[0]->id_offset : 0;
	size_t count = 0;

	for (; window__available(window) && !session->pipeline->stopped; count++) {
		if (may_feed_usual_samples(session))
			count += feed_usual_samples(session, window, id_offset);
		if (window__available(window) < sizeof(struct record))
			break;

		const struct record *record = (const struct record *)window->at;

		if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof(*record) ||
		    record->size > window__available(window))
			break;
		window__advance(window, record->size);
		feed(session, record, PERF_RECORD_SAMPLE, owner_of_sample(session, record, id_offset), window->chunk);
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
	pipeline->deliver = has_switches ? deliver_switched_records : deliver_records;
	if (!consumer->verbatim)
		pipeline->counting_fields = PERF_SAMPLE_READ | (options->weight ? PERF_SAMPLE_RAW : 0);
	if (!consumer->verbatim && session->reader)
		open_blocks__start(session);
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
