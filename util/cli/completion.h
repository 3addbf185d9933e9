/* What may come next on a command line, from the tables that parse it. The shells get it through scripts/packaging. */
#pragma once

#include "util/cli/command.h"

struct completion {
	const char *word;           /* as far as it is typed */
	VEC(const char *) operands; /* those before it */
	struct outbuf offers;
};

/* Both leave out what does not begin with the word. */
void completion__offer(struct completion *completion, const char *text, const char *description);
void completion__offer_options(struct completion *completion, const struct option *table);

/*
 * Completes the last of the words, which follow the command's name. The first line tells what the shell should add:
 * "nothing", "files", "programs" or "events". Each other line is a word, a tab and its description.
 */
void command__complete(const struct command *command, int count, char *const *words, struct outbuf *out);
