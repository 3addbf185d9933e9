/* What this binary can do here, under upstream's names, which programs such as hotspot look for. */
#pragma once

#include "util/base/outbuf.h"

struct build_feature;

/* Each in turn, then NULL. */
const struct build_feature *feature__at(size_t index);
const char *feature__name(const struct build_feature *feature);

/* By its name or the macro that upstream shows beside it, in any letter case. */
const struct build_feature *feature__find(const char *name, struct error *err);

/* Appends its line, and returns whether it is on. An optional library must be built in, and load now. */
bool feature__describe(const struct build_feature *feature, struct outbuf *out);
