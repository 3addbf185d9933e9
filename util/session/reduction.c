/* A reducer's job on one batch, and its end. */
#include "util/session/pipeline.h"

struct reduction {
	const struct reducer *reducer;
	void *partial;
	struct worker *worker;
	const struct event *next_event;
};

static void reduce_records(void *context, const struct queued_record *records, size_t count)
{
	struct reduction *reduction = context;
	const struct reducer *reducer = reduction->reducer;

	for (size_t done = 0; done < count; done++) {
		done += reducer->reduce(reduction->partial, reduction->worker, records + done, count - done);
		if (done < count)
			reducer->add_event(reduction->partial, reduction->worker, reduction->next_event++);
	}
}

void run_reduction(struct session *session, struct pool_job *job, int thread)
{
	const struct consumer *consumer = &session->pipeline->consumer;
	struct batch *batch = (struct batch *)job;
	struct reduction reduction = { consumer->reducer, consumer->reducer->begin(consumer->context, batch->partial),
		                       &session->pipeline->workers[thread], batch->events };

	batch->partial = reduction.partial;
	order_queue__flush(&batch->samples, UINT64_MAX, reduce_records, &reduction);
	if (consumer->reducer->end)
		consumer->reducer->end(batch->partial);
}

void join_reduction(struct session *session, struct batch *batch)
{
	struct pipeline *pipeline = session->pipeline;
	const struct reducer *reducer = pipeline->consumer.reducer;
	struct worker *worker = pipeline->workers;
	struct outbuf *const filling = worker->out;

	worker->out = &batch->text;
	if (!pipeline->stopped)
		reducer->join(batch->partial, worker);
	worker->out = filling;
}
