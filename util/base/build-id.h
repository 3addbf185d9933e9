/* The identity of a binary: the contents of its GNU build-id note. */
#pragma once

#include "util/base/base.h"

#define BUILD_ID_MAX_SIZE 20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

struct build_id {
	u8 bytes[BUILD_ID_MAX_SIZE]; /* zero after `size` */
	u8 size;                     /* zero when unknown */
};

/* Longer ids are cut to the 20 bytes that a recording can hold. */
struct build_id build_id__from(const void *bytes, size_t size);

/* Old recordings pad short ids with zeros and omit the size, so the padding is not compared. */
bool build_id__equal(const struct build_id *a, const struct build_id *b);
const char *build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
bool build_id__parse(struct build_id *id, const char *text);

/* Searches a sequence of ELF notes. */
bool build_id__from_notes(struct build_id *id, const void *notes, size_t size, bool swap);
