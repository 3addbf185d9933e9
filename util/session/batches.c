/* The parallel stage: batches go to the workers, and come back in order. */
#include "util/session/pipeline.h"

/* How many events each step of prefetching runs ahead of the next: the record, the frame's entry, the frame. */
#define PREFETCH_STEP 4

#define FOLLOWER_PREFETCH_BYTES 1536

static __attribute__((noinline)) void consume_viewed(const struct consumer *consumer, struct worker *worker,
                                                     const struct event *event, const struct sample *stored)
{
	const struct session *session = worker->session;
	struct sample sample = *stored;

	if (session->add_runtime_frames)
		session->add_runtime_frames(session->runtimes, worker, event, &sample);
	resolver__view(worker->resolver, event->task, worker->resolver->options.view, &sample);
	consumer->sample(consumer->context, worker, event, &sample);
}

static __attribute__((noinline)) void consume_other(const struct consumer *consumer, struct worker *worker,
                                                    const struct event *event)
{
	struct sample sample;

	sample__parse_trailer(&sample, event->evsel ?: evlist__at(&worker->session->header->evlist, 0), event->record);
	consumer->record(consumer->context, worker, event, &sample);
}

static inline __attribute__((always_inline)) void consume(const struct consumer *consumer, struct worker *worker,
                                                          struct sample_parser *parser, const struct event *event)
{
	if (unlikely(event->record->type != PERF_RECORD_SAMPLE)) {
		consume_other(consumer, worker, event);
	} else if (likely(sample_parser__next(parser, event->layout, event->record))) {
		if (unlikely(event->count))
			parser->sample.period = event->count;
		if (unlikely(event->task->has_runtime | worker->views_all_tasks) && !consumer->verbatim)
			consume_viewed(consumer, worker, event, &parser->sample);
		else
			consumer->sample(consumer->context, worker, event, &parser->sample);
	} else {
		worker->malformed++;
	}
}

void worker__consume(struct worker *worker, const struct event *events, size_t count)
{
	struct pipeline *pipeline = worker->session->pipeline;

	for (size_t i = 0; i < count && !pipeline->stopped; i++) {
		record__prefetch(events[MIN(i + RECORD_PREFETCH_DISTANCE, count - 1)].record);
		consume(&pipeline->consumer, worker, &pipeline->ordered_parser, &events[i]);
	}
}

static inline void prefetch_ahead(const struct worker *worker, const struct event *event, struct expected_frame *asked)
{
	struct resolver *resolver = worker->resolver;
	const struct event *soon = &event[2 * PREFETCH_STEP];
	const struct record *record = event[3 * PREFETCH_STEP].record;

	prefetch((const char *)soon + EVENT_PREFETCH_BYTES);
	record__prefetch(record);
	prefetch((const char *)record + 128);
	if (!resolver__needs_prefetching(resolver) || soon->record->type != PERF_RECORD_SAMPLE)
		return;

	const struct chain_entry leaf = { .ip = load_u64((const u8 *)soon->record + soon->layout->ip_offset),
		                          .cpumode = record__cpumode(soon->record) };

	resolver__prefetch_frame(resolver, asked);
	*asked = resolver__prefetch_entry(resolver, soon->task, leaf);
}

static __attribute__((noinline)) void consume_followers(const struct consumer *consumer, struct worker *worker,
                                                        struct sample_parser *parser, const struct event *first)
{
	struct event event = *first;

	for (u32 left = event.followers; left; left--) {
		const u16 size = event.record->size;

		event.record = (const struct record *)((const u8 *)event.record + size);
		event.offset += size;
		event.position++;
		record__prefetch((const struct record *)((const u8 *)event.record + FOLLOWER_PREFETCH_BYTES));
		consume(consumer, worker, parser, &event);
	}
}

static void run_batch(struct session *session, struct pool_job *job, int thread)
{
	struct worker *worker = &session->pipeline->workers[thread];
	struct batch *batch = (struct batch *)job;
	struct sample_parser parser = { 0 };
	struct expected_frame asked[PREFETCH_STEP] = { 0 };

	/* A copy, because the feeding thread keeps writing beside the original. */
	const struct consumer consumer = session->pipeline->consumer;

	worker->out = &batch->text;
	for (const struct event *event = batch->events, *end = event + batch->count; event < end; event++) {
		if (end - event > 3 * PREFETCH_STEP)
			prefetch_ahead(worker, event, &asked[event->position % PREFETCH_STEP]);
		consume(&consumer, worker, &parser, event);
		if (event->followers)
			consume_followers(&consumer, worker, &parser, event);
	}
}

struct batch *batches__new(struct pipeline *pipeline)
{
	struct batch *batch = pipeline->spare_batches.count
	                              ? pipeline->spare_batches.items[--pipeline->spare_batches.count]
	                              : xcalloc(1, sizeof(*batch));

	pipeline->busy_batches++;
	batch->serial = ++pipeline->last_batch_serial;
	return batch;
}

static void start_batch(struct pipeline *pipeline)
{
	pipeline->filling = batches__new(pipeline);
	if (pipeline->consumer.ordered)
		pipeline->workers[0].out = &pipeline->filling->text;
}

static void recycle(struct session *session, struct batch *batch)
{
	vec_for_each(chunk, &batch->chunks)
		chunk__put(*chunk);
	map_pool__reuse(&session->machine.map_pool, &batch->retired);
	session->pipeline->busy_batches--;
	arena__reset(&batch->arena);
	order_queue__clear(&batch->samples);
	batch->chunks.count = batch->text.size = batch->bytes = batch->count = batch->records = 0;
	vec_push(&session->pipeline->spare_batches, batch);
}

