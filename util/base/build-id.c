#include "util/base/build-id.h"

#include <ctype.h>
#include <elf.h>

#include "util/base/cursor.h"

struct build_id build_id__from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (u8)MIN(size, BUILD_ID_MAX_SIZE) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return !a->size == !b->size && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

const char *build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	char *at = text;

	for (size_t i = 0; i < id->size; i++) {
		*at++ = digits[id->bytes[i] >> 4];
		*at++ = digits[id->bytes[i] & 0xf];
	}
	*at = '\0';
	return text;
}

bool build_id__parse(struct build_id *id, const char *text)
{
	const size_t length = strlen(text);

	*id = (struct build_id){ 0 };
	if (!length || length % 2 || length >= BUILD_ID_TEXT_SIZE)
		return false;
	for (size_t i = 0; i < length; i++) {
		const int c = tolower((u8)text[i]);

		if (!isxdigit(c))
			return false;
		id->bytes[i / 2] = (u8)(id->bytes[i / 2] << 4 | (isdigit(c) ? c - '0' : c - 'a' + 10));
	}
	id->size = (u8)(length / 2);
	return true;
}

bool build_id__from_notes(struct build_id *id, const void *notes, size_t size, bool swap)
{
	struct cursor cursor = cursor__over(notes, size, swap);

	while (cursor__left(&cursor)) {
		const u64 name_size = cursor__u32(&cursor), value_size = cursor__u32(&cursor);
		const u32 type = cursor__u32(&cursor);
		const void *name = cursor__take(&cursor, ALIGN_UP(name_size, 4));
		const void *value = cursor__take(&cursor, value_size);

		if (!name || !value)
			break;
		if (type == NT_GNU_BUILD_ID && value_size && name_size == 4 && !memcmp(name, "GNU", 4)) {
			*id = build_id__from(value, value_size);
			return true;
		}
		cursor__take(&cursor, ALIGN_UP(value_size, 4) - value_size);
	}
	return false;
}
