/* One field of a tracepoint's payload. Look it up once by name, then read it from each sample. */
#pragma once

#include "util/base/cursor.h"
#include "util/event/sample.h"

struct tracepoint_field {
	const char *name, *type; /* the type as the format spells it, such as "const char *" */
	u32 offset, size, element_size;
	bool is_common, is_signed, is_pointer, is_array, is_string;
	bool is_dynamic, is_relative; /* it holds the place of its bytes: __data_loc and __rel_loc */
	bool swap;
};

/* A signed one is extended to 64 bits. Zero for a NULL field, an array, or a payload that ends before it. */
static inline u64 field__number(const struct tracepoint_field *field, const struct sample *sample)
{
	if (unlikely(!field || field->offset + field->size > sample->raw_size))
		return 0;

	const u8 *at = sample->raw + field->offset;
	struct cursor cursor = { at, at + field->size, field->swap, false };

	switch (field->size) {
	case 1:
		return field->is_signed ? (u64)(int8_t)cursor__u8(&cursor) : cursor__u8(&cursor);
	case 2:
		return field->is_signed ? (u64)(int16_t)cursor__u16(&cursor) : cursor__u16(&cursor);
	case 4:
		return field->is_signed ? (u64)(s32)cursor__u32(&cursor) : cursor__u32(&cursor);
	case 8:
		return cursor__u64(&cursor);
	default:
		return 0;
	}
}

/* The bytes of any field, fixed or dynamic. Empty for a NULL field, or when they lie outside the payload. */
struct cursor field__bytes(const struct tracepoint_field *field, const struct sample *sample);

/* A string field's text, which is neither terminated nor escaped. Never NULL. */
const char *field__text(const struct tracepoint_field *field, const struct sample *sample, size_t *length);
