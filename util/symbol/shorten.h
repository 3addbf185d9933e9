/* Long C++ and Rust names, made readable. */
#pragma once

#include "util/base/outbuf.h"

#define SHORT_NAME_BYTES 64

/*
 * Shortens the name that `out` holds from `start` on, if it is longer than SHORT_NAME_BYTES: generic arguments and
 * parameters become "<..>" and "(..)", the innermost first, until it fits or none are left.
 */
void shorten_name(struct outbuf *out, size_t start);
