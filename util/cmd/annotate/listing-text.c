/* The text of a listing's rows. */
#include "util/base/text.h"
#include "util/cmd/annotate/listing.h"

#define INDENT 2
#define DEEPEST_INDENT 12U
#define TAB_WIDTH 8

static const struct instruction *instruction_of(const struct listing *listing, const struct listing_row *row)
{
	return row->kind == ROW_INSTRUCTION ? &listing->annotation->instructions.items[row->index] : NULL;
}

void listing__format_value(const struct listing *listing, const struct listing_row *row, size_t column,
                           struct outbuf *out)
{
	const struct weight *weight = listing__weight(listing, row, column);
	const struct annotate_options *options = listing->options;

	if (!weight || (listing->compact && !weight->count))
		outbuf__fill(out, ' ', listing->value_width);
	else if (options->value == SHOW_PERCENT)
		outbuf__put_hundredths(out, listing__percent_in(listing, row, column), listing->value_width);
	else
		outbuf__put_unsigned(out, options->value == SHOW_SAMPLES ? weight->count : weight->period,
		                     listing->value_width, ' ');
}

void listing__format_label(const struct listing *listing, const struct listing_row *row, struct outbuf *out)
{
	const struct instruction *instruction = instruction_of(listing, row);
	const int width = MAX(listing->address_width + 1, listing->number_width);

	if (!instruction) {
		outbuf__put_unsigned(out, row->number, listing->number_width, ' ');
		return;
	}
	if (listing->compact && !instruction->is_jumped_to) {
		outbuf__fill(out, ' ', width);
		return;
	}
	outbuf__put_hex(out, (listing->compact ? 0 : listing->annotation->symbol->start) + instruction->offset,
	                width - 1, ' ');
	outbuf__putc(out, ':');
}

static void put_function(const struct listing *listing, const char *name, struct outbuf *out)
{
	const size_t start = out->size;

	outbuf__put_name(out, name);
	if (listing->shorten)
		listing->shorten(out, start);
}

static void put_target_name(const struct listing *listing, const struct instruction *instruction, struct outbuf *out)
{
	put_function(listing, instruction->target_name, out);
	if (instruction->target_offset) {
		outbuf__puts(out, "+0x");
		outbuf__put_hex(out, instruction->target_offset, 0, ' ');
	}
}

static void put_target(const struct listing *listing, const struct instruction *instruction, struct outbuf *out)
{
	if (listing->compact && instruction->jumps_to != NO_INDEX) {
		outbuf__put_hex(out, instruction->target_offset, 0, ' ');
	} else if (listing->compact && instruction->target_name) {
		put_target_name(listing, instruction, out);
	} else {
		outbuf__put_hex(out, instruction->target, 0, ' ');
		if (instruction->target_name) {
			outbuf__puts(out, " <");
			put_target_name(listing, instruction, out);
			outbuf__putc(out, '>');
		}
	}
}

static void put_instruction(const struct listing *listing, const struct instruction *instruction, struct outbuf *out)
{
	if (listing->options->raw_bytes) {
		for (u8 i = 0; i < instruction->size; i++) {
			outbuf__put_hex(out, listing->annotation->code.bytes[instruction->offset + i], 2, '0');
			outbuf__putc(out, ' ');
		}
		outbuf__fill(out, ' ', 1 + 3 * (listing->longest_instruction - instruction->size));
	}
	outbuf__puts(out, instruction->text);
	if (instruction->target_kind == TARGET_CODE)
		put_target(listing, instruction, out);
}

static void put_source(const char *text, struct outbuf *out)
{
	for (const size_t start = out->size; *text;) {
		const size_t length = strcspn(text, "\t");

		outbuf__put_escaped(out, text, length);
		text += length;
		if (*text && *++text)
			outbuf__fill(out, ' ', TAB_WIDTH - (s64)(out->size - start) % TAB_WIDTH);
	}
}

/* Indentation shows the depth of inlining, except that a function's whole body keeps its own. */
static void put_line(const struct listing *listing, const struct listing_row *row, struct outbuf *out)
{
	const struct source_line *lines = listing->annotation->lines.items, *line = &lines[row->index], *root = line;
	const char *text = source_file__line(line->file, row->number) ?: "";

	while (root->depth)
		root = &lines[root->parent];
	if (listing->is_source_only) {
		for (const char *blank = source_file__line(root->file, root == line ? row->number : root->number) ?: "";
		     *blank == ' ' || *blank == '\t'; blank++)
			outbuf__fill(out, ' ', *blank == ' ' ? 1 : TAB_WIDTH);
	}
	outbuf__fill(out, ' ', (s64)INDENT * MIN(line->depth, DEEPEST_INDENT));
	put_source(text + strspn(text, " \t"), out);
}

void listing__format_text(const struct listing *listing, const struct listing_row *row, struct outbuf *out)
{
	if (row->kind == ROW_INSTRUCTION)
		put_instruction(listing, instruction_of(listing, row), out);
	else
		put_line(listing, row, out);
}

void listing__format_place(const struct listing *listing, const struct source_line *line, struct outbuf *out)
{
	outbuf__put_name(out, listing->options->full_paths
	                              ? line->file->path
	                              : dso__source_name(listing->annotation->dso, line->file->path));
	outbuf__putc(out, ':');
	outbuf__put_unsigned(out, line->number, 0, ' ');
}

void listing__format_remark(const struct listing *listing, const struct listing_row *row, struct outbuf *out)
{
	const struct instruction *instruction = instruction_of(listing, row);

	if (instruction && instruction->target_kind == TARGET_DATA) {
		outbuf__puts(out, "  # ");
		put_target(listing, instruction, out);
	}
	if (instruction || row->kind == ROW_BARE_LINE)
		return;

	const struct source_line *line = &listing->annotation->lines.items[row->index];
	const bool has_text = source_file__line(line->file, line->number);

	if (has_text && !line->inlined && line->file == listing->annotation->lines.items[0].file)
		return;
	outbuf__puts(out, has_text ? "  [" : "[");
	listing__format_place(listing, line, out);
	if (line->inlined) {
		outbuf__puts(out, ", inlined ");
		put_function(listing, symbol__name(line->inlined), out);
	}
	outbuf__putc(out, ']');
}

enum arrow listing__arrow(const struct listing *listing, const struct listing_row *row)
{
	const struct instruction *instruction = instruction_of(listing, row);

	if (!instruction || instruction->flow == FLOW_NEXT)
		return ARROW_NONE;
	if (instruction->jumps_to != NO_INDEX)
		return instruction->jumps_to > row->index ? ARROW_DOWN : ARROW_UP;
	return instruction->flow == FLOW_RETURN ? ARROW_BACK : ARROW_OUT;
}

const char *arrow_text(enum arrow arrow)
{
	static const char *const texts[] = {
		[ARROW_NONE] = " ", [ARROW_UP] = "↑", [ARROW_DOWN] = "↓", [ARROW_OUT] = "→", [ARROW_BACK] = "←"
	};

	return texts[arrow];
}

const char *annotate_options__value_title(const struct annotate_options *options)
{
	return options->value == SHOW_PERCENT ? "Percent" : options->value == SHOW_SAMPLES ? "Samples" : "Period";
}

const char *annotate_options__percent_type(const struct annotate_options *options)
{
	if (options->global)
		return options->by_hits ? "global hits" : "global period";
	return options->by_hits ? "local hits" : "local period";
}
