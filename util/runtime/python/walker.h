/*
 * Reads the frames of one CPython thread, which must not be running. It is compiled twice: as BPF, and for a thread
 * that ptrace has stopped. So it takes one step for each call, and keeps its state where a verifier does not track it.
 *
 * Whoever includes it defines the three functions that it declares.
 */
#pragma once

#include "util/runtime/python/messages.h"

#define WALKER_INLINE static inline __attribute__((always_inline))

#define MOST_PYTHON_THREADS 8192

#define OWNED_BY_C_STACK 3

/* Of the _PyCFrame of 3.11. That of 3.12 begins with its frame. */
#define C_FRAME_CURRENT 8
#define C_FRAME_PREVIOUS 16

/* On arm64 the thread pointer lies just past the struct that a pthread_t points to. */
#define LARGEST_PTHREAD 4096

#define SEEN_OBJECTS 128

struct seen_object {
	u64 address, walk_number, key;
};

/* No object is freed during a walk, so each is read once, however many frames have it. */
struct seen_objects {
	struct seen_object codes[SEEN_OBJECTS], files[SEEN_OBJECTS];
};

/* It nearly fills the 32 KB that BPF allows a value for each CPU. */
struct python_walker {
	struct python_program program;
	u64 thread_pointer;
	u64 interpreter, thread, frame, c_frame; /* the next of each to look at */
	u64 walk_number;
	u64 frame_words[32], code_words[32], text_words[8];
	struct python_walk_message walk;
	struct python_frame frames[MOST_PYTHON_FRAMES];
};

struct python_reading {
	struct python_walker *walker;
	struct python_code_message *code;
	struct seen_objects *seen;
	void *context;
};

WALKER_INLINE bool python_reading__copy(const struct python_reading *reading, void *to, u32 size, u64 address);
WALKER_INLINE bool python_reading__knows_code(const struct python_reading *reading, u64 key);
WALKER_INLINE void python_reading__report_code(const struct python_reading *reading);

/* In a form that the verifier can follow. */
WALKER_INLINE u64 at_most(u64 value, u64 limit)
{
	__asm__ volatile("" : "+r"(value));
	return value > limit ? limit : value;
}

WALKER_INLINE u64 read_word(const struct python_reading *reading, u64 address)
{
	u64 word = 0;

	return python_reading__copy(reading, &word, sizeof(word), address) ? word : 0;
}

/* Shifted down, for a field that is narrower. */
WALKER_INLINE u64 field_of(const u64 *words, u16 offset)
{
	return words[offset / 8 % 32] >> offset % 8 * 8;
}

/* Whether that is our thread's state, and has frames. */
WALKER_INLINE bool python_reading__take_thread(const struct python_reading *reading, u64 thread)
{
	struct python_walker *walker = reading->walker;
	const struct python_layout *layout = &walker->program.layout;

	walker->frame = 0;
	if (walker->thread_pointer - read_word(reading, thread + layout->thread_id) >= LARGEST_PTHREAD)
		return false;
	walker->frame = walker->c_frame = read_word(reading, thread + layout->thread_frame);
	if (layout->minor == 11 || layout->minor == 12)
		walker->frame = read_word(reading, walker->c_frame + (layout->minor == 11 ? C_FRAME_CURRENT : 0));
	return walker->frame;
}

/* The walker has its program, its thread pointer and its stack pointer. */
WALKER_INLINE void python_reading__begin(const struct python_reading *reading)
{
	struct python_walker *walker = reading->walker;

	walker->interpreter = read_word(reading, walker->program.runtime + walker->program.layout.runtime_interpreters);
	walker->thread = walker->frame = 0;
	walker->walk_number++;
	walker->walk.serial = walker->program.serial;
	walker->walk.count = walker->walk.is_whole = 0;
}

