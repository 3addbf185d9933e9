#include "util/tracepoint/conversion.h"

#include <ctype.h>

static const char *parse_count(const char *text, int *count, bool *is_argument)
{
	*count = 0;
	*is_argument = *text == '*';
	if (*is_argument)
		return text + 1;
	for (; isdigit((u8)*text); text++)
		*count = MIN(*count * 10 + (*text - '0'), CONVERSION_MAX_WIDTH + 1);
	return text;
}

const char *conversion__parse(struct printf_conversion *conversion, const char *text)
{
	*conversion = (struct printf_conversion){ .bits = 32, .precision = NO_PRECISION };
	for (; *text == '-' || *text == '0' || *text == '#'; text++) {
		conversion->left_aligned |= *text == '-';
		conversion->zero_padded |= *text == '0';
		conversion->prefixed |= *text == '#';
	}
	text = parse_count(text, &conversion->width, &conversion->width_is_argument);
	if (*text == '.')
		text = parse_count(text + 1, &conversion->precision, &conversion->precision_is_argument);
	if (*text == 'h') {
		conversion->bits = text[1] == 'h' ? 8 : 16;
		text += text[1] == 'h' ? 2 : 1;
	} else if (*text == 'l' || *text == 'L' || *text == 'z') {
		conversion->bits = 64;
		text += text[0] == 'l' && text[1] == 'l' ? 2 : 1;
	}
	if (!*text || !strchr("diuxXocsp", *text) ||
	    MAX(conversion->width, conversion->precision) > CONVERSION_MAX_WIDTH)
		return NULL;
	conversion->letter = *text++;
	if (conversion->letter == 'p') {
		conversion->bits = 64;
		conversion->extension = isalnum((u8)*text) ? *text++ : 0;
	}
	return text;
}

void conversion__put_string(const struct printf_conversion *conversion, const char *text, size_t length,
                            struct outbuf *out)
{
	if (conversion->precision >= 0)
		length = MIN(length, (size_t)conversion->precision);

	const s64 padding = conversion->width - (s64)length;

	outbuf__fill(out, ' ', conversion->left_aligned ? 0 : padding);
	outbuf__put(out, text, length);
	outbuf__fill(out, ' ', conversion->left_aligned ? padding : 0);
}

/* Writes backwards from `end`, and nothing for zero. */
static char *write_digits(char *end, u64 value, char letter)
{
	if (letter == 'd' || letter == 'i' || letter == 'u') {
		for (; value; value /= 10)
			*--end = (char)('0' + value % 10);
	} else if (letter == 'o') {
		for (; value; value /= 8)
			*--end = (char)('0' + value % 8);
	} else {
		for (const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef"; value; value /= 16)
			*--end = digits[value % 16];
	}
	return end;
}

static const char *radix_prefix(const struct printf_conversion *conversion, u64 value)
{
	if (conversion->letter == 'p' || (conversion->prefixed && value && conversion->letter == 'x'))
		return "0x";
	return conversion->prefixed && value && conversion->letter == 'X' ? "0X" : "";
}

static void put_any_number(const struct printf_conversion *conversion, u64 magnitude, bool negative, struct outbuf *out)
{
	char buffer[24];
	const char *digits = write_digits(buffer + sizeof(buffer), magnitude, conversion->letter);
	const char *prefix = negative ? "-" : radix_prefix(conversion, magnitude);
	const s64 count = buffer + sizeof(buffer) - digits, length = count + (s64)strlen(prefix);
	s64 zeros = (conversion->precision < 0 ? 1 : conversion->precision) - count;

	zeros = MAX(zeros, conversion->prefixed && conversion->letter == 'o');
	if (conversion->zero_padded && !conversion->left_aligned && conversion->precision < 0)
		zeros = MAX(zeros, conversion->width - length);

	const s64 padding = conversion->width - length - zeros;

	outbuf__fill(out, ' ', conversion->left_aligned ? 0 : padding);
	outbuf__puts(out, prefix);
	outbuf__fill(out, '0', zeros);
	outbuf__put(out, digits, (size_t)count);
	outbuf__fill(out, ' ', conversion->left_aligned ? padding : 0);
}

void conversion__put_number(const struct printf_conversion *conversion, u64 value, struct outbuf *out)
{
	const int unused_bits = 64 - conversion->bits;
	const char letter = conversion->letter, pad = conversion->zero_padded ? '0' : ' ';
	const bool negative = (letter == 'd' || letter == 'i') && (s64)(value << unused_bits) < 0;
	const u64 magnitude = (negative ? -value : value) << unused_bits >> unused_bits;
	const bool plain = !negative && !conversion->left_aligned && !conversion->prefixed && conversion->precision < 0;

	if (plain && (letter == 'd' || letter == 'u'))
		outbuf__put_unsigned(out, magnitude, conversion->width, pad);
	else if (plain && letter == 'x')
		outbuf__put_hex(out, magnitude, conversion->width, pad);
	else if (letter == 'p' && !value)
		conversion__put_string(conversion, "(nil)", strlen("(nil)"), out);
	else
		put_any_number(conversion, magnitude, negative, out);
}
