#include "util/symbol/name-pattern.h"

#include <fnmatch.h>

#include "util/base/text.h"
#include "util/symbol/symtab.h"

size_t operator_name_length(const char *text)
{
	static const char *const longer[] = { "<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
		                              ">>",  "->",  "++",  "--",  "&&", "||" };
	const char *sign = after_prefix(text, "operator");

	if (!sign || !*sign)
		return 0;
	if (*sign == ' ') {
		const char *end = sign + 1 + strspn(sign + 1, "abcdefghijklmnopqrstuvwxyz");

		return (size_t)(end - text) + (starts_with(end, "[]") ? 2 : 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(longer); i++) {
		if (starts_with(sign, longer[i]))
			return (size_t)(sign - text) + strlen(longer[i]);
	}
	return strchr("+-*/%^&|~!=<>,", *sign) ? (size_t)(sign - text) + 1 + (sign[1] == '=') : 0;
}

static bool matches(const struct name_pattern *pattern, const char *name)
{
	return pattern->is_glob ? !fnmatch(pattern->text, name, 0) : !strcmp(pattern->text, name);
}

/* Rust's leading <Type as Trait> is no list of arguments, and stays. */
static char *without_arguments(const char *name)
{
	char *const plain = xstrdup(name), *to = plain;
	int depth = 0;

	for (const char *at = name; *at;) {
		const size_t kept = depth ? 0 : operator_name_length(at);

		if (kept) {
			to = mempcpy(to, at, kept);
			at += kept + (at[kept] == ' ');
			continue;
		}
		if ((*at == '<' && at > name) || starts_with(at, "[abi:") || (depth && *at == '['))
			depth++;
		else if (depth && (*at == ']' || (*at == '>' && at[-1] != '-')))
			depth--;
		else if (!depth)
			*to++ = *at;
		at++;
	}
	if (to - plain > 2 && to[-1] == ':')
		to -= 2; /* of Rust's name::<T> */
	*to = '\0';
	return plain;
}

static enum name_match match_readable(const struct name_pattern *pattern, const char *name)
{
	int depth = 0;

	if (matches(pattern, name))
		return NAME_MATCHES;
	for (const char *at = name; *at; at++) {
		depth += (*at == '<') - (*at == '>');
		if (depth <= 0 && starts_with(at, "::") && matches(pattern, at + 2))
			return NAME_MATCHES_END;
	}
	return NAME_DIFFERS;
}

enum name_match name_pattern__match(const struct name_pattern *pattern, const char *name)
{
	if (!pattern->is_glob && matches(pattern, name))
		return NAME_MATCHES;

	auto_free char *demangled = demangle(name);
	const char *readable = demangled ?: name;
	const enum name_match whole = match_readable(pattern, readable);

	if (whole == NAME_MATCHES || (demangled && *pattern->text == '_' && matches(pattern, name)))
		return NAME_MATCHES;
	if (!strpbrk(readable, "<["))
		return whole;

	auto_free char *plain = without_arguments(readable);
	const enum name_match bare = match_readable(pattern, plain);

	return MAX(whole, bare);
}

bool name_pattern__may_end_in(const struct name_pattern *pattern, const char *name)
{
	/* A mangled name spells these differently, and so does a demangler. */
	if (pattern->is_glob || *name == '~' || *name == '{' || starts_with(name, "operator"))
		return true;
	return memmem(pattern->text, strlen(pattern->text), name, strcspn(name, "<"));
}
