/* The part of the protocol buffer wire format that pprof and Perfetto need: integers, bytes and nested messages. */
#pragma once

#include "util/base/outbuf.h"

#define MAX_VARINT_SIZE 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

static inline void protobuf__put_varint(struct outbuf *out, u64 value)
{
	char *at = outbuf__reserve(out, MAX_VARINT_SIZE);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	out->size = (size_t)(at - out->data);
}

/* Zero is every field's default, and is left out. */
static inline void protobuf__put_number(struct outbuf *out, u32 field, u64 value)
{
	if (!value)
		return;
	protobuf__put_varint(out, field << 3 | WIRE_VARINT);
	protobuf__put_varint(out, value);
}

static inline void protobuf__put_bytes(struct outbuf *out, u32 field, const void *bytes, size_t size)
{
	protobuf__put_varint(out, field << 3 | WIRE_BYTES);
	protobuf__put_varint(out, size);
	outbuf__put(out, bytes, size);
}

/* Moves a finished message, or a packed array, into `out`. */
static inline void protobuf__nest(struct outbuf *out, u32 field, struct outbuf *inner)
{
	protobuf__put_bytes(out, field, inner->data, inner->size);
	inner->size = 0;
}
