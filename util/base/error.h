/*
 * A function that can fail takes a `struct error`, fills it with a sentence that
 * names the cause and the fix, and returns -1 or NULL. Only commands print errors.
 */
#pragma once

#include "util/base/log.h"

struct error {
	int code; /* errno, or 0 when the system was not the cause */
	char text[2048];
};

void error__format(struct error *err, int code, const char *format, ...) PRINTF(3, 4);
void error__format_errno(struct error *err, const char *format, ...) PRINTF(2, 3);

static inline int failure(void)
{
	return -1;
}

/* Appends to an error that is already set. */
void error__append(struct error *err, const char *format, ...) PRINTF(2, 3);

/* These evaluate to -1. error__errno() appends ": " and the text of errno, and error__advise() a sentence after it. */
#define error__set(err, ...) error__set_code(err, 0, __VA_ARGS__)
#define error__set_code(err, code, ...) (error__format(err, code, __VA_ARGS__), failure())
#define error__errno(err, ...) (error__format_errno(err, __VA_ARGS__), failure())
#define error__advise(err, advice, ...) (error__format_errno(err, __VA_ARGS__), error__finish(err, ". %s", advice))
#define error__finish(err, ...) (error__append(err, __VA_ARGS__), failure())
