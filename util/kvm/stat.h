/* The subcommands of perf kvm that show exits themselves. The others hand over to another command. */
#pragma once

#include "util/cli/command.h"

extern const struct command kvm_stat_report_command, kvm_stat_live_command;
