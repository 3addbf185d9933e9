#include "util/cli/ignored-options.h"

static bool has_word(const char *list, const char *word)
{
	auto_free char *padded_list = xasprintf(" %s ", list);
	auto_free char *padded_word = xasprintf(" %s ", word);

	return strstr(padded_list, padded_word);
}

static const char *find_reason(const struct ignored_rule *rules, size_t count, const struct option_use *use)
{
	auto_free char *name = option_use__name(use, false);

	for (const struct ignored_rule *rule = rules; rule < rules + count; rule++) {
		if (rule->applies && has_word(rule->options, name) != has_word(rule->options, "*"))
			return rule->reason;
	}
	return NULL;
}

void ignored_rules__warn(const struct ignored_rule *rules, size_t count, struct cli *cli)
{
	size_t kept = 0;

	vec_for_each(use, &cli->typed) {
		const char *reason = find_reason(rules, count, use);
		auto_free char *name = option_use__name(use, use->is_short);

		if (reason)
			pr_warning("%s has no effect %s", name, reason);
		else
			cli->typed.items[kept++] = *use;
	}
	cli->typed.count = kept;
}
