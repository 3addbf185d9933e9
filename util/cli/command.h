/* What a builtin-NAME.c file defines, and the state that perf.c hands to it. */
#pragma once

#include "util/cli/config.h"
#include "util/cli/options.h"
#include "util/cli/terminal.h"

#define EXIT_USAGE 129

/* The reader of the output went away. main() makes it a success if that was the pager, and otherwise a failure. */
#define EXIT_READER_LEFT (256 + EXIT_FAILURE)

/* What perf kvm asks of the commands that it runs. Zeroed, it asks for nothing. */
struct guest_choice {
	bool without_host, without_guests;
	const char *kallsyms, *modules, *vmlinux;
	u64 kernel_start; /* for record; zero when it is unknown */
};

struct cli {
	const struct command *command; /* the one whose `run` was called last */
	struct config config;
	struct pager pager;
	const char *buildid_dir;
	string_vec command_line; /* as typed, for a recording's header */
	struct guest_choice guest;
	option_uses typed;        /* the user's own options in the last parse; see idle.h */
	const string_vec *preset; /* the words that command__run_with() has added; may be NULL */
};

/* A config variable that gives an option its default. */
struct config_default {
	const char *variable;
	const char *long_name;
};

struct completion;

struct command {
	const char *name;
	const char *summary;
	const char *usage; /* a line for each form, each without the leading "perf " */
	const struct option *options;
	const struct config_default *defaults; /* ends with a zeroed entry; may be NULL */
	bool runs_workload;                    /* options end at the first operand */
	int max_operands;                      /* -1 for any number */

	/*
	 * Ends with NULL; may be NULL. Each is named as typed, "sched latency", and takes the options that stand before
	 * its word as well. `run` is then for a command line that names none, and may be NULL. A subcommand that only
	 * hands its arguments to another command has no `options`.
	 */
	const struct command *const *subcommands;

	/* For completion; both may be NULL. Without them, operands are files, or a program to run. */
	const struct command *inner; /* takes the arguments that are not this one's */
	void (*offer_operands)(struct completion *completion);

	/* argv holds the arguments after the command's name. Returns the exit status. Without it, `inner` is run. */
	int (*run)(struct cli *cli, int argc, char **argv);
};

/* The last word of its name. */
const char *command__word(const struct command *command);

/* As in upstream, three letters will do. Where a word could be a program to run, it must be whole. */
const struct command *command__find_subcommand(const struct command *command, const char *word);

/* Runs the subcommand that the arguments name, or else the command. Returns the exit status. */
int command__run(const struct command *command, struct cli *cli, int argc, char **argv);

/* The same, with the words of `preset`, which ends with NULL, before the user's arguments. */
int command__run_with(const struct command *command, const char *const *preset, struct cli *cli, int argc, char **argv);

/* The names of its options and its subcommands', one a line. */
void command__list_options(const struct command *command, struct outbuf *out);

/*
 * Fills `target` from the config and the arguments, leaves the operands at the front of argv and returns their
 * count. After a mistake it prints the error and the usage, and returns -1: exit with EXIT_USAGE.
 */
int command__parse(const struct command *command, struct cli *cli, void *target, int argc, char **argv);

void command__format_usage(const struct command *command, struct outbuf *out);

/* Returns EXIT_USAGE. */
int command__print_usage(const struct command *command);
bool is_help_option(const char *word);

/* Both print the error and return the exit status. */
int command__usage_error(const struct command *command, const char *format, ...) PRINTF(2, 3);
int command__fail(const struct error *err);

/* Writes and frees a command's output, and returns the exit status. */
int command__print(struct outbuf *out);
