#include "util/base/markup.h"

/* What stands for the character at `text`, and how many bytes that takes. NULL when outbuf can deal with it. */
static const char *replacement(const char *text, size_t length, size_t *taken)
{
	*taken = 1;
	switch (*text) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	default:
		break;
	}

	/* U+FFFE and U+FFFF are valid UTF-8, but not XML. */
	if (length < 3 || memcmp(text, "\xef\xbf", 2) != 0 || ((u8)text[2] | 1) != 0xbf)
		return NULL;
	*taken = 3;
	return (u8)text[2] == 0xbe ? "\\xef\\xbf\\xbe" : "\\xef\\xbf\\xbf";
}

void markup__put_text(struct outbuf *out, const char *text, size_t length)
{
	size_t written = 0;

	for (size_t at = 0, taken; at < length; at += taken) {
		const char *instead = replacement(text + at, length - at, &taken);

		if (!instead)
			continue;
		outbuf__put_escaped(out, text + written, at - written);
		outbuf__puts(out, instead);
		written = at + taken;
	}
	outbuf__put_escaped(out, text + written, length - written);
}
