/* What this binary can do here, under upstream's names, which programs such as hotspot look for. */
#pragma once

#include "util/base/outbuf.h"

struct feature;

/* Each in turn, then NULL. */
const struct feature *feature__at(size_t index);
const char *feature__name(const struct feature *feature);

/* By its name or the macro that upstream shows beside it, in any letter case. */
const struct feature *feature__find(const char *name, struct error *err);

/* Appends its line, and returns whether it is on. An optional library must be built in, and load now. */
bool feature__describe(const struct feature *feature, struct outbuf *out);