static int pass_text_on(const struct consumer *consumer, struct outbuf *text, struct error *err)
{
	return consumer->take_text ? consumer->take_text(consumer->context, text, err)
	                           : outbuf__flush(text, STDOUT_FILENO, err);
}

static void end_batch(struct session *session, struct pool_job *job)
{
	struct pipeline *pipeline = session->pipeline;
	struct batch *batch = (struct batch *)job;

	if (batch->text.size && !pipeline->failed && pass_text_on(&pipeline->consumer, &batch->text, &pipeline->error))
		pipeline->stopped = pipeline->failed = true;
	recycle(session, batch);
}

static void run_job(void *session, void *job, int thread)
{
	((struct pool_job *)job)->run(session, job, thread);
}

bool pipeline__retire(struct session *session, bool wait)
{
	struct pool_job *job = workers__collect(session->pipeline->pool, wait);

	if (job)
		job->end(session, job);
	return job;
}

void pipeline__submit(struct session *session, struct pool_job *job)
{
	struct workers *pool = session->pipeline->pool;

	workers__submit(pool, job);
	while (pipeline__retire(session, workers__full(pool)))
		;
}

static void run_draft(struct session *session, struct pool_job *job, UNUSED int thread)
{
	const struct consumer *consumer = &session->pipeline->consumer;
	struct batch *batch = (struct batch *)job;
	const struct outbuf draft = batch->text;

	batch->text = batch->draft;
	batch->draft = draft;
	batch->text.size = 0;
	consumer->format_draft(consumer->context, cursor__over(draft.data, draft.size, false), &batch->text);
}

static bool has_draft(const struct session *session, const struct batch *batch)
{
	return session->pipeline->consumer.format_draft && batch->text.size;
}

/* Its own job has just left the pool, which so has room. */
static void end_reduction(struct session *session, struct pool_job *job)
{
	join_reduction(session, (struct batch *)job);
	*job = (struct pool_job){ run_draft, end_batch };
	if (has_draft(session, (struct batch *)job))
		workers__submit(session->pipeline->pool, job);
	else
		end_batch(session, job);
}

void batches__submit_one(struct session *session, struct batch *batch)
{
	struct pipeline *pipeline = session->pipeline;
	const bool is_consumed = pipeline->consumer.ordered && !pipeline->reduces;

	batch->job = pipeline->reduces ? (struct pool_job){ run_reduction, end_reduction }
	                               : (struct pool_job){ is_consumed ? run_draft : run_batch, end_batch };
	if (is_consumed && !has_draft(session, batch))
		end_batch(session, &batch->job);
	else
		pipeline__submit(session, &batch->job);

	/* A reducer's are large, and a round fills many at once. */
	while (pipeline->reduces && pipeline->busy_batches > (size_t)session->threads)
		pipeline__retire(session, true);
}

void batches__submit(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;
	map_nodes *retired = &session->machine.map_pool.retired;
	struct batch *last =
		pipeline->postponed.batches.count ? *vec_last(&pipeline->postponed.batches) : pipeline->filling;

	if (!pipeline->filling->count && !pipeline->filling->samples.waiting && !pipeline->filling->text.size &&
	    !retired->count)
		return;
	vec_for_each(node, retired)
		vec_push(&last->retired, *node);
	retired->count = 0;
	batches__submit_one(session, pipeline->filling);
	start_batch(pipeline);
}

void batches__drain(struct session *session)
{
	while (pipeline__retire(session, true))
		;
}

void batches__start(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;

	pipeline->postponed.allowed = pipeline->consumer.commutative && session->threads > 1;
	if (loop_pool__threads(pipeline->consumer.pool) != session->threads)
		pipeline->consumer.pool = pipeline->own_threads = loop_pool__new(session->threads);
	pipeline->pool = workers__new(pipeline->consumer.pool, run_job, session);
	pipeline->workers = xcalloc((size_t)session->threads, sizeof(*pipeline->workers));
	for (int i = 0; i < session->threads; i++) {
		pipeline->workers[i] = (struct worker){
			.index = i,
			.views_all_tasks = session->options.resolver.view == VIEW_LANGUAGE,
			.session = session,
			.resolver = resolver__new(&session->options.resolver, session->header, session->machine.dsos),
		};
	}
	start_batch(pipeline);
}

void batches__free(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;

	batches__drain(session);
	recycle(session, pipeline->filling);
	workers__delete(pipeline->pool);
	loop_pool__delete(pipeline->own_threads);
	vec_for_each(slot, &pipeline->spare_batches) {
		struct batch *batch = *slot;

		vec_free(&batch->chunks);
		vec_free(&batch->retired);
		arena__free(&batch->arena);
		outbuf__free(&batch->text);
		outbuf__free(&batch->draft);
		order_queue__free(&batch->samples);
		if (batch->partial)
			pipeline->consumer.reducer->free(batch->partial);
		free(batch);
	}
	vec_free(&pipeline->spare_batches);
	for (int i = 0; i < session->threads; i++)
		resolver__delete(pipeline->workers[i].resolver);
	free(pipeline->workers);
}

void session__forget_frames(struct session *session)
{
	for (int i = 0; i < session->threads; i++)
		resolver__forget_frames(session->pipeline->workers[i].resolver);
}

void session__stop(struct session *session, const struct error *err)
{
	struct pipeline *pipeline = session->pipeline;

	pipeline->stopped = true;
	if (err && !pipeline->failed) {
		pipeline->failed = true;
		pipeline->error = *err;
	}
}

bool session__is_stopped(const struct session *session)
{
	return session->pipeline->stopped;
}
