#include "util/cli/completion.h"

#include "util/base/text.h"

void completion__offer(struct completion *completion, const char *text, const char *description)
{
	if (starts_with(text, completion->word))
		outbuf__printf(&completion->offers, "%s\t%s\n", text, description);
}

static void offer_option(struct completion *completion, const struct bound_option *bound)
{
	if (bound->short_name)
		completion__offer(completion, (char[]){ '-', bound->short_name, 0 }, bound->option->help);
	if (!bound->long_name)
		return;

	auto_free char *name = xasprintf("--%s", bound->long_name);

	completion__offer(completion, name, bound->option->help);
	/* Unasked, the opposites would double the list. */
	if (option__is_flag(bound->option) && starts_with(completion->word, "--no-") && !starts_with(name, "--no-")) {
		auto_free char *opposite = xasprintf("--no-%s", bound->long_name);
		auto_free char *description = xasprintf("the opposite of %s", name);

		completion__offer(completion, opposite, description);
	}
}

void completion__offer_options(struct completion *completion, const struct option *table)
{
	auto_vec option_list options = options__flatten(table);

	vec_for_each(bound, &options)
		offer_option(completion, bound);
}

/* Options that stand before a subcommand's word belong to it, so such a command takes those of them all. */
static bool is_mere_group(const struct command *command)
{
	return command->subcommands && !command->options;
}

static const struct option *find_option(const struct command *command, const char *word)
{
	const struct option *found = options__find(command->options, word);

	if (!found && command->inner)
		found = options__find(command->inner->options, word);
	if (!is_mere_group(command))
		return found;
	for (const struct command *const *each = command->subcommands; *each && !found; each++)
		found = find_option(*each, word);
	return found;
}

/* The option whose value is the word after `word`, or NULL. */
static const struct option *awaiting_value(const struct command *command, const char *word)
{
	const struct option *option = NULL;

	if (starts_with(word, "--")) {
		option = strchr(word, '=') ? NULL : find_option(command, word);
	} else {
		for (const char *letter = word + 1; *letter; letter++) {
			option = find_option(command, (char[]){ '-', *letter, 0 });
			if (!option || (option->takes != OPTION_VALUE_NONE && letter[1]))
				return NULL;
		}
	}
	return option && option->takes == OPTION_VALUE_REQUIRED ? option : NULL;
}

static const char *kind_of_value(const struct option *option)
{
	static const char *const paths[] = { "file", "dir", "recording", "python", "fifo" };

	if (!option || !option->value_name)
		return "nothing";
	if (starts_with(option->value_name, "event"))
		return "events";
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (strstr(option->value_name, paths[i]))
			return "files";
	}
	return "nothing";
}

static void offer_all_options(struct completion *completion, const struct command *command)
{
	completion__offer_options(completion, command->options);
	if (command->inner)
		completion__offer_options(completion, command->inner->options);
	if (!is_mere_group(command))
		return;
	for (const struct command *const *each = command->subcommands; *each; each++)
		completion__offer_options(completion, (*each)->options);
}

static const char *offer_operands(struct completion *completion, const struct command *command)
{
	const struct command *taker = command->inner ?: command;
	const size_t given = completion->operands.count;

	for (const struct command *const *each = command->subcommands; !given && each && *each; each++)
		completion__offer(completion, command__word(*each), (*each)->summary);

	/* The start of a subcommand is more likely that than the start of a program. */
	if (*completion->word && completion->offers.size)
		return "nothing";
	if (taker->max_operands >= 0 && given >= (size_t)taker->max_operands)
		return "nothing";
	if (taker->offer_operands) {
		taker->offer_operands(completion);
		return "nothing";
	}
	return taker->runs_workload && !given ? "programs" : "files";
}

static const char *complete(struct completion *completion, const struct command *command, int count, char *const *words)
{
	bool takes_options = true;

	for (int i = 0; i < count; i++) {
		const struct command *subcommand = NULL;

		if (takes_options && !strcmp(words[i], "--")) {
			takes_options = false;
		} else if (takes_options && *words[i] == '-') {
			const struct option *option = awaiting_value(command, words[i]);

			if (option && ++i == count)
				return kind_of_value(option);
		} else if (takes_options && command->subcommands && !completion->operands.count &&
		           (subcommand = command__find_subcommand(command, words[i]))) {
			command = subcommand;
		} else {
			vec_push(&completion->operands, words[i]);
			takes_options &= !(command->inner ?: command)->runs_workload;
		}
	}
	if (!takes_options || *completion->word != '-')
		return offer_operands(completion, command);
	if (starts_with(completion->word, "--") && strchr(completion->word, '='))
		return kind_of_value(find_option(command, completion->word));
	offer_all_options(completion, command);
	return "nothing";
}

void command__complete(const struct command *command, int count, char *const *words, struct outbuf *out)
{
	struct completion completion = { .word = count ? words[count - 1] : "" };
	const char *kind = complete(&completion, command, count - 1, words);

	outbuf__printf(out, "%s\n%s", kind, outbuf__string(&completion.offers));
	outbuf__free(&completion.offers);
	vec_free(&completion.operands);
}
