/* The options for events and targets that have no effect in a given run. */
#pragma once

#include "util/capture/sampling.h"
#include "util/cli/idle.h"

/* Without a command or a choice of tasks, and with -a, -C or -G. */
bool target_options__watch_cpus(const struct target_options *options, bool has_command);

/* --no-inherit where `watches_cpus`, and options that the terms or modifiers of each event override. */
void events__warn_about_idle(const struct evlist *evlist, bool watches_cpus, struct cli *cli);

/* The same, and the options that only sampling has. Call it after sampling__apply_config(). */
void sampling__warn_about_idle(const struct sampling *sampling, bool watches_cpus, struct cli *cli);
