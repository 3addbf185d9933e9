/* The options for events and targets that have no effect in a given run. */
#pragma once

#include "util/capture/sampling.h"
#include "util/cli/ignored-options.h"

/* --no-inherit where `watches_cpus`, and options that the terms or modifiers of each event override. */
void events__warn_about_ignored(const struct evlist *evlist, bool watches_cpus, struct cli *cli);

/* The same, and the options that only sampling has. Call it after sampling__apply_config(). */
void sampling__warn_about_ignored(const struct sampling *sampling, bool watches_cpus, struct cli *cli);