/* Returns false when the search is over. walker->frame is then set if walker->thread is ours. */
WALKER_INLINE bool python_reading__search(const struct python_reading *reading)
{
	struct python_walker *walker = reading->walker;
	const struct python_layout *layout = &walker->program.layout;

	if (walker->thread) {
		if (python_reading__take_thread(reading, walker->thread))
			return false;
		walker->thread = read_word(reading, walker->thread + layout->thread_next);
		return true;
	}
	if (!walker->interpreter)
		return false;
	walker->thread = read_word(reading, walker->interpreter + layout->interpreter_threads);
	walker->interpreter = read_word(reading, walker->interpreter + layout->interpreter_next);
	return true;
}

WALKER_INLINE void python_reading__copy_string(const struct python_reading *reading, struct python_part *part,
                                               u8 *bytes)
{
	const struct python_layout *layout = &reading->walker->program.layout;
	const u64 state = read_word(reading, part->object + STRING_STATE);
	const u64 start = part->object + (state & STRING_IS_ASCII ? layout->ascii_size : layout->unicode_size);

	part->width = state & STRING_IS_COMPACT ? state >> 2 & 7 : 0;

	const u64 size = at_most(read_word(reading, part->object + OBJECT_LENGTH) * part->width, LONGEST_PYTHON_TEXT);

	part->size = (u32)size;
	part->is_copied = part->width && python_reading__copy(reading, bytes, (u32)size, start);
}

WALKER_INLINE void python_reading__describe_code(const struct python_reading *reading, u64 address, u64 key)
{
	const struct python_walker *walker = reading->walker;
	const struct python_layout *layout = &walker->program.layout;
	struct python_code_message *code = reading->code;

	code->kind = MESSAGE_OF_RUNTIME;
	code->serial = walker->program.serial;
	code->tid = walker->walk.head.tid;
	code->first_line = (u32)field_of(walker->code_words, layout->code_first_line);
	code->key = key;
	code->address = address;
	code->name.object = field_of(walker->code_words, layout->code_shown_name);
	code->file.object = field_of(walker->code_words, layout->code_file);
	code->lines.object = field_of(walker->code_words, layout->code_lines);
	python_reading__copy_string(reading, &code->name, code->name_bytes);
	python_reading__copy_string(reading, &code->file, code->file_bytes);

	const u64 whole = read_word(reading, code->lines.object + OBJECT_LENGTH);
	const u64 size = at_most(whole, LONGEST_COPIED_LINE_TABLE);

	code->lines.size = (u32)size;
	code->lines.is_copied =
		python_reading__copy(reading, code->line_bytes, (u32)size, code->lines.object + BYTES_DATA) &&
		size == whole;
	python_reading__report_code(reading);
}

WALKER_INLINE u64 mix(u64 key, u64 word)
{
	key = (key ^ word) * 0x9e3779b97f4a7c15;
	return key ^ key >> 29;
}

/* The length of a string or of bytes, and their end. */
WALKER_INLINE u64 python_reading__mix_text(const struct python_reading *reading, u64 key, u64 object, u64 head_size)
{
	struct python_walker *walker = reading->walker;
	const u64 length = read_word(reading, object + OBJECT_LENGTH),
		  size = at_most(length, sizeof(walker->text_words));

	__builtin_memset(walker->text_words, 0, sizeof(walker->text_words));
	python_reading__copy(reading, walker->text_words, (u32)size, object + head_size + length - size);
	for (u32 i = 0; i < sizeof(walker->text_words) / sizeof(u64); i++)
		key = mix(key, walker->text_words[i]);
	return mix(key, length);
}

/* A program that embeds the library can have its own copy of the type, which shares the name. */
WALKER_INLINE bool python_reading__is_code_type(const struct python_reading *reading, u64 type)
{
	const u64 own = reading->walker->program.code_type;

	return type == own ||
	       (type && read_word(reading, type + TYPE_NAME) == (read_word(reading, own + TYPE_NAME) ?: 1));
}

WALKER_INLINE struct seen_object *place_of(struct seen_object *seen, u64 address)
{
	return &seen[at_most(mix(0, address) >> 32 & (SEEN_OBJECTS - 1), SEEN_OBJECTS - 1)];
}

WALKER_INLINE bool python_walker__has_seen(const struct python_walker *walker, const struct seen_object *seen,
                                           u64 address)
{
	return seen->address == address && seen->walk_number == walker->walk_number;
}

