/* A growable byte buffer with fast number formatting. A zeroed one is empty. */
#pragma once

#include <stdarg.h>

#include "util/base/error.h"

struct outbuf {
	char *data;
	size_t size, capacity;
};

void outbuf__grow(struct outbuf *out, size_t extra);
void outbuf__free(struct outbuf *out);
#define auto_outbuf __attribute__((cleanup(outbuf__free)))

/* Room for `extra` more bytes. The caller fills some and adds that many to `size`. */
static inline char *outbuf__reserve(struct outbuf *out, size_t extra)
{
	if (unlikely(out->capacity - out->size <= extra))
		outbuf__grow(out, extra);
	return out->data + out->size;
}

static inline void outbuf__put(struct outbuf *out, const void *bytes, size_t size)
{
	if (size)
		memcpy(outbuf__reserve(out, size), bytes, size);
	out->size += size;
}

static inline void outbuf__putc(struct outbuf *out, char c)
{
	*outbuf__reserve(out, 1) = c;
	out->size++;
}

static inline void outbuf__puts(struct outbuf *out, const char *text)
{
	outbuf__put(out, text, strlen(text));
}

/* Appends `count` copies of `c`; nothing when the count is negative. */
static inline void outbuf__fill(struct outbuf *out, char c, s64 count)
{
	if (count <= 0)
		return;
	memset(outbuf__reserve(out, (size_t)count), c, (size_t)count);
	out->size += (size_t)count;
}

/* Binary, in the host's byte order. */
static inline void outbuf__put_u32(struct outbuf *out, u32 value)
{
	outbuf__put(out, &value, sizeof(value));
}

static inline void outbuf__put_u64(struct outbuf *out, u64 value)
{
	outbuf__put(out, &value, sizeof(value));
}

/* With its terminator. */
static inline void outbuf__put_string(struct outbuf *out, const char *text)
{
	outbuf__put(out, text, strlen(text) + 1);
}

/* Appends zeros until what follows `start` is whole 64-bit words. */
static inline void outbuf__align(struct outbuf *out, size_t start)
{
	outbuf__fill(out, 0, (s64)((start - out->size) % sizeof(u64)));
}

/* Writes all 16 hex digits of `value`, with `pad` in place of leading zeros. */
void format_hex16(char digits[16], u64 value, char pad);

/* Numbers are right-aligned in `width` columns. */
void outbuf__put_hex(struct outbuf *out, u64 value, int width, char pad);
void outbuf__put_unsigned(struct outbuf *out, u64 value, int width, char pad);
void outbuf__put_signed(struct outbuf *out, s64 value, int width);

/* With a point before the last three digits. */
void outbuf__put_thousandths(struct outbuf *out, u64 thousandths, int width);

/* As "%*.2f" and "%*.3f". */
void outbuf__put_hundredths(struct outbuf *out, double value, int width);
void outbuf__put_three_decimals(struct outbuf *out, double value, int width);

/* Seconds, right-aligned in `width` columns, a point, and 6 or 9 digits. */
void outbuf__put_time(struct outbuf *out, u64 ns, int width, bool nanoseconds);

/* Text from a recording or a process. Control characters become \xNN, so they cannot steer a terminal. */
void outbuf__put_name(struct outbuf *out, const char *name);
void outbuf__put_name_between(struct outbuf *out, const char *before, const char *name, const char *after);
void outbuf__put_escaped(struct outbuf *out, const char *text, size_t length);

/* Pads the text from `start` on to `width` columns: on the left if positive, on the right if negative. */
void outbuf__pad(struct outbuf *out, size_t start, int width);
void outbuf__put_name_padded(struct outbuf *out, const char *name, int width);

void outbuf__printf(struct outbuf *out, const char *format, ...) PRINTF(2, 3);
void outbuf__vprintf(struct outbuf *out, const char *format, va_list args) PRINTF(2, 0);

/* The contents as a C string, valid until the next change. */
char *outbuf__string(struct outbuf *out);

/* Writes the contents to `fd` and empties the buffer. */
int outbuf__flush(struct outbuf *out, int fd, struct error *err);
