#include "util/base/text.h"
#include "util/report/call-tree.h"

enum setting {
	STYLE,
	ORDER,
	VALUE,
	GRANULARITY,
	BRANCHES,
};

static const struct {
	const char *word;
	enum setting setting;
	int value;
} words[] = {
	{ "graph", STYLE, GRAPH_ABSOLUTE },
	{ "fractal", STYLE, GRAPH_FRACTAL },
	{ "flat", STYLE, GRAPH_FLAT },
	{ "folded", STYLE, GRAPH_FOLDED },
	{ "none", STYLE, GRAPH_NONE },
	{ "caller", ORDER, ORDER_CALLER },
	{ "callee", ORDER, ORDER_CALLEE },
	{ "percent", VALUE, VALUE_PERCENT },
	{ "period", VALUE, VALUE_PERIOD },
	{ "count", VALUE, VALUE_COUNT },
	{ "function", GRANULARITY, BY_FUNCTION },
	{ "srcline", GRANULARITY, BY_LINE },
	{ "address", GRANULARITY, BY_ADDRESS },
	{ "branch", BRANCHES, true },
};

static int apply_word(struct graph_options *options, const char *word, struct error *err)
{
	struct suggestion suggestion = { .typed = word };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		suggestion__consider(&suggestion, words[i].word);
		if (!starts_with(words[i].word, word))
			continue;
		if (words[i].setting == STYLE)
			options->style = (enum graph_style)words[i].value;
		else if (words[i].setting == ORDER)
			options->order = (enum graph_order)words[i].value;
		else if (words[i].setting == VALUE)
			options->value = (enum graph_value)words[i].value;
		else if (words[i].setting == BRANCHES)
			options->has_branches = true;
		else
			options->granularity = (enum granularity)words[i].value;
		return 0;
	}
	error__format(err, 0, "'%s' is not a call graph setting. 'perf help report' lists them.", word);
	suggestion__append_to(&suggestion, err);
	return -1;
}

int graph_options__parse(struct graph_options *options, const char *text, struct error *err)
{
	string_vec parts = { 0 };
	int numbers = 0, result = 0;
	double number;

	split_list(&parts, text, ",");
	for (size_t i = 0; !result && i < parts.count; i++) {
		const char *part = parts.items[i];

		if (!parse_double(part, &number)) {
			result = apply_word(options, part, err);
		} else if (!numbers++ && number >= 0 && number <= 100) {
			options->threshold = number;
			options->has_threshold = true;
		} else if (numbers != 2 || !parse_int(part, &options->limit) || options->limit < 0) {
			result = error__set(
				err, "-g takes a threshold from 0 to 100, then a whole limit; '%s' is neither.", part);
		}
	}
	string_vec__free(&parts);
	return result;
}
