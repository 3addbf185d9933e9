#include "util/tracepoint/field.h"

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
