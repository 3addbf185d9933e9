/* The bundled scripts. Upstream's are in Python; ours are reports that are built in, or other commands. */
#pragma once

#include "util/cli/completion.h"

/* What they use of other commands. */
struct bundled_tools {
	const struct command *script, *record, *flame, *convert;
	const char *(*error_name)(int code);
};

/* Whether the word is "record", "report" or a script's name. */
bool bundled__is_named(const char *word);

/* argv is "[record|report] SCRIPT ARGUMENT...", and `options` are the words before that. Returns the exit status. */
int bundled__run(const struct bundled_tools *tools, struct cli *cli, string_vec *options, bool all_cpus, int argc,
                 char **argv);
int bundled__list(void);
void bundled__offer(struct completion *completion);
