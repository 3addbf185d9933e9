/* libunwind as a second walker, for this machine's architecture. The library is loaded only when it is asked for. */
#pragma once

#include "util/unwind/walk.h"

struct libunwind *libunwind__new(struct error *err);
void libunwind__delete(struct libunwind *libunwind);

/* As walk__run(). */
enum unwind_end libunwind__walk(struct libunwind *libunwind, struct walk *walk, const struct step *first);