WALKER_INLINE u64 python_reading__key_of_file(const struct python_reading *reading, u64 address)
{
	struct python_walker *walker = reading->walker;
	struct seen_object *seen = place_of(reading->seen->files, address);

	if (!python_walker__has_seen(walker, seen, address))
		*seen = (struct seen_object){ address, walker->walk_number,
			                      python_reading__mix_text(reading, 0, address,
			                                               walker->program.layout.ascii_size) };
	return seen->key;
}

/* A freed code object's memory is soon another's, and so is that of its parts. So their contents make the key too. */
WALKER_INLINE bool python_reading__identify_code(const struct python_reading *reading, u64 address,
                                                 struct seen_object *seen)
{
	struct python_walker *walker = reading->walker;
	const struct python_layout *layout = &walker->program.layout;
	const u64 *words = walker->code_words;

	if (!python_reading__copy(reading, walker->code_words,
	                          (u32)at_most(layout->code_size, sizeof(walker->code_words)), address) ||
	    !python_reading__is_code_type(reading, field_of(words, OBJECT_TYPE)))
		return false;

	u64 key = mix(walker->program.serial, address);

	key = mix(key, field_of(words, layout->code_shown_name));
	key = mix(key, python_reading__key_of_file(reading, field_of(words, layout->code_file)));
	key = python_reading__mix_text(reading, key, field_of(words, layout->code_lines), BYTES_DATA);
	key = mix(key, (u32)field_of(words, layout->code_first_line));
	key = mix(key, read_word(reading, field_of(words, layout->code_name) + STRING_HASH));
	if (!python_reading__knows_code(reading, key))
		python_reading__describe_code(reading, address, key);
	*seen = (struct seen_object){ address, walker->walk_number, key };
	return true;
}

/* Takes one frame. Returns false when the walk is over. */
WALKER_INLINE bool python_reading__step(const struct python_reading *reading)
{
	struct python_walker *walker = reading->walker;
	const struct python_layout *layout = &walker->program.layout;
	const u64 *words = walker->frame_words;
	const u64 address = walker->frame, count = walker->walk.count;

	walker->walk.is_whole = !address;
	if (!address || count >= MOST_PYTHON_FRAMES ||
	    !python_reading__copy(reading, walker->frame_words,
	                          (u32)at_most(layout->frame_size, sizeof(walker->frame_words)), address))
		return false;
	walker->frame = field_of(words, layout->frame_previous);

	/* In 3.11 that byte says that C called the frame. Later versions have a frame of their own on the C stack. */
	const u8 owner = (u8)field_of(words, layout->frame_owner);

	if (layout->minor >= 12 && owner >= OWNED_BY_C_STACK) {
		struct python_frame *callee = &walker->frames[at_most(count - 1, MOST_PYTHON_FRAMES - 1)];

		if (!callee->native_place)
			callee->native_place = (u32)at_most(address - walker->walk.head.sp, DEEPEST_STACK) + 1;
		return true;
	}

	/* 3.14 keeps a tag in the low bits. */
	const u64 code = field_of(words, layout->frame_code) & ~(u64)3, place = field_of(words, layout->frame_place);
	struct python_frame *frame = &walker->frames[at_most(count, MOST_PYTHON_FRAMES - 1)];
	struct seen_object *seen = place_of(reading->seen->codes, code);

	if (!python_walker__has_seen(walker, seen, code) && !python_reading__identify_code(reading, code, seen))
		return false;
	frame->code = seen->key;
	frame->offset =
		(u32)(layout->minor >= 11 ? place - code - layout->code_instructions : place << (layout->minor == 10));
	frame->native_place = 0;
	if (layout->minor == 11 && owner) {
		frame->native_place = (u32)at_most(walker->c_frame - walker->walk.head.sp, DEEPEST_STACK) + 1;
		walker->c_frame = read_word(reading, walker->c_frame + C_FRAME_PREVIOUS);
	}
	walker->walk.count++;
	return true;
}
