/* Ways around a listing. */
#include "util/base/sort.h"
#include "util/cmd/annotate/listing.h"

size_t listing__row_of_instruction(const struct listing *listing, u32 instruction)
{
	const struct annotation *annotation = listing->annotation;
	const struct listing_row *rows = listing->rows.items;

	if (!listing->is_source_only) {
		size_t row = instruction;

		while (rows[row].kind != ROW_INSTRUCTION || rows[row].index != instruction)
			row++;
		return row;
	}
	for (u32 line = annotation->instructions.items[instruction].line; line != NO_INDEX;
	     line = annotation->lines.items[line].parent) {
		for (size_t row = 0; row < listing->rows.count; row++) {
			if (rows[row].kind == ROW_COUNTED && rows[row].index == line)
				return row;
		}
	}
	return 0;
}

static bool is_within(const struct annotation *annotation, u32 line, u32 outer)
{
	while (line != NO_INDEX && line != outer)
		line = annotation->lines.items[line].parent;
	return line == outer;
}

/* The highest of the columns' shares, as an integer that sorts. */
static u64 heat_of(const struct listing *listing, const struct listing_row *row)
{
	double highest = 0;

	for (size_t i = 0; i < listing->annotation->columns.count; i++)
		highest = MAX(highest, listing__percent_in(listing, row, i));
	return (u64)(highest * 1e15);
}

u32 listing__instruction_of_row(const struct listing *listing, size_t row)
{
	const struct annotation *annotation = listing->annotation;
	u32 best = NO_INDEX;
	u64 best_heat = 0;

	if (!listing->is_source_only) {
		while (listing->rows.items[row].kind != ROW_INSTRUCTION)
			row++;
		return listing->rows.items[row].index;
	}
	for (u32 i = 0; i < annotation->instructions.count; i++) {
		const u64 heat = heat_of(listing, &(struct listing_row){ .kind = ROW_INSTRUCTION, .index = i });

		if ((best == NO_INDEX || heat > best_heat) &&
		    is_within(annotation, annotation->instructions.items[i].line, listing->rows.items[row].index)) {
			best = i;
			best_heat = heat;
		}
	}
	return best;
}

void listing__hottest_rows(const struct listing *listing, u32_vec *rows)
{
	const struct annotation *annotation = listing->annotation;
	auto_free u64 *line_heats = xcalloc(annotation->lines.count + 1, sizeof(u64));
	auto_vec keyed_vec order = { 0 };

	for (u32 i = 0; listing->is_source_only && i < annotation->instructions.count; i++)
		line_heats[MIN(annotation->instructions.items[i].line, annotation->lines.count)] +=
			heat_of(listing, &(struct listing_row){ .kind = ROW_INSTRUCTION, .index = i });
	vec_for_each(row, &listing->rows) {
		const u64 heat = row->kind == ROW_COUNTED ? line_heats[row->index] : heat_of(listing, row);

		if (heat)
			vec_push(&order, (struct keyed){ ~heat, (u64)(row - listing->rows.items) });
	}
	sort_keyed(order.items, order.count);
	vec_for_each(each, &order)
		vec_push(rows, (u32)each->value);
}
