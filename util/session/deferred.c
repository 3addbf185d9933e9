#include "util/session/deferred.h"

struct waiting_sample {
	struct queued_record queued;
	u64 cookie, serial;
	size_t length_offset, cookie_offset;
};

typedef VEC(struct waiting_sample) waiting_vec;

/* A thread may sleep for long, and its sample must not keep a part of the file in memory meanwhile. */
static struct queued_record move_to_own_chunk(struct queued_record queued)
{
	struct chunk *chunk = chunk__new(queued.size);

	chunk->offset = queued.chunk->offset + (u64)((const u8 *)queued.record - queued.chunk->bytes);
	queued.record = memcpy(chunk->bytes, queued.record, queued.size);
	chunk__put(queued.chunk);
	queued.chunk = chunk;
	return queued;
}

bool deferred__hold(struct deferred_chains *deferred, const struct queued_record *queued)
{
	struct sample sample;

	if (!sample__parse(&sample, queued->evsel, queued->record) || sample.chain_length < 2 ||
	    sample.chain[sample.chain_length - 2] != CONTEXT_USER_DEFERRED)
		return false;

	const u64 cookie = sample.chain[sample.chain_length - 1]; /* before the record moves */
	const struct waiting_sample waiting = {
		.queued = move_to_own_chunk(*queued),
		.cookie = cookie,
		.serial = deferred->held++,
		.length_offset = sample.chain_offset,
		.cookie_offset = sample.chain_offset + sample.chain_length * sizeof(u64),
	};
	union hashmap_value *thread = hashmap__slot(&deferred->by_thread, (u32)queued->tid, 0);

	if (!thread->pointer)
		thread->pointer = xcalloc(1, sizeof(waiting_vec));
	vec_push((waiting_vec *)thread->pointer, waiting);
	return true;
}

/* Replaces the marker and the cookie with the user frames, in a copy of the record. */
static void complete(struct waiting_sample *waiting, const struct deferred_callchain_record *chain)
{
	struct queued_record *queued = &waiting->queued;
	const u8 *old = (const u8 *)queued->record;
	const size_t head = waiting->cookie_offset - sizeof(u64), tail = waiting->cookie_offset + sizeof(u64);
	const size_t skipped = chain->count && chain->ips[0] == (u64)PERF_CONTEXT_USER;
	const size_t added = MIN(chain->count - skipped, (size_t)(UINT16_MAX - queued->size) / sizeof(u64));
	const u64 length = load_u64(old + waiting->length_offset) - 1 + added, marker = (u64)PERF_CONTEXT_USER;
	struct chunk *chunk = chunk__new(queued->size - sizeof(u64) + added * sizeof(u64));
	u8 *at = mempcpy(chunk->bytes, old, head);

	at = mempcpy(at, &marker, sizeof(marker));
	at = mempcpy(at, (const u8 *)(chain + 1) + skipped * sizeof(u64), added * sizeof(u64));
	memcpy(at, old + tail, queued->size - tail);
	memcpy(chunk->bytes + waiting->length_offset, &length, sizeof(length));
	((struct record *)chunk->bytes)->size = queued->size = (u16)chunk->size;

	chunk__put(queued->chunk);
	queued->chunk = chunk;
	queued->record = (const struct record *)chunk->bytes;
}

static void move_samples(waiting_vec *thread, waiting_vec *to)
{
	vec_for_each(waiting, thread)
		vec_push(to, *waiting);
	vec_free(thread);
	free(thread);
}

static int compare_serials(const void *a, const void *b)
{
	return COMPARE(((const struct waiting_sample *)a)->serial, ((const struct waiting_sample *)b)->serial);
}

static void take_all(struct deferred_chains *deferred, waiting_vec *taken)
{
	hashmap_for_each(thread, &deferred->by_thread)
		move_samples(thread->value.pointer, taken);
	hashmap__free(&deferred->by_thread);
	vec_sort(taken, compare_serials);
}

void deferred__release(struct deferred_chains *deferred, const struct queued_record *chain, order_deliver_fn *deliver,
                       void *context)
{
	const struct deferred_callchain_record *frames = chain ? (const void *)chain->record : NULL;
	waiting_vec *thread = chain ? hashmap__get(&deferred->by_thread, (u32)chain->tid, 0).pointer : NULL;
	waiting_vec taken = { 0 };

	if (!chain) {
		take_all(deferred, &taken);
	} else if (thread) {
		taken = *thread;
		free(thread);
		hashmap__remove(&deferred->by_thread, (u32)chain->tid, 0);
	}
	vec_for_each(waiting, &taken) {
		if (frames && frames->header.type == RECORD_CALLCHAIN_DEFERRED && frames->cookie == waiting->cookie)
			complete(waiting, frames);
		deliver(context, &waiting->queued, 1);
	}
	vec_free(&taken);
}

void deferred__free(struct deferred_chains *deferred)
{
	waiting_vec taken = { 0 };

	take_all(deferred, &taken);
	vec_for_each(waiting, &taken)
		chunk__put(waiting->queued.chunk);
	vec_free(&taken);
}
