/* The commands. Each is defined in builtin-NAME.c and listed in perf.c. */
#pragma once

#include "util/cli/command.h"

extern const struct command archive_command;
extern const struct command buildid_cache_command;
extern const struct command buildid_list_command;
extern const struct command config_command;
extern const struct command diff_command;
extern const struct command evlist_command;
extern const struct command help_command;
extern const struct command inject_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command version_command;

/* Sorted by name; ends with NULL. */
extern const struct command *const commands[];

void format_overview(struct outbuf *out);
