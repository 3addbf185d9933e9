#include "util/base/json.h"

#include "util/base/text.h"

/* The last two end a line in JavaScript. */
static bool needs_escape(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

static size_t literal_prefix(const char *text, size_t length)
{
	size_t at = 0;

	while (at < length && text[at] >= ' ' && text[at] <= '~' && text[at] != '"' && text[at] != '\\')
		at++;
	return at;
}

/* Returns the bytes consumed. */
static size_t put_character(struct outbuf *out, const char *text, size_t length)
{
	u32 code;
	const size_t size = utf8_decode(text, length, &code);

	if (!size) {
		outbuf__puts(out, "\\\\x");
		outbuf__put_hex(out, (u8)*text, 2, '0');
		return 1;
	}
	if (needs_escape(code)) {
		outbuf__puts(out, "\\u");
		outbuf__put_hex(out, code, 4, '0');
		return size;
	}
	if (code == '"' || code == '\\')
		outbuf__putc(out, '\\');
	outbuf__put(out, text, size);
	return size;
}

void json__put_text(struct outbuf *out, const char *text, size_t length)
{
	outbuf__putc(out, '"');
	for (size_t at = 0; at < length;) {
		const size_t literal = literal_prefix(text + at, length - at);

		outbuf__put(out, text + at, literal);
		at += literal;
		if (at < length)
			at += put_character(out, text + at, length - at);
	}
	outbuf__putc(out, '"');
}

void json__put_string(struct outbuf *out, const char *text)
{
	json__put_text(out, text, strlen(text));
}
