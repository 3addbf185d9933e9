/* Keeps each thread's walks until their samples have been unwound. */
#include "util/runtime/python/python.h"

/* With the writer far behind, stacks give way first. */
#define MOST_BYTES_WITH_STACKS (96 * MIB)
#define MOST_BYTES (192 * MIB)

/* A walk is taken right beside its sample, unless a hypervisor steps in between. */
#define LONGEST_GAP_NS (10 * NSEC_PER_MSEC)

typedef VEC(struct python_walk *) walk_vec;

static size_t size_of(const struct python_walk *walk)
{
	return sizeof(*walk) + walk->count * sizeof(*walk->frames) + walk->stack_room;
}

struct python_walk *python__add_walk(struct python *python, const struct python_walk_message *message,
                                     const struct python_frame *frames)
{
	const struct python_image *image = hashmap__get(&python->images, message->serial, 0).pointer;

	if (!image || python->walk_bytes > MOST_BYTES)
		return NULL;

	struct python_walk *walk = xmalloc(sizeof(*walk) + message->count * sizeof(*walk->frames));
	union hashmap_value *thread = hashmap__slot(&python->walks, message->tid, 0);

	*walk = (struct python_walk){
		.began = message->began,
		.ended = message->ended,
		.sp = message->sp,
		.loop = image->loop,
		.loop_size = image->loop_size,
		.has_places = image->program.layout.minor >= 11,
		.is_whole = message->is_whole,
		.frames = (struct placed_frame *)(walk + 1),
		.stack_start = message->stack_start,
		.stack_room = python->walk_bytes > MOST_BYTES_WITH_STACKS ? 0 : message->stack_size,
	};
	walk->stack = walk->stack_room ? xmalloc(walk->stack_room) : NULL;
	for (const struct python_frame *frame = frames; frame < frames + message->count; frame++) {
		const struct python_code *code = hashmap__get(&image->codes, frame->code, 0).pointer;

		if (!code) {
			walk->is_whole = false;
			break;
		}
		if (code->function)
			walk->frames[walk->count++] = (struct placed_frame){
				python->table.address +
					table_function__slot(code->function, python_code__line(code, frame->offset)),
				frame->native_place
			};
		else if (walk->count && !walk->frames[walk->count - 1].native_place)
			walk->frames[walk->count - 1].native_place = frame->native_place;
	}
	thread->pointer = thread->pointer ?: xcalloc(1, sizeof(walk_vec));

	/* Only with several events can one have begun before the last. */
	walk_vec *walks = thread->pointer;

	walk->began = walks->count ? MAX(walk->began, (*vec_last(walks))->began) : walk->began;
	vec_push(walks, walk);
	python->walk_bytes += size_of(walk);
	return walk;
}

void python__add_page(struct python *python, const struct python_page_message *page)
{
	const walk_vec *walks = hashmap__get(&python->walks, page->tid, 0).pointer;
	struct python_walk *walk = walks ? *vec_last(walks) : NULL;

	if (!walk || page->address != walk->stack_start + walk->stack_size ||
	    walk->stack_room - walk->stack_size < sizeof(page->bytes))
		return;
	memcpy(walk->stack + walk->stack_size, page->bytes, sizeof(page->bytes));
	walk->stack_size += sizeof(page->bytes);
}

/* Kernels differ in whether a sample gets its time before the walk or after it. */
static u64 distance(const struct python_walk *walk, u64 time)
{
	return time < walk->began ? walk->began - time : time - MIN(time, walk->ended);
}

bool python__find_walk(struct python *python, pid_t tid, u64 time, u64 sp, struct python_walk *walk)
{
	hold_lock(&python->lock);

	const walk_vec *walks = hashmap__get(&python->walks, (u32)tid, 0).pointer;
	const struct python_walk *best = NULL;
	size_t low = 0;

	if (!walks)
		return false;
	for (size_t length = walks->count; length > 1; length -= length / 2)
		low += walks->items[low + length / 2]->began <= time ? length / 2 : 0;
	for (size_t i = low; i < MIN(low + 2, walks->count); i++) {
		if (walks->items[i]->sp == sp &&
		    distance(walks->items[i], time) < (best ? distance(best, time) : LONGEST_GAP_NS))
			best = walks->items[i];
	}
	if (best)
		*walk = *best;
	return best;
}

void python__drop_walks(struct python *python, u64 before)
{
	auto_vec u64_vec done = { 0 };

	hold_lock(&python->lock);
	python->passed = before;
	hashmap_for_each(thread, &python->walks) {
		walk_vec *walks = thread->value.pointer;

		vec_for_each(walk, walks) {
			if ((*walk)->ended + LONGEST_GAP_NS >= before)
				continue;
			python->walk_bytes -= size_of(*walk);
			free((*walk)->stack);
			free(*walk);
			*walk = NULL;
		}
		vec_keep_if(walk, walks, *walk);
		if (walks->count)
			continue;
		vec_free(walks);
		free(walks);
		vec_push(&done, thread->key);
	}
	vec_for_each(tid, &done)
		hashmap__remove(&python->walks, *tid, 0);
}
