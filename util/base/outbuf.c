#include "util/base/outbuf.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>

#include "util/base/io.h"
#include "util/base/text.h"

void outbuf__grow(struct outbuf *out, size_t extra)
{
	out->capacity = MAX(out->size + extra + 64, out->capacity * 2);
	out->data = xreallocarray(out->data, out->capacity, 1);
}

void outbuf__free(struct outbuf *out)
{
	free(out->data);
	*out = (struct outbuf){ 0 };
}

/* Eight hex digits at once, most significant in the top byte. */
static u64 hex_digits(u32 value)
{
	u64 nibbles = value;

	nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = (nibbles | nibbles << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);

	const u64 is_letter = ((nibbles + UINT64_C(0x0606060606060606)) >> 4) & UINT64_C(0x0101010101010101);

	return nibbles + UINT64_C(0x3030303030303030) + is_letter * ('a' - '0' - 10);
}

static int count_hex_digits(u64 value)
{
	return 16 - __builtin_clzll(value | 1) / 4;
}

void format_hex16(char digits[16], u64 value, char pad)
{
	const int leading = 16 - count_hex_digits(value);
	const unsigned __int128 padded = ~(~(unsigned __int128)0 >> (leading * 8));
	const u64 zero_to_pad = UINT64_C(0x0101010101010101) * (u8)(pad ^ '0');
	const u64 halves[2] = {
		htobe64(hex_digits((u32)(value >> 32)) ^ ((u64)(padded >> 64) & zero_to_pad)),
		htobe64(hex_digits((u32)value) ^ ((u64)padded & zero_to_pad)),
	};

	memcpy(digits, halves, sizeof(halves));
}

void outbuf__put_hex(struct outbuf *out, u64 value, int width, char pad)
{
	const int length = MAX(count_hex_digits(value), MIN(width, 16));
	char digits[32] = { 0 };

	outbuf__fill(out, pad, width - 16);
	if (length == 16) {
		format_hex16(outbuf__reserve(out, 16), value, pad);
		out->size += 16;
		return;
	}
	format_hex16(digits, value, pad);
	memcpy(outbuf__reserve(out, 16), digits + 16 - length, 16);
	out->size += (size_t)length;
}

/* Padding of a fixed size needs no call. */
#define PIECE 32
#define EIGHT_DIGITS 100000000

