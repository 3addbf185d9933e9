/* Turns what the walker reports into readings. */
#include "util/runtime/python/python.h"

struct thread_reading *python__new_reading(struct python *python, const struct python_walk_message *message,
                                           const struct python_frame *frames)
{
	hold_lock(&python->lock);

	const struct python_image *image = hashmap__get(&python->images, message->serial, 0).pointer;

	if (!image)
		return NULL;

	struct thread_reading *reading = thread_reading__new(
		&message->head, sizeof(struct python_walk) + message->count * sizeof(struct placed_frame));
	struct python_walk *walk = (struct python_walk *)reading->extra;

	*walk = (struct python_walk){ image->loop, image->loop_size, .has_places = image->program.layout.minor >= 11,
		                      .is_whole = message->is_whole };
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
	return reading;
}

int python__take_message(void *context, void *bytes, UNUSED size_t size)
{
	struct python *python = context;
	const u32 kind = load_u32(bytes);

	if (kind == MESSAGE_READING) {
		const struct python_walk_message *walk = bytes;
		struct thread_reading *reading =
			python__new_reading(python, walk, (const struct python_frame *)(walk + 1));

		if (reading)
			readings__add_probed(&python->readings, python->host, (pid_t)walk->head.tid, reading);
	} else if (kind == MESSAGE_PAGE) {
		readings__add_page(&python->readings, bytes);
	} else {
		const struct python_code_message *code = bytes;

		hold_lock(&python->lock);

		struct python_image *image = hashmap__get(&python->images, code->serial, 0).pointer;

		if (image)
			python_image__add_code(image, python->table.dso, code);
	}
	return 0;
}
