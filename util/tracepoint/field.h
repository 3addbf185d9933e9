/* One field of a tracepoint's payload. Look it up once by name, then read it from each sample. */
#pragma once

#include "util/base/cursor.h"
#include "util/event/sample.h"

struct tracepoint_field {
	const char *name, *type; /* the type as the format spells it, such as "const char *" */
	u32 offset, size, element_size;
	u32 end_of_u32,
		end_of_u64; /* in the payload, if it is such a number in the host's byte order; else UINT32_MAX */
	bool is_common, is_signed, is_pointer, is_array, is_string;
	bool is_dynamic, is_relative; /* it holds the place of its bytes: __data_loc and __rel_loc */
	bool swap;
	const struct notation *notation; /* see notation.h; may be NULL */
};

u64 field__number_slowly(const struct tracepoint_field *field, const u8 *at);

/* A signed one is extended to 64 bits. Zero for a NULL field, an array, or a payload that ends before it. */
static inline u64 field__number(const struct tracepoint_field *field, const struct sample *sample)
{
	if (unlikely(!field || field->offset + field->size > sample->raw_size))
		return 0;

	const u8 *at = sample->raw + field->offset;

	if (likely(field->size == sizeof(u32) && !field->swap))
		return field->is_signed ? (u64)(s32)load_u32(at) : load_u32(at);
	if (field->size == sizeof(u64) && !field->swap)
		return load_u64(at);
	return field__number_slowly(field, at);
}

/* The bytes of any field, fixed or dynamic. Empty for a NULL field, or when they lie outside the payload. */
struct cursor field__bytes(const struct tracepoint_field *field, const struct sample *sample);

/* A string field's text, which is neither terminated nor escaped. Never NULL. */
const char *field__text(const struct tracepoint_field *field, const struct sample *sample, size_t *length);