/* clang-format off */
#define TEN(n) 0x00##n, 0x01##n, 0x02##n, 0x03##n, 0x04##n, 0x05##n, 0x06##n, 0x07##n, 0x08##n, 0x09##n
#define HUNDRED(n) TEN(00##n), TEN(01##n), TEN(02##n), TEN(03##n), TEN(04##n), \
                   TEN(05##n), TEN(06##n), TEN(07##n), TEN(08##n), TEN(09##n)

static const u32 three_digits[1000] = { HUNDRED(00), HUNDRED(01), HUNDRED(02), HUNDRED(03), HUNDRED(04),
                                        HUNDRED(05), HUNDRED(06), HUNDRED(07), HUNDRED(08), HUNDRED(09) };
/* clang-format on */

static const u32 powers_of_ten[] = { 0, 10, 100, 1000, 10000, 100000, 1000000, 10000000, EIGHT_DIGITS };

/* The values of eight decimal digits, the most significant in the lowest byte. No group waits for another. */
static inline u64 decimal_digits(u32 value)
{
	const u32 thousands = value / 1000, millions = value / 1000000;

	return three_digits[millions] >> 8 | (u64)three_digits[thousands - 1000 * millions] << 16 |
	       (u64)three_digits[value - 1000 * thousands] << 40;
}

/* Of those eight, without waiting for them. 1233 / 4096 is the decimal logarithm of two. */
static inline int count_digits(u32 value)
{
	const int estimate = (32 - __builtin_clz(value | 1)) * 1233 >> 12;

	return estimate + (value >= powers_of_ten[estimate]);
}

/* Writes eight bytes, of which the last `count` digits come first. */
static inline void store_digits(char *at, u64 digits, int count)
{
	const u64 text = htole64((digits + UINT64_C(0x3030303030303030)) >> 8 * (8 - count));

	memcpy(at, &text, sizeof(text));
}

static inline bool fits_in_column(u64 value, int width)
{
	return width > 0 && width <= 16 && value < powers_of_ten[MIN(width, 8)];
}

/* No address here depends on the digits, so the processor need not wait for them. It may write 16 bytes. */
static inline void store_in_column(char *at, u32 value, int width, char pad)
{
	const u64 digits = decimal_digits(value), each_byte = UINT64_C(0x0101010101010101);
	const u64 leading = BIT(__builtin_ctzll(digits | BIT(56)) & 56) - 1;
	const u64 text = (digits + '0' * each_byte) ^ ((u8)(pad ^ '0') * each_byte & leading);

	memset(at, pad, 8);
	memcpy(at + MAX(width - 8, 0), &(u64){ htole64(text >> 8 * MAX(8 - width, 0)) }, sizeof(text));
}

static inline __attribute__((always_inline)) void put_decimal(struct outbuf *out, u64 value, bool negative, int width,
                                                              char pad)
{
	u32 lower[2];
	int groups = 0;

	if (!negative && fits_in_column(value, width)) {
		store_in_column(outbuf__reserve(out, 16), (u32)value, width, pad);
		out->size += (size_t)width;
		return;
	}
	for (; unlikely(value >= EIGHT_DIGITS); value /= EIGHT_DIGITS)
		lower[groups++] = (u32)(value % EIGHT_DIGITS);
	if (unlikely(width > PIECE))
		outbuf__fill(out, pad, width - PIECE);

	const u64 leading = decimal_digits((u32)value);
	const int count = count_digits((u32)value), digits = count + 8 * groups;
	const int length = MAX(digits + negative, MIN(width, PIECE));
	char *at = (char *)memset(outbuf__reserve(out, PIECE + 8), pad, PIECE) + length - digits;

	out->size += (size_t)length;
	if (negative)
		at[-1] = '-';
	store_digits(at, leading, count);
	for (at += count; groups; at += 8)
		store_digits(at, decimal_digits(lower[--groups]), 8);
}

static inline __attribute__((always_inline)) void put_fixed_point(struct outbuf *out, u64 value, u32 unit, int decimals,
                                                                  int width)
{
	char *at = outbuf__reserve(out, PIECE);

	/* Most fit in one word of digits, and in the columns of two words. */
	if (value < EIGHT_DIGITS && decimals < 8 && width > 8 && width <= 16) {
		const u64 digits = decimal_digits((u32)value);
		const int zeros = __builtin_ctzll(digits | BIT(8 * (7 - decimals))) / 8;
		const u64 text = htole64(digits + UINT64_C(0x3030303030303030) -
		                         (UINT64_C(0x1010101010101010) & (BIT(8 * zeros) - 1)));

		out->size += (size_t)width;
		memset(at, ' ', 8);
		memcpy(at + width - 9, &text, sizeof(text));
		at[width - decimals - 1] = '.';
		store_digits(at + width - decimals, digits, decimals);
		return;
	}

	const u32 fraction = (u32)(value % unit);

	outbuf__put_unsigned(out, value / unit, width - decimals - 1, ' ');
	at = outbuf__reserve(out, 16);
	out->size += (size_t)decimals + 1;
	*at++ = '.';
	if (decimals > 8)
		*at++ = (char)('0' + fraction / EIGHT_DIGITS);
	store_digits(at, decimal_digits(decimals > 8 ? fraction % EIGHT_DIGITS : fraction), MIN(decimals, 8));
}

void outbuf__put_unsigned(struct outbuf *out, u64 value, int width, char pad)
{
	put_decimal(out, value, false, width, pad);
}

void outbuf__put_signed(struct outbuf *out, s64 value, int width)
{
	put_decimal(out, value < 0 ? -(u64)value : (u64)value, value < 0, width, ' ');
}

static inline __attribute__((always_inline)) void put_real(struct outbuf *out, double value, u32 unit, int decimals,
                                                           int width)
{
	const double scaled = value * unit;

	/* Near a tie the product's rounding error could decide the digit, so printf settles it exactly. */
	if (signbit(scaled) || !(scaled < 1e9) || fabs(scaled - (double)(u64)scaled - 0.5) < 1e-6)
		outbuf__printf(out, "%*.*f", width, decimals, value);
	else
		put_fixed_point(out, (u64)lrint(scaled), unit, decimals, width);
}

void outbuf__put_hundredths(struct outbuf *out, double value, int width)
{
	put_real(out, value, 100, 2, width);
}

void outbuf__put_three_decimals(struct outbuf *out, double value, int width)
{
	put_real(out, value, 1000, 3, width);
}

void outbuf__put_thousandths(struct outbuf *out, u64 thousandths, int width)
{
	put_fixed_point(out, thousandths, 1000, 3, width);
}

void outbuf__put_time(struct outbuf *out, u64 ns, int width, bool nanoseconds)
{
	if (nanoseconds)
		put_fixed_point(out, ns, 1000000000, 9, width + 10);
	else
		put_fixed_point(out, ns / NSEC_PER_USEC, 1000000, 6, width + 7);
}

void outbuf__put_escaped(struct outbuf *out, const char *text, size_t length)
{
	while (length) {
		size_t clean = text_plain_prefix(text, length);
		u32 code = 0;

		if (clean < length) {
			outbuf__put(out, text, clean);
			text += clean;
			length -= clean;
			clean = utf8_decode(text, length, &code);
			if (clean && code >= 0xa0) {
				outbuf__put(out, text, clean);
			} else {
				outbuf__puts(out, "\\x");
				outbuf__put_hex(out, (u8)*text, 2, '0');
				clean = 1;
			}
		} else {
			outbuf__put(out, text, clean);
		}
		text += clean;
		length -= clean;
	}
}

void outbuf__put_name(struct outbuf *out, const char *name)
{
	outbuf__put_escaped(out, name, strlen(name));
}

void outbuf__put_name_between(struct outbuf *out, const char *before, const char *name, const char *after)
{
	outbuf__puts(out, before);
	outbuf__put_name(out, name);
	outbuf__puts(out, after);
}

void outbuf__pad(struct outbuf *out, size_t start, int width)
{
	outbuf__reserve(out, (size_t)abs(width));

	const size_t length = out->size - start;
	const s64 padding = abs(width) - (s64)text_width(out->data + start, length);

	outbuf__fill(out, ' ', padding);
	if (width > 0 && padding > 0) {
		memmove(out->data + start + padding, out->data + start, length);
		memset(out->data + start, ' ', (size_t)padding);
	}
}

void outbuf__put_name_padded(struct outbuf *out, const char *name, int width)
{
	const size_t start = out->size;

	outbuf__put_name(out, name);
	outbuf__pad(out, start, width);
}

void outbuf__vprintf(struct outbuf *out, const char *format, va_list args)
{
	va_list again;

	va_copy(again, args);
	outbuf__reserve(out, 128);

	const size_t room = out->capacity - out->size;
	const int length = vsnprintf(out->data + out->size, room, format, args);

	if (length > 0) {
		if ((size_t)length >= room)
			vsnprintf(outbuf__reserve(out, (size_t)length), (size_t)length + 1, format, again);
		out->size += (size_t)length;
	}
	va_end(again);
}

void outbuf__printf(struct outbuf *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	outbuf__vprintf(out, format, args);
	va_end(args);
}

char *outbuf__string(struct outbuf *out)
{
	*outbuf__reserve(out, 1) = '\0';
	return out->data;
}

int outbuf__flush(struct outbuf *out, int fd, struct error *err)
{
	const size_t size = out->size;

	out->size = 0;
	return write_all(fd, out->data, size) ? error__errno(err, "cannot write the output") : 0;
}
