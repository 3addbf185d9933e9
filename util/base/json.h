/*
 * A JSON writer that places commas, keys and indentation. Each value comes with its key, which is NULL in an array
 * and is not escaped. The buffer may be flushed between any two calls.
 */
#pragma once

#include "util/base/outbuf.h"

/*
 * Appends the text in quotes. The result is valid UTF-8 without control characters: those become \uNNNN, and a byte
 * that is part of no character becomes the four characters \xNN, so that different names stay different.
 */
void json__put_text(struct outbuf *out, const char *text, size_t length);
void json__put_string(struct outbuf *out, const char *text);

enum json_style {
	JSON_COMPACT,  /* {"a":1,"b":2} */
	JSON_SPACED,   /* {"a" : 1, "b" : 2} */
	JSON_INDENTED, /* a line for each value, and a tab for each level */
};

/* To write a fragment from the middle of a document, start with the `depth` and `follows` of that place. */
struct json {
	struct outbuf *out;
	enum json_style style;
	int depth;
	bool follows; /* the next value is not the first of its object or array */
};

__attribute__((always_inline)) static inline void json__break_line(struct json *json)
{
	if (json->style != JSON_INDENTED)
		return;
	outbuf__putc(json->out, '\n');
	outbuf__fill(json->out, '\t', json->depth);
}

/* Starts a value, and returns the buffer for the caller to write it to. Inlined, a key's length is a constant. */
__attribute__((always_inline)) static inline struct outbuf *json__value(struct json *json, const char *key)
{
	struct outbuf *out = json->out;

	if (json->follows)
		outbuf__putc(out, ',');
	if (json->follows && json->style == JSON_SPACED)
		outbuf__putc(out, ' ');
	if (json->depth)
		json__break_line(json);
	json->follows = true;
	if (key) {
		outbuf__putc(out, '"');
		outbuf__puts(out, key);
		memcpy(outbuf__reserve(out, 4), json->style == JSON_SPACED ? "\" : " : "\":  ", 4);
		out->size += json->style == JSON_COMPACT ? 2 : json->style == JSON_INDENTED ? 3 : 4;
	}
	return out;
}

/* `bracket` is that of an object or an array. */
__attribute__((always_inline)) static inline void json__open(struct json *json, const char *key, char bracket)
{
	outbuf__putc(json__value(json, key), bracket);
	json->depth++;
	json->follows = false;
}

__attribute__((always_inline)) static inline void json__close(struct json *json, char bracket)
{
	json->depth--;
	json->follows = true;
	json__break_line(json);
	outbuf__putc(json->out, bracket);
}

#define json__string(json, key, text) json__put_string(json__value(json, key), text)
#define json__unsigned(json, key, number) outbuf__put_unsigned(json__value(json, key), number, 0, ' ')
#define json__signed(json, key, number) outbuf__put_signed(json__value(json, key), number, 0)
#define json__bool(json, key, truth) outbuf__puts(json__value(json, key), (truth) ? "true" : "false")
#define json__printf(json, key, ...) outbuf__printf(json__value(json, key), __VA_ARGS__)
