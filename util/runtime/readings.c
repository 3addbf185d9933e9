#include "util/runtime/readings.h"

#include "util/sys/procfs.h"

/* With the writer far behind, stacks give way first. */
#define MOST_BYTES_WITH_STACKS (96 * MIB)
#define MOST_BYTES (192 * MIB)

/* A reading is taken right beside its sample, unless a hypervisor steps in between. */
#define LONGEST_GAP_NS (10 * NSEC_PER_MSEC)

typedef VEC(struct thread_reading *) reading_vec;

static struct kept_piece room_for(struct stack_range range)
{
	return (struct kept_piece){ range.start, range.size ? xmalloc(range.size) : NULL, 0, (u32)range.size };
}

struct thread_reading *thread_reading__new(const struct reading_message *message, size_t extra_size)
{
	struct thread_reading *reading = xmalloc(sizeof(*reading) + extra_size);

	*reading = (struct thread_reading){ message->began,         message->ended,           message->sp,
		                            room_for(message->own), room_for(message->other), extra_size };
	return reading;
}

static void drop_pieces(struct thread_reading *reading)
{
	free(reading->own.bytes);
	free(reading->other.bytes);
	reading->own = reading->other = (struct kept_piece){ 0 };
}

void thread_reading__delete(struct thread_reading *reading)
{
	drop_pieces(reading);
	free(reading);
}

void kept_piece__fill(struct kept_piece *piece, pid_t tid)
{
	if (piece->room)
		piece->size = (u32)procfs__read_memory(tid, piece->start, piece->bytes, piece->room);
}

static size_t size_of(const struct thread_reading *reading)
{
	return sizeof(*reading) + reading->extra_size + reading->own.room + reading->other.room;
}

bool readings__add(struct readings *readings, pid_t tid, struct thread_reading *reading)
{
	const size_t bytes = readings->bytes + readings->samples.size;

	if (bytes > MOST_BYTES) {
		thread_reading__delete(reading);
		return false;
	}
	if (bytes > MOST_BYTES_WITH_STACKS)
		drop_pieces(reading);

	union hashmap_value *thread = hashmap__slot(&readings->by_thread, (u32)tid, 0);
	reading_vec *kept = thread->pointer = thread->pointer ?: xcalloc(1, sizeof(*kept));

	/* Only with several events can one have begun before the last. */
	reading->began = kept->count ? MAX(reading->began, (*vec_last(kept))->began) : reading->began;
	vec_push(kept, reading);
	readings->bytes += size_of(reading);
	return bytes <= MOST_BYTES_WITH_STACKS;
}

void readings__add_probed(struct readings *readings, const struct runtime_host *host, pid_t tid,
                          struct thread_reading *reading)
{
	reading->began += host->clock_offset;
	reading->ended += host->clock_offset;
	hold_lock(&readings->lock);
	readings__add(readings, tid, reading);
}

static bool append_page(struct kept_piece *piece, const struct page_message *page)
{
	if (page->address != piece->start + piece->size || piece->room - piece->size < sizeof(page->bytes))
		return false;
	memcpy(piece->bytes + piece->size, page->bytes, sizeof(page->bytes));
	piece->size += sizeof(page->bytes);
	return true;
}

void readings__add_page(struct readings *readings, const struct page_message *page)
{
	hold_lock(&readings->lock);

	const reading_vec *kept = hashmap__get(&readings->by_thread, page->tid, 0).pointer;

	if (kept && !append_page(&(*vec_last(kept))->own, page))
		append_page(&(*vec_last(kept))->other, page);
}

/* Kernels differ in whether a sample gets its time before the reading or after it. */
static u64 distance(const struct thread_reading *reading, u64 time)
{
	return time < reading->began ? reading->began - time : time - MIN(time, reading->ended);
}

const struct thread_reading *readings__find(struct readings *readings, const struct sample *sample,
                                            struct stack_pieces *pieces)
{
	hold_lock(&readings->lock);

	const reading_vec *kept = hashmap__get(&readings->by_thread, (u32)sample->tid, 0).pointer;
	const struct thread_reading *best = NULL;
	const u64 time = sample->time;
	size_t low = 0;
	u64 sp;

	if (!kept || !sample__stack_pointer(sample, &sp))
		return NULL;
	for (size_t length = kept->count; length > 1; length -= length / 2)
		low += kept->items[low + length / 2]->began <= time ? length / 2 : 0;
	for (size_t i = low; i < MIN(low + 2, kept->count); i++) {
		if (kept->items[i]->sp == sp &&
		    distance(kept->items[i], time) < (best ? distance(best, time) : LONGEST_GAP_NS))
			best = kept->items[i];
	}
	if (best)
		*pieces = (struct stack_pieces){ { best->own.start, best->own.bytes, best->own.size },
			                         { best->other.start, best->other.bytes, best->other.size } };
	return best;
}

void readings__take_samples(struct readings *readings, const struct evlist *evlist, u64 until, struct outbuf *out)
{
	struct outbuf *taken = &readings->samples;
	size_t size = 0;

	hold_lock(&readings->lock);
	while (size < taken->size) {
		const struct record *record = (const struct record *)(taken->data + size);

		if (load_u64((const u8 *)record + evlist__owner(evlist, record)->time_offset) > until)
			break;
		size += record->size;
	}
	if (!size)
		return;
	outbuf__put(out, taken->data, size);
	memmove(taken->data, taken->data + size, taken->size -= size);
}

void readings__drop(struct readings *readings, u64 before)
{
	auto_vec u64_vec done = { 0 };

	hold_lock(&readings->lock);
	readings->passed = before;
	hashmap_for_each(thread, &readings->by_thread) {
		reading_vec *kept = thread->value.pointer;

		vec_for_each(reading, kept) {
			if ((*reading)->ended + LONGEST_GAP_NS >= before)
				continue;
			readings->bytes -= size_of(*reading);
			thread_reading__delete(*reading);
			*reading = NULL;
		}
		vec_keep_if(reading, kept, *reading);
		if (kept->count)
			continue;
		vec_free(kept);
		free(kept);
		vec_push(&done, thread->key);
	}
	vec_for_each(tid, &done)
		hashmap__remove(&readings->by_thread, *tid, 0);
}

void readings__free(struct readings *readings)
{
	readings__drop(readings, UINT64_MAX);
	hashmap__free(&readings->by_thread);
	outbuf__free(&readings->samples);
	pthread_mutex_destroy(&readings->lock);
}
