#include "util/record/backlog.h"

#include <time.h>

#include "util/event/sample.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

#define BLOCK_SIZE (1 * MIB)

/* From this far behind, stack copies are dropped, so that no samples are. */
#define TOO_FAR_BEHIND (96 * MIB)

#define WHILE_WITHOUT_FULL_COPIES_NS (200 * NSEC_PER_MSEC)

void backlog__init(struct backlog *backlog, const struct evlist *evlist)
{
	*backlog = (struct backlog){ .evlist = evlist,
		                     .filling = xcalloc(1, sizeof(struct block)),
		                     .end = &backlog->oldest };
	pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->arrived, NULL);
}

void block__feed(const struct block *block, struct session *session)
{
	for (size_t at = 0; at < block->size;) {
		const struct record *record = (const struct record *)(block->chunk->bytes + at);

		session__feed(session, record, block->chunk);
		at += record->size;
	}
}

void block__delete(struct block *block)
{
	chunk__put(block->chunk);
	free(block);
}

void backlog__free(struct backlog *backlog)
{
	while (backlog->oldest)
		block__delete(backlog__take(backlog));
	block__delete(backlog->filling);
	vec_free(&backlog->touched);
	pthread_cond_destroy(&backlog->arrived);
	pthread_mutex_destroy(&backlog->lock);
}

void backlog__hand_over(struct backlog *backlog, enum block_end end)
{
	const struct evsel *first = evlist__at(backlog->evlist, 0);
	struct block *block = backlog->filling;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	block->end = end;
	block->newest_time = backlog->newest_time;
	block->wall_time_ns = timespec_ns(now);
	block->handed_at = first && first->attr.use_clockid ? clock_ns(first->attr.clockid) : 0;

	/* A short block may wait long, in a flight recorder or behind a slow disk. */
	if (block->chunk && block->size < BLOCK_SIZE / 2) {
		block->chunk->bytes = xreallocarray(block->chunk->bytes, block->size, 1);
		block->chunk->size = block->size;
	}
	backlog->filling = xcalloc(1, sizeof(*block));
	__atomic_add_fetch(&backlog->bytes, block->size, __ATOMIC_RELAXED);

	pthread_mutex_lock(&backlog->lock);
	*backlog->end = block;
	backlog->end = &block->next;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->arrived);
}

bool backlog__has_block(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);

	const bool has_block = backlog->oldest;

	pthread_mutex_unlock(&backlog->lock);
	return has_block;
}

struct block *backlog__take(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	while (!backlog->oldest)
		pthread_cond_wait(&backlog->arrived, &backlog->lock);

	struct block *block = backlog->oldest;

	backlog->oldest = block->next;
	if (!backlog->oldest)
		backlog->end = &backlog->oldest;
	pthread_mutex_unlock(&backlog->lock);
	__atomic_sub_fetch(&backlog->bytes, block->size, __ATOMIC_RELAXED);
	return block;
}

/* With `stack` in the place of the sample's own. */
static size_t copy_trimmed(u8 *to, const struct record *record, const struct sample *sample, struct cursor stack)
{
	const u8 *from = (const u8 *)record;
	const size_t head =
		sample->user_regs_offset + (1 + (size_t)__builtin_popcountll(sample->user_regs.mask)) * sizeof(u64);
	const size_t others = head + 2 * sizeof(u64) + record->size - sample->stack_end_offset;
	const u64 copied = MIN(cursor__left(&stack), RECORD_MAX_SIZE - MIN(others, RECORD_MAX_SIZE)),
		  kept = ALIGN_UP(copied, 8);
	u8 *at = mempcpy(to, from, head);

	at = mempcpy(at, &kept, sizeof(kept));
	if (kept) {
		at = mempcpy(at, stack.at, kept);
		at = mempcpy(at, &copied, sizeof(copied));
	}
	at = mempcpy(at, from + sample->stack_end_offset, record->size - sample->stack_end_offset);
	((struct record *)to)->size = (u16)(at - to);
	return (size_t)(at - to);
}

/* What cannot wait until the sample is unwound. */
static void see_copy(struct backlog *backlog, const struct sample *sample)
{
	u64 sp;

	if (sample->stack_size && sample->stack_size == sample->stack_capacity) {
		backlog->copies_turned_full |= sample->time > backlog->last_full_copy + WHILE_WITHOUT_FULL_COPIES_NS;
		backlog->last_full_copy = MAX(backlog->last_full_copy, sample->time);
	}
	if (backlog->touched.count < backlog->threads_to_touch && !id_set__contains(&backlog->touched, sample->tid) &&
	    sample__stack_pointer(sample, &sp)) {
		id_set__add(&backlog->touched, sample->tid);
		procfs__touch_memory(sample->pid, sp, LARGEST_STACK_COPY);
		procfs__touch_memory(sample->pid, sp - LARGEST_STACK_COPY / 2, LARGEST_STACK_COPY / 2);
	}
}

void backlog__add(void *context, const struct record *record)
{
	struct backlog *backlog = context;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const struct evsel *evsel = record->type < RECORD_USER_TYPES ? evlist__owner(backlog->evlist, record) : NULL;
	struct sample sample;

	if (backlog->filling->size + RECORD_MAX_SIZE > BLOCK_SIZE)
		backlog__hand_over(backlog, BLOCK_CONTINUES);

	struct block *block = backlog->filling;

	if (!block->chunk)
		block->chunk = chunk__new(BLOCK_SIZE);
	if (evsel && evsel->time_offset) {
		const size_t offset =
			is_sample ? evsel->time_offset : (size_t)record->size - evsel->trailer_time_offset;
		const u64 time = load_u64((const u8 *)record + offset);

		backlog->newest_time = MAX(backlog->newest_time, time);
		if (!is_sample && backlog->detached)
			detached_programs__see(backlog->detached, record, time);
	}
	if (is_sample && evsel && (evsel->attr.sample_type & PERF_SAMPLE_STACK_USER) &&
	    sample__parse(&sample, evsel, record) && sample.user_regs.abi) {
		struct cursor stack = cursor__over(sample.stack, sample.stack_size, false);

		see_copy(backlog, &sample);
		if (backlog->may_drop_copies && backlog__bytes(backlog) >= TOO_FAR_BEHIND)
			stack.end = stack.at;
		else if (evsel->copies_apart)
			stack = capture__find_copy(backlog->capture, &sample);
		block->size += copy_trimmed(block->chunk->bytes + block->size, record, &sample, stack);
	} else {
		memcpy(block->chunk->bytes + block->size, record, record->size);
		block->size += record->size;
	}
}

void backlog__add_all(struct backlog *backlog, const struct outbuf *records)
{
	for (size_t at = 0; at < records->size; at += ((const struct record *)(records->data + at))->size)
		backlog__add(backlog, (const struct record *)(records->data + at));
}
