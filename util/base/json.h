/* JSON text from names that may hold any bytes. */
#pragma once

#include "util/base/outbuf.h"

/*
 * Appends the text in quotes. The result is valid UTF-8 without control characters: those become \uNNNN, and a byte
 * that is part of no character becomes the four characters \xNN, so that different names stay different.
 */
void json__put_text(struct outbuf *out, const char *text, size_t length);
void json__put_string(struct outbuf *out, const char *text);
