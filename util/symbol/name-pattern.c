#include "util/symbol/name-pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/text.h"
#include "util/symbol/symtab.h"

#define CLONE_MARK "[clone "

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

static bool is_word_character(char c)
{
	return isalnum((u8)c) || c == '_';
}

static const char *skip_qualifiers(const char *at)
{
	for (;;) {
		const char *word = at + strspn(at, " ");
		const char *end = after_prefix(word, "const") ?: after_prefix(word, "volatile") ?: after_prefix(word, "&");

		if (!end || is_word_character(*end))
			return at;
		at = end;
	}
}

/* Where the parameters and qualifiers end; NULL without any. What a probe may have after a name ends the search. */
static const char *parameters_end(const char *text)
{
	bool in_parameters = false;
	int depth = 0;

	for (const char *at = text; *at; at++) {
		const size_t plain = starts_with(at, "::") || (depth && starts_with(at, "->")) ? 2
		                     : at == text || !is_word_character(at[-1]) ? operator_name_length(at)
		                                                                : 0;

		if (plain) {
			at += plain - 1;
		} else if (strchr("<([{", *at)) {
			if (!depth++)
				in_parameters = *at == '(' && after_prefix(text, "decltype ") != at;
		} else if (depth && strchr(">)]}", *at)) {
			const char *end = !--depth && *at == ')' && in_parameters ? skip_qualifiers(at + 1) : NULL;

			if (end && !starts_with(end, "::"))
				return end;
		} else if (!depth && strchr("@+-%:;=$\\\".", *at)) {
			break;
		}
	}
	return NULL;
}

size_t signature_length(const char *text)
{
	const char *end = parameters_end(text);

	if (!end)
		return 0;
	while (starts_with(end + strspn(end, " "), CLONE_MARK) && strchr(end, ']'))
		end = strchr(end, ']') + 1;
	return (size_t)((after_prefix(end, "@plt") ?: end) - text);
}

/* " [clone .isra.0] [clone .cold]" stands for ".isra.0.cold". */
static bool are_same_marks(const char *typed, const char *raw)
{
	while (*(typed += strspn(typed, " ]"))) {
		typed = after_prefix(typed, CLONE_MARK) ?: typed;
		if (!*raw || *typed++ != *raw++)
			return false;
	}
	return !*raw;
}

/* From the end, because the user may have put the result's type in front, or left namespaces out. */
static enum name_match compare_signatures(const char *typed, const char *typed_end, const char *own)
{
	const char *own_end = own + strlen(own);

	for (;; typed_end--, own_end--) {
		if (own_end == own)
			return typed_end == typed || strchr(" *&", typed_end[-1]) ? NAME_MATCHES : NAME_DIFFERS;
		while (typed_end > typed && typed_end[-1] == ' ')
			typed_end--;
		if (typed_end == typed)
			return own_end[-1] == ':' ? NAME_MATCHES_END : NAME_DIFFERS;
		while (own_end > own + 1 && own_end[-1] == ' ')
			own_end--;
		if (typed_end[-1] != own_end[-1])
			return NAME_DIFFERS;
	}
}

/* A mangled name spells its function's own name out, unless that is an operator's or an abbreviated class's. */
static bool may_mangle_to(const char *typed, const char *raw_name)
{
	const char *end = strchr(typed, '('), *start = end;

	while (start > typed && is_word_character(start[-1]))
		start--;
	return memmem(raw_name, strlen(raw_name), start, (size_t)(end - start)) || strchr(typed, '{') ||
	       strstr(typed, "operator") || strstr(typed, "std::") || memchr(typed, '<', (size_t)(end - typed));
}

/* `name` is mangled, or has its parameters already. */
static enum name_match match_signature(const char *typed, const char *name)
{
	const char *end = strchr(typed, ')') ? parameters_end(typed) : NULL;

	if (!end || !starts_with(name, "_Z"))
		return end && !*end && *name ? compare_signatures(typed, end, name) : NAME_DIFFERS;

	const size_t length = strcspn(name, ".@");

	if (!are_same_marks(end, name + length) || !may_mangle_to(typed, name))
		return NAME_DIFFERS;

	auto_free char *mangled = xstrndup(name, length);
	auto_free char *own = demangle_signature(mangled);

	return own ? compare_signatures(typed, end, own) : NAME_DIFFERS;
}

bool signature_matches(const char *signature, const char *raw_name)
{
	return match_signature(signature, raw_name) == NAME_MATCHES;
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

	const enum name_match with_parameters = match_signature(pattern->text, name);

	if (with_parameters)
		return with_parameters;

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
