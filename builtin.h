/* The commands. builtin-NAME.c defines NAME_command, and the build lists those files in commands.inc. */
#pragma once

#include "util/cli/command.h"

#define COMMAND(name) extern const struct command name##_command;
#include "commands.inc"
#undef COMMAND

/* Sorted by name; ends with NULL. */
extern const struct command *const commands[];

void format_overview(struct outbuf *out);
