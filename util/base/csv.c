#include "util/base/csv.h"

void csv__quote(struct outbuf *out, size_t start, const char *separator)
{
	const size_t end = out->size;

	/* A long separator can also begin in the name's last characters. */
	outbuf__puts(out, separator);

	const char *text = outbuf__string(out) + start, *first = text + strspn(text, " ");
	const char *last = out->data + end - 1;
	const bool is_negative = first < last && *first == '-' && first + strspn(first + 1, "0123456789") >= last;
	const bool is_formula = first <= last && strchr("=+-@", *first) && !is_negative;
	const bool is_quoted =
		strstr(text, separator) <= last || memchr(text, '"', end - start) || (is_formula && *separator == '\'');

	out->size = end;
	if (!is_formula && !is_quoted)
		return;

	auto_free char *name = xstrndup(text, end - start);

	out->size = start;
	outbuf__fill(out, '"', is_quoted);
	outbuf__fill(out, '\'', is_formula);
	for (const char *at = name; *at; at++)
		outbuf__fill(out, *at, *at == '"' ? 2 : 1);
	outbuf__fill(out, '"', is_quoted);
}

void csv__put_name(struct outbuf *out, const char *name, const char *separator)
{
	const size_t start = out->size;

	outbuf__put_name(out, name);
	csv__quote(out, start, separator);
}

const char *csv__separator(const char *typed)
{
	return typed && !strcmp(typed, "\\t") ? "\t" : typed;
}
