#include "util/report/hierarchy.h"

#include "util/base/sort.h"

struct row_group {
	size_t length;
	u32 heaviest;
};

/* Sums up the rows from the first on that agree on the key. */
static struct row_group sum_group(const struct table *table, enum key_id key, const u32 *rows, size_t count,
                                  struct row_sums *sums)
{
	struct row_group group = { 0, rows[0] };

	memset(sums, 0, table->options.series_count * sizeof(*sums));
	for (; group.length < count && table__same_value(table, rows[0], rows[group.length], key); group.length++) {
		const u32 row = rows[group.length];

		for (u32 i = 0; i < table->options.series_count; i++) {
			const struct row_sums *more = table__sums(table, row, i);

			weight__add(&sums[i].self, more->self);
			sums[i].kernel += more->kernel;
			sums[i].overhead += more->overhead;
		}
		if (table__sums(table, row, 0)->self.period > table__sums(table, group.heaviest, 0)->self.period)
			group.heaviest = row;
	}
	return group;
}

/* `rows` are in the order of the keys, and agree on those of the levels above. */
static void add_level(struct hierarchy *hierarchy, int level, const u32 *rows, size_t count, double percent_limit)
{
	const struct table *table = hierarchy->table;
	const enum key_id key = hierarchy->levels.ids[level];
	const u32 column = table->options.leading_column;
	auto_free struct row_sums *sums = xcalloc(table->options.series_count, sizeof(*sums));
	auto_vec keyed_vec groups = { 0 };

	for (size_t first = 0, length; first < count; first += length) {
		length = sum_group(table, key, rows + first, count - first, sums).length;
		if (table__percent(table, sums[column].self.period, column) >= percent_limit)
			vec_push(&groups, (struct keyed){ ~sums[column].self.period, first });
	}
	sort_keyed(groups.items, groups.count);
	vec_for_each(each, &groups) {
		const struct row_group group = sum_group(table, key, rows + each->value, count - each->value, sums);
		const size_t node = hierarchy->nodes.count;

		vec_push(&hierarchy->nodes, (struct hierarchy_node){ .level = level, .row = group.heaviest });
		for (u32 i = 0; i < table->options.series_count; i++)
			vec_push(&hierarchy->sums, sums[i]);
		if (level + 1 < hierarchy->levels.count)
			add_level(hierarchy, level + 1, rows + each->value, group.length, percent_limit);
		hierarchy->nodes.items[node].end = (u32)hierarchy->nodes.count;
	}
}

void hierarchy__build(struct hierarchy *hierarchy, const struct table *table, const struct key_list *columns,
                      double percent_limit)
{
	auto_free u32 *rows = xmemdup(table->shown.items, table->shown.count * sizeof(u32));

	hierarchy->table = table;
	hierarchy->nodes.count = hierarchy->sums.count = 0;
	hierarchy->levels.count = 0;
	for (int i = 0; i < columns->count; i++) {
		if (key_list__has(&table->options.keys, columns->ids[i]))
			key_list__add(&hierarchy->levels, columns->ids[i]);
	}
	table__sort(table, &hierarchy->levels, rows, table->shown.count);
	if (hierarchy->levels.count)
		add_level(hierarchy, 0, rows, table->shown.count, percent_limit);
}

void hierarchy__free(struct hierarchy *hierarchy)
{
	vec_free(&hierarchy->nodes);
	vec_free(&hierarchy->sums);
}
