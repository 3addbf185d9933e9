/*
 * The numeric expressions of a print format, compiled from libtraceevent's tree into one that any thread may
 * evaluate. They follow libtraceevent's arithmetic, not C's: everything is unsigned and 64 bits wide.
 */
#pragma once

#include <event-parse.h>

#include "util/base/arena.h"
#include "util/base/cursor.h"

/* It holds every fixed field of its format. */
struct payload {
	const u8 *bytes;
	size_t size;
	bool swap;
};

/* The fixed place of a field. */
struct field_place {
	u32 offset, size;
};

/* Zero for sizes other than 1, 2, 4 and 8. */
static inline u64 payload__number(const struct payload *payload, struct field_place place)
{
	struct cursor cursor = { payload->bytes + place.offset, payload->bytes + place.offset + place.size,
		                 payload->swap, false };

	switch (place.size) {
	case 1:
		return cursor__u8(&cursor);
	case 2:
		return cursor__u16(&cursor);
	case 4:
		return cursor__u32(&cursor);
	case 8:
		return cursor__u64(&cursor);
	default:
		return 0;
	}
}

static inline struct field_place field__place(const struct tep_format_field *field)
{
	return (struct field_place){ (u32)field->offset, (u32)field->size };
}

/* NULL for a shape that is not covered. */
const struct expression *expression__compile(struct arena *arena, struct tep_event *event,
                                             const struct tep_print_arg *arg);

const struct expression *expression__of_field(struct arena *arena, const struct tep_format_field *field);

/* An array element outside the payload is zero, and so is a quotient by zero. */
u64 expression__evaluate(const struct expression *expression, const struct payload *payload);

/* Whether `arg` is "a ? b : c". Its `op.right` then holds b and c. */
bool print_arg__is_choice(const struct tep_print_arg *arg);
