/* Adding, listing and removing events, with what the user is told of it. */
#pragma once

#include "util/cmd/probe/plan.h"
#include "util/cmd/probe/targets.h"

/* Appends the announcement of a plan's events, and how to record them. */
void probe_events__announce(const probe_definitions *added, struct probe_targets *targets, bool dry_run,
                            struct outbuf *out);

struct probe_choice {
	const char *filter; /* its globs are for EVENT or GROUP:EVENT */
	const char *owner;  /* the path of a program or the name of a module; NULL for any */
};

int probe_events__list(const struct probe_choice *choice, struct probe_targets *targets, struct outbuf *out,
                       struct error *err);

/* Goes on after an event that is in use. A glob may match nothing, but a plain name must exist. */
int probe_events__remove(const struct probe_choice *choice, bool dry_run, struct error *err);
