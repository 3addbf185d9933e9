/*
 * The kernel needs tens of milliseconds to print its symbols, and nearly every recording begins with a kernel sample,
 * which would stall all workers at once. If the consumer does not mind the order, one thread loads the symbols while
 * kernel samples wait in batches of their own and the others go on.
 */
#include "util/session/pipeline.h"

#define MOST_POSTPONED_BATCHES 32
#define MOST_POSTPONED_MAP_NODES 8192

void postponed__release(struct session *session)
{
	struct postponed *postponed = &session->pipeline->postponed;

	postponed->allowed = false;
	if (!postponed->kernel)
		return;
	dso__symbols(postponed->kernel);
	postponed->kernel = NULL;
	vec_for_each(batch, &postponed->batches)
		batches__submit_one(session, *batch);
	vec_free(&postponed->batches);
}

void postponed__check(struct session *session)
{
	const struct postponed *postponed = &session->pipeline->postponed;
	size_t nodes = 0;

	vec_for_each(batch, &postponed->batches)
		nodes += (*batch)->retired.count;
	if (postponed->kernel && (nodes > MOST_POSTPONED_MAP_NODES || dso__has_loaded_symbols(postponed->kernel)))
		postponed__release(session);
}

void pipeline__drain(struct session *session)
{
	batches__submit(session);
	postponed__release(session);
	batches__drain(session);
}

void postponed__start(struct session *session)
{
	struct postponed *postponed = &session->pipeline->postponed;
	struct dso *kernel = session->machine.kernel;

	/* A pipe may yet say which kernel it is. */
	if (!kernel || (session->header->pipe && !kernel->identity.build_id.size))
		return;
	if (!postponed->kernel && !dso__has_loaded_symbols(kernel) &&
	    evlist__samples_kernel(&session->header->evlist) &&
	    dso__load_symbols_aside(kernel, session->pipeline->consumer.pool))
		postponed->kernel = kernel;
}

struct batch *postponed__batch(struct session *session)
{
	struct postponed *postponed = &session->pipeline->postponed;

	if (!postponed->kernel || dso__has_loaded_symbols(postponed->kernel) ||
	    postponed->batches.count == MOST_POSTPONED_BATCHES) {
		postponed__release(session);
		return NULL;
	}
	if (!postponed->batches.count || batch__is_full(*vec_last(&postponed->batches)))
		vec_push(&postponed->batches, batches__new(session->pipeline));
	return *vec_last(&postponed->batches);
}
