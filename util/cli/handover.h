/* For a subcommand that has a few options of its own, and hands the other arguments to another command. */
#pragma once

#include "util/cli/command.h"

/*
 * Parses the options of `own` into `target` and removes them from argv. They must be written in full, and a
 * workload's arguments are left alone. Returns the number of operands, or -1 after printing the error and the usage.
 */
int handover__take_options(const struct command *own, void *target, const struct command *heir, int *argc, char **argv);

/* Whether the arguments for `heir` choose tasks, which a preset -a would contradict. */
bool handover__chooses_tasks(const struct command *heir, int argc, char *const *argv);
