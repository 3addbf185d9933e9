#include "util/report/summaries.h"

u64 table__value(const struct table *table, u32 row, enum key_id key)
{
	if (key_is_summary(key))
		return table__summary_rank(table, row, key);
	if (key_is_context(key))
		return profile__context_value(table->profile, table->rows.items[row].context, key);

	const struct place_names *names = &table->place_names.items[table->rows.items[row].names];

	for (int i = 0; key != KEY_DSO && i < table->place_keys.count; i++) {
		if (table->place_keys.ids[i] == key)
			return table->place_texts.items[names->first_text + (u32)i];
	}
	return (uintptr_t)names->dso;
}

u64 table__heaviest_value(const struct table *table, u32 row, enum key_id key)
{
	const struct stack_tree *tree = &table->profile->tree;
	u64 heaviest = profile__context_value(table->profile, table->rows.items[row].context, key), most = 0;
	struct hashmap sums = { 0 };
	u32 root = 1, covered = 0;

	table_for_each_node(node, table, row) {
		if (node < covered)
			continue;
		while (node >= tree->nodes[root].end)
			root = tree->nodes[root].end;
		covered = table->options.children ? tree->nodes[node].end : 0;

		const u64 value = profile__context_value(table->profile, tree->nodes[root].location, key);
		union hashmap_value *sum = hashmap__slot(&sums, value, 0);

		sum->number += MAX((covered ? stack_tree__total(tree, node) : stack_tree__self(tree, node)).period,
		                   UINT64_C(1));
		if (sum->number > most) {
			most = sum->number;
			heaviest = value;
		}
	}
	hashmap__free(&sums);
	return heaviest;
}

bool table__same_value(const struct table *table, u32 row, u32 other, enum key_id key)
{
	const struct location *a = table__location(table, row), *b = table__location(table, other);

	if (key != KEY_SYMBOL)
		return table__value(table, row, key) == table__value(table, other, key);
	if (!a->symbol || !b->symbol)
		return a->symbol == b->symbol && location__bare_address(a) == location__bare_address(b) &&
		       table__same_value(table, row, other, KEY_DSO);
	return profile__same_function(table->profile, a, b);
}

void table__format_value(const struct table *table, u32 row, enum key_id key, struct outbuf *out)
{
	if (key == KEY_SYMBOL) {
		const struct row *own = &table->rows.items[row];
		const char level[] = { '[', cpumode_level(own->cpumode), ']', ' ' };

		outbuf__put(out, level, sizeof(level));
		if (own->is_named)
			location__format_symbol(table__location(table, row), out);
		else
			format_bare_address(own->offset, out);
	} else if (keys[key].summary) {
		table__format_summary(table, row, key, out);
	} else if (!keys[key].format) {
		outbuf__put_name(out, (const char *)(uintptr_t)table__value(table, row, key));
	} else {
		keys[key].format(table->profile, key, table__value(table, row, key), out);
	}
}
