/* Copies what it takes to name a DSO's addresses into the build-id cache. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/dso.h"

/*
 * Stores the DSO's image, or the running kernel's symbols for the kernel and its modules if they are the recorded
 * ones. Returns 1 when the cache now holds it, 0 when it was not to be found, and -1 when the cache cannot be written.
 * `kallsyms` is where the text of /proc/kallsyms is kept between calls: NULL at first, and the caller's to free.
 */
int dso__store(struct dso *dso, char **kallsyms, struct error *err);

/* Appends the kallsyms of the kernel or of a module, if the running one is the recorded one and shows its addresses. */
struct outbuf;
bool dso__running_kallsyms(const struct dso *dso, char **kallsyms, struct outbuf *out);
