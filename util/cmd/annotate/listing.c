/* Which rows a listing has. */
#include "util/cmd/annotate/listing.h"

#include "util/dwarf/source-index.h"

#define LONGEST_GAP 200 /* lines further apart than this are not one body */
#define LONGEST_HEAD 3
#define NARROWEST_VALUE 8

static void add_row(struct listing *listing, enum listing_row_kind kind, u32 index, u32 number)
{
	vec_push(&listing->rows, (struct listing_row){ kind, index, number });
}

/* Adds the calls that lead to `line`, from where they part from those that lead to `previous`. */
static void add_heading(struct listing *listing, u32 line, u32 previous)
{
	const struct source_line *lines = listing->annotation->lines.items;
	u32 chain[MAX_SOURCE_FRAMES];
	size_t count = 0;

	while (line != NO_INDEX) {
		while (previous != NO_INDEX && lines[previous].depth > lines[line].depth)
			previous = lines[previous].parent;
		if (count && line == previous)
			break;
		chain[count++] = line;
		line = lines[line].parent;
	}
	while (count--)
		add_row(listing, ROW_LINE, chain[count], lines[chain[count]].number);
}

static void list_instructions(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	u32 previous = NO_INDEX;

	for (u32 i = 0; i < annotation->instructions.count; i++) {
		const u32 line = annotation->instructions.items[i].line;

		if (line != previous && line != NO_INDEX && !listing->options->hide_source) {
			add_heading(listing, line, previous);
			previous = line;
		}
		add_row(listing, ROW_INSTRUCTION, i, 0);
	}
}

/* Siblings become neighbours, and the function's own lines come last. */
static int compare_lines(const void *a, const void *b, void *context)
{
	const struct source_line *lines = context, *left = &lines[*(const u32 *)a], *right = &lines[*(const u32 *)b];

	if (left->parent != right->parent)
		return COMPARE(left->parent, right->parent);
	if (left->file != right->file)
		return strcmp(left->file->path, right->file->path);
	return left->number != right->number ? COMPARE(left->number, right->number) : COMPARE(left, right);
}

/* Where the declaration above a function's first line begins. */
static u32 head_of(const struct source_line *line)
{
	u32 first = line->number;

	for (; line->number - first < LONGEST_HEAD; first--) {
		const char *text = source_file__line(line->file, first - 1);

		if (!text || !*text || strpbrk(text, "};#"))
			break;
	}
	return first;
}

static void add_lines_before(struct listing *listing, u32 index, const struct source_line *previous)
{
	const struct source_line *line = &listing->annotation->lines.items[index];
	const bool continues =
		previous && previous->file == line->file && line->number - previous->number <= LONGEST_GAP;

	for (u32 number = continues ? previous->number + 1 : head_of(line); number < line->number; number++) {
		if (source_file__line(line->file, number))
			add_row(listing, ROW_BARE_LINE, index, number);
	}
}

static bool has_samples(const struct annotation *annotation, u32 line)
{
	vec_for_each(column, &annotation->columns) {
		if (column->lines[line].count)
			return true;
	}
	return false;
}

/* The function's lines in order, each followed by the sampled lines that were inlined there. */
static void list_source(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const struct source_line *lines = annotation->lines.items, *previous = NULL;
	const u32 count = (u32)annotation->lines.count;
	auto_free u32 *order = xcalloc(count, sizeof(u32)), *children_end = xcalloc(count + 1, sizeof(u32));
	auto_vec u32_vec waiting = { 0 };

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(u32), compare_lines, annotation->lines.items);
	for (u32 i = 0; i < count; i++)
		children_end[MIN(lines[order[i]].parent, count)] = i + 1;
	for (u32 line = NO_INDEX;;) {
		for (u32 i = children_end[MIN(line, count)]; i-- && lines[order[i]].parent == line;) {
			if (line == NO_INDEX || has_samples(annotation, order[i]))
				vec_push(&waiting, order[i]);
		}
		if (!waiting.count)
			break;
		line = waiting.items[--waiting.count];
		if (!lines[line].depth) {
			add_lines_before(listing, line, previous);
			previous = &lines[line];
		}
		add_row(listing, ROW_COUNTED, line, lines[line].number);
	}
}

static int digits(u64 number, unsigned int base)
{
	int count = 1;

	while ((number /= base))
		count++;
	return count;
}

static void measure(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const enum annotation_value value = listing->options->value;

	listing->address_width =
		digits((listing->compact ? 0 : annotation->symbol->start) + annotation->code.size - 1, 16);
	listing->value_width = NARROWEST_VALUE;
	listing->number_width = 0;
	vec_for_each(column, &annotation->columns) {
		const u64 most = value == SHOW_PERIOD    ? column->total.period
		                 : value == SHOW_SAMPLES ? column->total.count
		                                         : 0;

		listing->value_width = MAX(listing->value_width, 1 + digits(most, 10));
	}
	vec_for_each(line, &annotation->lines)
		listing->number_width = MAX(listing->number_width, digits(line->number, 10));
	vec_for_each(instruction, &annotation->instructions)
		listing->longest_instruction = MAX(listing->longest_instruction, instruction->size);
}

void listing__build(struct listing *listing)
{
	listing->rows.count = 0;
	listing->is_source_only = (listing->options->source_only || annotation__has_only_lines(listing->annotation)) &&
	                          listing->annotation->lines.count;
	(listing->is_source_only ? list_source : list_instructions)(listing);
	measure(listing);
}

void listing__free(struct listing *listing)
{
	vec_free(&listing->rows);
}

const struct weight *listing__weight(const struct listing *listing, const struct listing_row *row, size_t column)
{
	const struct annotation_column *samples = &listing->annotation->columns.items[column];

	if (row->kind == ROW_INSTRUCTION)
		return &samples->instructions[row->index];
	return row->kind == ROW_COUNTED ? &samples->lines[row->index] : NULL;
}

double listing__percent_in(const struct listing *listing, const struct listing_row *row, size_t column)
{
	const struct weight *weight = listing__weight(listing, row, column);

	return weight ? annotation_column__percent(&listing->annotation->columns.items[column], *weight,
	                                           listing->options)
	              : 0;
}
