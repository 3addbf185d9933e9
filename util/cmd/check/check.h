/* The answers of perf check. */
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

/* Appends the report, and returns whether anything can be profiled. Moves the process to a new mount namespace. */
bool check_system(struct outbuf *out);
