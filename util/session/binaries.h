/* The binaries that a recording names. */
#pragma once

#include "util/buildid/binaries.h"
#include "util/machine/hits.h"
#include "util/session/session.h"

/*
 * Those of the header's table in its order, then those that only records name. `with_hits` keeps the ones that a
 * sample, its call chain or its branches touch. Those without a build id are included.
 */
int binaries__of_recording(binary_vec *binaries, const char *path, const struct session_options *options,
                           struct dsos *dsos, bool with_hits, struct error *err);

/* As dso_hits__add_sample(), and through the stack dump too. */
void dso_hits__add_unwound(struct dso_hits *hits, struct resolver *resolver, const struct event *event,
                           const struct sample *sample);
