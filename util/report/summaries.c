#include "util/report/summaries.h"

#define SHARE_WIDTH 7
#define MOST_SHARES 8

struct row_summary {
	u64 count, total;
	u64 periods[MOST_SHARES]; /* by value */
};

void key_list__use_means(struct key_list *fields)
{
	const struct key_list typed = *fields;

	fields->count = 0;
	for (int i = 0; i < typed.count; i++)
		key_list__add(fields, typed.ids[i] + (keys[typed.ids[i]].summary == SUMMARY_TOTAL));
}

static struct row_summary summarize(const struct table *table, u32 row, enum key_id key)
{
	const struct stack_tree *tree = &table->profile->tree;
	struct row_summary summary = { 0 };

	table_for_each_node(node, table, row) {
		const struct weight self = stack_tree__self(tree, node);
		u32 root = node;

		if (!self.count)
			continue;
		while (tree->nodes[root].parent)
			root = tree->nodes[root].parent;

		const u64 value = profile__context_value(table->profile, tree->nodes[root].location, key);

		summary.count += self.count;
		summary.total += value * self.count;
		summary.periods[value % MOST_SHARES] += self.period;
	}
	return summary;
}

static u64 mean_in_tenths(const struct row_summary *summary)
{
	return summary->count ? (summary->total * 10 + summary->count / 2) / summary->count : 0;
}

u64 table__summary_rank(const struct table *table, u32 row, enum key_id key)
{
	const struct row_summary summary = summarize(table, row, key);

	return ~(keys[key].summary == SUMMARY_MEAN ? mean_in_tenths(&summary) : summary.periods[0]);
}

void table__format_summary(const struct table *table, u32 row, enum key_id key, struct outbuf *out)
{
	const struct row_summary summary = summarize(table, row, key);
	const u64 mean = mean_in_tenths(&summary);

	if (keys[key].summary == SUMMARY_TOTAL)
		outbuf__put_unsigned(out, summary.total, 0, ' ');
	else if (keys[key].summary == SUMMARY_MEAN)
		outbuf__printf(out, "%5" PRIu64 ".%" PRIu64, mean / 10, mean % 10);
	for (size_t i = 0; keys[key].summary == SUMMARY_SHARES && i < strlen(keys[key].title) / SHARE_WIDTH; i++)
		outbuf__printf(out, "%*.1f%%", SHARE_WIDTH - 1,
		               table__percent(table, summary.periods[i], table->options.leading_column));
}
