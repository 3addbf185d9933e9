#include "util/cli/manual.h"

#include "util/base/text.h"

static const struct {
	const char *name, *text;
} pages[] = {
#include "manual-pages.inc"
};

static const char *without_prefix(const char *name)
{
	return after_prefix(name, "perf-") ?: name;
}

const char *manual__page_name(size_t index)
{
	return index < ARRAY_SIZE(pages) ? without_prefix(pages[index].name) : NULL;
}

static void put_line(struct outbuf *out, int indent, const char *line, size_t length, bool verbatim)
{
	outbuf__fill(out, ' ', length ? indent : 0);
	for (size_t i = 0; i < length; i++) {
		if (verbatim || line[i] != '`')
			outbuf__putc(out, line[i]);
	}
	outbuf__putc(out, '\n');
}

/* Covers the AsciiDoc that the pages use: headings, labelled lists, listings and tables. */
static void render(const char *text, struct outbuf *out)
{
	bool in_listing = false;
	int indent = 4;

	for (size_t length; *text; text += length + 1) {
		length = strcspn(text, "\n");
		if (starts_with(text, "----\n")) {
			in_listing = !in_listing;
		} else if (in_listing) {
			put_line(out, indent + 4, text, length, true);
		} else if (*text == '=') {
			const size_t marks = MIN(strspn(text, "=") + 1, length);

			put_line(out, marks > 3 ? 2 : 0, text + marks, length - marks, false);
		} else if (length > 2 && starts_with(text + length - 2, "::")) {
			put_line(out, 4, text, length - 2, false);
			indent = 8;
		} else if (starts_with(text, "+\n")) {
			outbuf__putc(out, '\n');
		} else if (!starts_with(text, "|===") && *text != ':' && !(*text == '[' && text[length - 1] == ']')) {
			indent = length ? indent : 4;
			put_line(out, indent, text, length, false);
		}
	}
}

bool manual__format(const char *name, struct outbuf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		if (!strcmp(manual__page_name(i), without_prefix(name))) {
			render(pages[i].text, out);
			return true;
		}
	}
	return false;
}
