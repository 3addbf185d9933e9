/*
 * Options that a command accepts, but that have no effect in the mode at hand. Scripts pass them, so they get a
 * warning, not a refusal. Only what the user typed counts: neither the config nor a subcommand's presets.
 */
#pragma once

#include "util/cli/command.h"

struct ignored_rule {
	bool applies;

	/*
	 * Separated by blanks. Each is the long name, unless there is none: "--sort --no-children -g". Leave out an
	 * option that only asks for what happens anyway.
	 */
	const char *options;

	const char *reason; /* completes "--sort has no effect " */
};

/* Starts a list of the only options that do have an effect, besides those that every mode of a reader honours. */
#define ALL_BUT "* --input --force --jobs --no-itrace --verbose --quiet "

/* Those of analysis_option_table that are for stacks, and for naming code. */
#define STACK_OPTIONS "--max-stack --frames --unwinder"
#define SYMBOL_OPTIONS "--symfs --vmlinux --kallsyms"

/* Warns once about each option of the last parse, with the reason of the first rule that applies to it. */
void ignored_rules__warn(const struct ignored_rule *rules, size_t count, struct cli *cli);

#define warn_about_ignored(cli, ...)                                                                                   \
	ignored_rules__warn((const struct ignored_rule[]){ __VA_ARGS__ },                                              \
	                    sizeof((const struct ignored_rule[]){ __VA_ARGS__ }) / sizeof(struct ignored_rule), cli)
