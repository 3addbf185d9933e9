/* What would make a profile better, as sentences for the end of a report. */
#pragma once

#include "util/profile/profile.h"

/* Each line begins with `prefix`. Appends nothing when there is nothing to say. */
void advise_on_symbols(const struct profile *profile, const char *prefix, struct outbuf *out);
