#include "util/symbol/shorten.h"

#include "util/base/text.h"

#define DEEPEST_KEPT 3

/* The length of a word at `at` whose brackets open or close nothing, such as "operator<<" or "->"; else zero. */
static size_t plain_word(const char *at)
{
	static const char *const words[] = {
		"operator<=>", "operator<<=",
		"operator>>=", "operator->*",
		"operator<<",  "operator>>",
		"operator<=",  "operator>=",
		"operator->",  "operator()",
		"operator<",   "operator>",
		"->",          "(anonymous namespace)",
		"(inlined)",
	};

	for (size_t i = 0; (*at == 'o' || *at == '-' || *at == '(') && i < ARRAY_SIZE(words); i++) {
		if (starts_with(at, words[i]))
			return strlen(words[i]);
	}
	return 0;
}

/* Rust's "<Type as Trait>::method" and "module::<impl Trait for Type>::method": these brackets hold the subject. */
static bool opens_subject(const char *name, const char *at)
{
	return *at == '<' && (at == name || starts_with(at, "<impl "));
}

/* Keeps what lies in at most `kept` brackets. Returns false when they do not pair up. */
static bool collapse(const char *name, int kept, struct outbuf *out)
{
	int depth = 0, subject = 0;

	for (const char *at = name; *at;) {
		const size_t word = plain_word(at), length = word ? word : 1;
		const bool opens = !word && (*at == '<' || *at == '('), closes = !word && (*at == '>' || *at == ')');

		depth -= closes;
		if (depth < 0)
			return false;
		if (depth <= kept + subject)
			outbuf__put(out, at, length);
		if (opens && !depth)
			subject = opens_subject(name, at);
		if (opens && depth == kept + subject && at[1] != '>' && at[1] != ')')
			outbuf__puts(out, "..");
		depth += opens;
		at += length;
	}
	return !depth;
}

void shorten_name(struct outbuf *out, size_t start)
{
	if (out->size - start <= SHORT_NAME_BYTES)
		return;

	auto_free char *name = xstrndup(out->data + start, out->size - start);

	for (int kept = DEEPEST_KEPT; kept >= 0 && out->size - start > SHORT_NAME_BYTES; kept--) {
		out->size = start;
		if (!collapse(name, kept, out)) {
			out->size = start;
			outbuf__puts(out, name);
			return;
		}
	}
}
