/* Strings as people type and read them: numbers with units, lists, display width, suggestions. */
#pragma once

#include "util/base/vec.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool starts_with_any(const char *text, const char *const *prefixes, size_t count);
bool ends_with(const char *text, const char *suffix);

/* What follows `prefix`, or NULL when `text` does not start with it. */
const char *after_prefix(const char *text, const char *prefix);

/* The index of `word` among `count` words, or -1. */
int find_word(const char *word, const char *const *words, size_t count);

/* Whether `text` holds what a user searches for. Letter case counts only if `wanted` has a capital. */
bool text_search(const char *text, const char *wanted);

/* Strips white space from both ends, in place. */
char *trim(char *text);

/* What follows the last slash. */
const char *path_basename(const char *path);

/* Appends the trimmed, non-empty parts of `text` between any of `separators`. */
void split_list(string_vec *parts, const char *text, const char *separators);

/*
 * Takes the next line from *text, in place, or returns NULL at the end. The line is trimmed, so CRLF and a
 * missing last newline make no difference, and a byte order mark is skipped.
 */
char *next_line(char **text);

/* For a file that a user saved: without any newline, its carriage returns end its lines, and become newlines. */
void mend_line_ends(char *text, size_t size);

/* These take the whole string, white space around it aside, and return false when it is malformed. */
bool parse_u64(const char *text, u64 *value); /* decimal, or hex after 0x */
bool parse_int(const char *text, int *value);
bool parse_double(const char *text, double *value);
bool parse_bool(const char *text, bool *value);
bool parse_size(const char *text, u64 *bytes);               /* 4096, 64K, 1.5M, 2G */
bool parse_duration(const char *text, u64 unit_ns, u64 *ns); /* 100us, 5ms, 2s, 1m, 1h, 1d, or a count of unit_ns */

/* The length of the leading run of printable ASCII. */
size_t text_plain_prefix(const char *text, size_t length);

/* The length of the first character, or 0 when it is not valid UTF-8. */
size_t utf8_decode(const char *text, size_t length, u32 *code);

/* Terminal columns. */
size_t text_width(const char *text, size_t length);

/* The bytes of `text` that fit in `columns`, never splitting a character. */
size_t text_clip(const char *text, size_t length, size_t columns);

/* Finds the candidate nearest to a mistyped word. */
struct suggestion {
	const char *typed;
	char best[128]; /* empty when nothing was near enough */
	size_t distance;
};

void suggestion__consider(struct suggestion *suggestion, const char *candidate);

struct error;

/* Appends " Did you mean 'best'?" if there is one. */
void suggestion__append_to(const struct suggestion *suggestion, struct error *err);
