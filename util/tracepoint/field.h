/* One field of a tracepoint's payload. Look it up once by name, then read it from each sample. */
#pragma once

#include "util/base/cursor.h"
#include "util/event/sample.h"

struct tracepoint_field {
	const char *name, *type; /* the type as the format spells it, such as "const char *" */
	u32 offset, size, element_size;

	/* Where it ends in the payload, if it is such a number in the host's byte order; else UINT32_MAX. */
	u32 end_of_u32, end_of_u64;
	bool is_common, is_signed, is_pointer, is_array, is_string;
	bool is_dynamic, is_relative; /* it holds the place of its bytes: __data_loc and __rel_loc */
	bool swap;
	const struct notation *notation; /* see notation.h; may be NULL */
};

u64 field__number_slowly(const struct tracepoint_field *field, const u8 *at);

/* A signed one is extended to 64 bits. Zero for a NULL field, an array, or a payload that ends before it. */
static inline u64 field__number(const struct tracepoint_field *field, const struct sample *sample)
{
	if (unlikely(!field))
		return 0;
	if (field->end_of_u64 <= sample->raw_size)
		return load_u64(sample->raw + field->end_of_u64 - sizeof(u64));
	if (unlikely(field->end_of_u32 > sample->raw_size))
		return field->offset + field->size > sample->raw_size
		               ? 0
		               : field__number_slowly(field, sample->raw + field->offset);

	const u32 number = load_u32(sample->raw + field->end_of_u32 - sizeof(u32));

	return field->is_signed ? (u64)(s32)number : number;
}

/* The bytes of any field, fixed or dynamic. Empty for a NULL field, or when they lie outside the payload. */
struct cursor field__bytes(const struct tracepoint_field *field, const struct sample *sample);

/* A string field's text, which is neither terminated nor escaped. Never NULL. */
const char *field__text(const struct tracepoint_field *field, const struct sample *sample, size_t *length);
