/* Fills batches with slices of time for a reducer. */
#include "util/session/pipeline.h"

/* Joining costs something for each task or object in a batch, and many CPUs bring many of those. */
#define SAMPLES_PER_CPU 1024
#define FEWEST_SAMPLES (8 * SAMPLES_PER_CPU)
#define MOST_SAMPLES (64 * SAMPLES_PER_CPU)

#define FEWEST_CHUNKS 6
#define MOST_CPUS_WITH_CHUNKS 256

/* Fewer are copied, so that they do not cut the batch's queue into more runs. */
#define FEWEST_TO_LEND 16

static size_t batch_samples(const struct session *session)
{
	return MIN(MAX((size_t)header__cpu_count(session->header) * SAMPLES_PER_CPU, (size_t)FEWEST_SAMPLES),
	           (size_t)MOST_SAMPLES);
}

/* One sample keeps its whole chunk, and each CPU's may lie in other chunks. */
static bool is_full(const struct session *session, const struct batch *batch)
{
	return batch->samples.waiting >= batch_samples(session) ||
	       batch->chunks.count >= FEWEST_CHUNKS + 2 * MIN((size_t)header__cpu_count(session->header),
	                                                      (size_t)MOST_CPUS_WITH_CHUNKS);
}

static size_t count_plain(UNUSED void *session, const struct queued_record *records, size_t count)
{
	size_t done = 0;

	while (done < count && queued_record__is_plain(&records[done]))
		done += 1 + (size_t)records[done].followers;
	return MIN(done, count);
}

static bool start(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;

	if (!pipeline->stopped)
		pipeline->consumer.reducer->prepare(pipeline->consumer.context, pipeline->workers);
	if (pipeline->stopped)
		return false;

	/* Its events have been consumed. */
	batches__submit(session);
	return pipeline->reduces = true;
}

size_t reduce__add_samples(struct session *session, const struct queued_record *records, size_t count)
{
	struct pipeline *pipeline = session->pipeline;

	count = count_plain(session, records, count);
	if (count && unlikely(!pipeline->reduces) && !start(session))
		return 0;
	for (size_t done = 0, alike; done < count; done += alike) {
		struct batch *batch = pipeline->filling;
		const struct queued_record *first = &records[done];

		/* Only those that a survey has framed have followers, and they last as long as their chunk. */
		alike = first->followers && count - done >= FEWEST_TO_LEND ? count - done : 1;
		if (alike > 1)
			order_queue__lend(&batch->samples, first, alike);
		else
			order_queue__add(&batch->samples, first);
		batch__hold(batch, first->chunk);
		first->chunk->references -= (u32)alike;
	}
	return count;
}

void reduce__add_event(struct batch *batch)
{
	order_queue__add(&batch->samples, &(struct queued_record){ .time = batch->samples.newest_time });
}

static void deliver_slice(void *context, struct order_queue *slice)
{
	struct session *session = context;
	struct pipeline *pipeline = session->pipeline;

	if (pipeline->reduces && !pipeline->filters_in_order)
		order_queue__flush_unmerged(slice, UINT64_MAX, count_plain, pipeline->deliver, session);
	else
		order_queue__flush(slice, UINT64_MAX, pipeline->deliver, session);
	if (is_full(session, pipeline->filling))
		batches__submit(session);
}

void reduce__flush(struct session *session, u64 limit)
{
	struct pipeline *pipeline = session->pipeline;

	/* In one batch with earlier samples, those that came too late would pass them. */
	if (pipeline->seen_out_of_order != session->stats.out_of_order)
		batches__submit(session);
	pipeline->seen_out_of_order = session->stats.out_of_order;
	order_queue__flush_slices(&pipeline->queue, limit, batch_samples(session) / 4, deliver_slice, session);
}
