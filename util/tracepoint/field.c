#include "util/tracepoint/field.h"

u64 field__number_slowly(const struct tracepoint_field *field, const u8 *at)
{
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

struct cursor field__bytes(const struct tracepoint_field *field, const struct sample *sample)
{
	if (!field || !sample->raw || field->offset + field->size > sample->raw_size)
		return (struct cursor){ 0 };

	u32 offset = field->offset, size = field->size;

	if (field->is_dynamic) {
		const u64 location = field__number(field, sample);

		offset = (field->is_relative ? offset + size : 0) + (u16)location;
		size = (u16)(location >> 16);
	} else if (!size) { /* an array that takes the rest */
		size = sample->raw_size - offset;
	}
	if (offset + size > sample->raw_size)
		return (struct cursor){ 0 };
	return (struct cursor){ sample->raw + offset, sample->raw + offset + size, field->swap, false };
}

const char *field__text(const struct tracepoint_field *field, const struct sample *sample, size_t *length)
{
	const struct cursor bytes = field__bytes(field, sample);
	const char *text = cursor__left(&bytes) ? (const char *)bytes.at : "";

	*length = strnlen(text, cursor__left(&bytes));
	return text;
}
