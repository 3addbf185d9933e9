/* Text for XML and HTML. */
#pragma once

#include "util/base/outbuf.h"

/*
 * Any bytes, as the contents of an element or of a quoted attribute. Control characters, and bytes that are not
 * UTF-8 or that XML forbids, become \xNN.
 */
void markup__put_text(struct outbuf *out, const char *text, size_t length);

static inline void markup__puts(struct outbuf *out, const char *text)
{
	markup__put_text(out, text, strlen(text));
}
