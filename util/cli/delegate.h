/* For a subcommand that has a few options of its own, and hands the other arguments to another command. */
#pragma once

#include "util/cli/command.h"

/*
 * Parses the options of `own` into `target` and removes them from argv. They must be written in full, and a
 * workload's arguments are left alone. Returns the number of operands, or -1 after printing the error and the usage.
 */
int delegate__take_options(const struct command *own, struct cli *cli, void *target, const struct command *inner,
                           int *argc, char **argv);

/* As command__run_with(), and with -a unless the arguments choose tasks, which that would contradict. */
int delegate__run_on_all_cpus(const struct command *inner, const char *const *preset, struct cli *cli, int argc,
                              char **argv);
