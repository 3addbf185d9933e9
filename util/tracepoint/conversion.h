/* One % conversion of a print format: how it is written, and how it prints a number or a string. */
#pragma once

#include "util/base/outbuf.h"

#define CONVERSION_MAX_WIDTH 4096
#define NO_PRECISION (-1)

struct printf_conversion {
	char letter;
	char extension; /* the letter after %p, as in %pS, or zero */
	u8 bits;        /* of the number that it takes */
	bool left_aligned, zero_padded, prefixed;
	bool width_is_argument, precision_is_argument;
	int width, precision;
};

/* `text` follows the '%'. Returns where the conversion ends, or NULL when it is malformed or absurdly wide. */
const char *conversion__parse(struct printf_conversion *conversion, const char *text);

void conversion__put_number(const struct printf_conversion *conversion, u64 value, struct outbuf *out);
void conversion__put_string(const struct printf_conversion *conversion, const char *text, size_t length,
                            struct outbuf *out);
