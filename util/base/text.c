#include "util/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <wchar.h>

#include "util/base/error.h"

bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (starts_with(text, prefixes[i]))
			return true;
	}
	return false;
}

int find_word(const char *word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!strcmp(word, words[i]))
			return (int)i;
	}
	return -1;
}

bool ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *skip_space(const char *text)
{
	while (isspace((u8)*text))
		text++;
	return text;
}

char *trim(char *text)
{
	text += skip_space(text) - text;

	size_t length = strlen(text);

	while (length && isspace((u8)text[length - 1]))
		text[--length] = '\0';
	return text;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void split_list(string_vec *parts, const char *text, const char *separators)
{
	auto_free char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		const char *part = trim(strsep(&rest, separators));

		if (*part)
			vec_push(parts, xstrdup(part));
	}
}

void mend_line_ends(char *text, size_t size)
{
	for (char *at = memchr(text, '\n', size) ? NULL : text;
	     at && (at = memchr(at, '\r', size - (size_t)(at - text)));)
		*at = '\n';
}

char *next_line(char **text)
{
	if (!*text || !**text)
		return NULL;

	char *line = strsep(text, "\n");

	return trim(starts_with(line, "\xef\xbb\xbf") ? line + 3 : line);
}

bool parse_u64(const char *text, u64 *value)
{
	char *end;

	text = skip_space(text);
	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return !errno && !*skip_space(end);
}

bool parse_int(const char *text, int *value)
{
	u64 magnitude;

	text = skip_space(text);

	const bool negative = *text == '-';

	if (!parse_u64(text + negative, &magnitude) || magnitude > INT_MAX)
		return false;
	*value = negative ? -(int)magnitude : (int)magnitude;
	return true;
}

bool parse_double(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && isfinite(*value) && !*skip_space(end);
}

bool parse_bool(const char *text, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	text = skip_space(text);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const size_t length = strlen(words[i]);

		if (!strncasecmp(text, words[i], length) && !*skip_space(text + length)) {
			*value = i % 2;
			return true;
		}
	}
	return false;
}

struct unit_suffix {
	const char *suffix;
	u64 scale;
};

static bool parse_with_unit(const char *text, const struct unit_suffix *units, size_t count, u64 *value)
{
	char *end;
	const long double number = strtold(text, &end);
	auto_free char *copy = xstrdup(end);
	const char *suffix = trim(copy);

	if (end == text || !(number >= 0))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(suffix, units[i].suffix) && number * units[i].scale < 0x1p63L) {
			*value = (u64)llroundl(number * units[i].scale);
			return true;
		}
	}
	return false;
}

bool parse_size(const char *text, u64 *bytes)
{
	static const struct unit_suffix units[] = {
		{ "", 1 },     { "B", 1 },     { "K", KIB }, { "KB", KIB }, { "KiB", KIB }, { "M", MIB },
		{ "MB", MIB }, { "MiB", MIB }, { "G", GIB }, { "GB", GIB }, { "GiB", GIB },
	};

	return parse_with_unit(text, units, ARRAY_SIZE(units), bytes);
}

bool parse_duration(const char *text, u64 unit_ns, u64 *ns)
{
	const struct unit_suffix units[] = {
		{ "", unit_ns },
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
		{ "d", 86400 * NSEC_PER_SEC },
	};

	return parse_with_unit(text, units, ARRAY_SIZE(units), ns);
}

size_t text_plain_prefix(const char *text, size_t length)
{
	const u64 ones = UINT64_C(0x0101010101010101);
	size_t at = 0;

	/* A byte below 0x20 or above 0x7e sets its top bit in one of these terms. */
	for (; at + 8 <= length; at += 8) {
		const u64 word = load_u64(text + at);

		if (((word - ones * 0x20) | (word + ones) | word) & ones * 0x80)
			break;
	}
	while (at < length && (u8)text[at] >= 0x20 && (u8)text[at] < 0x7f)
		at++;
	return at;
}

size_t utf8_decode(const char *text, size_t length, u32 *code)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 lead = (u8)text[0];

	*code = lead;
	if (lead < 0x80)
		return 1;

	const size_t size = (size_t)__builtin_clz(~((u32)lead << 24));

	if (size < 2 || size > 4 || size > length)
		return 0;
	*code = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if (((u8)text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((u8)text[i] & 0x3f);
	}
	return *code >= smallest[size] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? size : 0;
}

/* Measures until the text ends or the next character would pass `limit`. Returns the bytes consumed. */
static size_t measure(const char *text, size_t length, size_t limit, size_t *columns)
{
	size_t at = text_plain_prefix(text, MIN(length, limit));

	*columns = at;
	while (at < length) {
		u32 code;
		const size_t size = utf8_decode(text + at, length - at, &code);
		const int known_width = size > 1 ? wcwidth((wchar_t)code) : 1;
		const size_t width = known_width < 0 ? 1 : (size_t)known_width;

		if (*columns + width > limit)
			break;
		*columns += width;
		at += size ? size : 1;
	}
	return at;
}

size_t text_width(const char *text, size_t length)
{
	size_t columns;

	measure(text, length, SIZE_MAX, &columns);
	return columns;
}

size_t text_clip(const char *text, size_t length, size_t columns)
{
	size_t used;

	return measure(text, length, columns, &used);
}

#define LONGEST_SUGGESTED 96

/* Edits needed to turn one word into the other. Swapping neighbours is one edit, and case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			int best = (int)(i + j);

			if (i && j) {
				best = cost[i - 1][j - 1] + (tolower((u8)a[i - 1]) != tolower((u8)b[j - 1]));
				best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (u8)best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion__consider(struct suggestion *suggestion, const char *candidate)
{
	const size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
	const size_t most = MIN(typed_length / 3 + 1, (size_t)4);

	if (typed_length > LONGEST_SUGGESTED || length > LONGEST_SUGGESTED || length > typed_length + most ||
	    typed_length > length + most)
		return;

	const size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);

	if (distance > most || (*suggestion->best && distance >= suggestion->distance))
		return;
	snprintf(suggestion->best, sizeof(suggestion->best), "%s", candidate);
	suggestion->distance = distance;
}

void suggestion__append_to(const struct suggestion *suggestion, struct error *err)
{
	if (*suggestion->best)
		error__append(err, " Did you mean '%s'?", suggestion->best);
}

bool text_search(const char *text, const char *wanted)
{
	return strpbrk(wanted, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? strstr(text, wanted) : strcasestr(text, wanted);
}
