/*
 * The recorder writes a block's sample of heap-live when the block or the file ends. One that was killed never got to
 * it, so a reader makes up for those that are missing at the end.
 */
#include "util/event/heap.h"
#include "util/session/pipeline.h"

struct open_block {
	struct queued_record sample; /* a copy of that of heap-allocated */

	/* As they were then: the thread may end, and a library may be unloaded. */
	const char *comm;
	struct maps maps;
};

static void open_block__delete(struct open_block *block)
{
	chunk__put(block->sample.chunk);
	maps__release(&block->maps);
	free(block);
}

static struct open_block *copy_block(const struct queued_record *queued)
{
	struct open_block *block = xmemdup(&(struct open_block){ .sample = *queued }, sizeof(*block));

	block->sample.chunk = chunk__new(queued->size);
	block->sample.record = memcpy(block->sample.chunk->bytes, queued->record, queued->size);
	return block;
}

static void deliver_one(struct session *session, const struct queued_record *queued)
{
	struct open_blocks *self = &session->pipeline->blocks;
	struct sample sample;

	if (queued->type != PERF_RECORD_SAMPLE || (queued->evsel != self->allocated && queued->evsel != self->live) ||
	    !sample__parse(&sample, queued->evsel, queued->record)) {
		self->deliver(session, queued, 1);
		return;
	}

	const struct heap_block facts = sample__heap_block(&sample);
	const u64 key = hash_pair(facts.address, (u32)sample.pid);
	struct open_block *ended = hashmap__get(&self->open, key, facts.allocated_at).pointer;
	struct open_block *block = queued->evsel == self->allocated ? copy_block(queued) : NULL;

	if (ended) {
		hashmap__remove(&self->open, key, facts.allocated_at);
		open_block__delete(ended);
	}
	self->deliver(session, queued, 1);
	if (!block)
		return;

	const struct thread *thread = machine__thread(&session->machine, queued->pid, queued->tid);

	block->comm = thread->comm;
	block->maps = maps__share(&thread->process->maps);
	hashmap__slot(&self->open, key, facts.allocated_at)->pointer = block;
}

static void deliver_heap_records(void *session, const struct queued_record *records, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct queued_record copy = records[i];

		deliver_one(session, &copy);
	}
}

void open_blocks__start(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;
	const struct evsel *allocated = NULL, *live = NULL;

	evlist_for_each(evsel, &session->header->evlist) {
		if (evsel__is_heap(evsel))
			*(evsel__is_heap_live(evsel) ? &live : &allocated) = evsel;
	}
	if (!allocated || !live || !live->time_offset || allocated->attr.sample_type != live->attr.sample_type)
		return;
	pipeline->blocks = (struct open_blocks){ .allocated = allocated, .live = live, .deliver = pipeline->deliver };
	pipeline->deliver = deliver_heap_records;
}

static void swap_circumstances(struct thread *thread, struct open_block *block)
{
	const struct open_block held = *block;

	block->comm = thread->comm;
	block->maps = thread->process->maps;
	thread->comm = held.comm;
	thread->process->maps = held.maps;
}

void open_blocks__release(struct session *session)
{
	struct open_blocks *self = &session->pipeline->blocks;
	const u64 end = session->pipeline->queue.newest_time + 1;

	hashmap_for_each(entry, &self->open) {
		struct open_block *block = entry->value.pointer;
		struct queued_record *sample = &block->sample;
		struct thread *thread = machine__thread(&session->machine, sample->pid, sample->tid);

		sample->evsel = self->live;
		sample->time = session->stats.last_sample_time = end;
		memcpy(sample->chunk->bytes + self->live->time_offset, &end, sizeof(end));
		vec_item_for(&session->stats.events, self->live->index)->samples++;
		chunk__get(sample->chunk);
		swap_circumstances(thread, block);
		self->deliver(session, sample, 1);
		swap_circumstances(thread, block);
	}
	open_blocks__free(self);
}

void open_blocks__free(struct open_blocks *self)
{
	hashmap_for_each(entry, &self->open)
		open_block__delete(entry->value.pointer);
	hashmap__free(&self->open);
}
