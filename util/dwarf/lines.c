#include "util/dwarf/lines.h"

#include <dwarf.h>

struct line_parser {
	struct line_table *table;
	const struct line_input *input;
	VEC(const char *) directories;
	bool wide; /* 64-bit offsets */
	u8 instruction_size, line_range, opcode_base;
	int8_t line_base;
	const u8 *operand_counts;

	struct line_row row;
	u32 column, opening_line;
	bool default_is_statement, is_statement, ends_prologue;
	size_t sequence_start, first_statement;
};

static u64 read_leb128(struct cursor *cursor, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = cursor__u8(cursor);
		value |= shift < 64 ? (u64)(byte & 0x7f) << shift : 0;
		shift = MIN(shift + 7, 64U);
	} while (byte & 0x80);
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static u64 read_unsigned(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

static u64 read_offset(const struct line_parser *parser, struct cursor *cursor)
{
	return parser->wide ? cursor__u64(cursor) : cursor__u32(cursor);
}

static const char *string_at(struct cursor section, u64 offset)
{
	cursor__take(&section, offset);
	return cursor__string(&section);
}

static const char *join_path(struct line_parser *parser, const char *directory, const char *name)
{
	if (*name == '/' || !*name || !directory || !*directory)
		return name;

	char *path = arena__alloc(&parser->table->names, strlen(directory) + strlen(name) + 2);

	stpcpy(stpcpy(stpcpy(path, directory), "/"), name);
	return path;
}

static void add_directory(struct line_parser *parser, const char *name)
{
	vec_push(&parser->directories,
	         parser->directories.count ? join_path(parser, parser->directories.items[0], name) : name);
}

static void add_file(struct line_parser *parser, const char *name, u64 directory)
{
	const char *folder = directory < parser->directories.count ? parser->directories.items[directory] : NULL;

	vec_push(&parser->table->files, *name ? join_path(parser, folder, name) : NULL);
}

static void read_old_names(struct line_parser *parser, struct cursor *header)
{
	add_directory(parser, parser->input->directory);
	for (const char *name; *(name = cursor__string(header));)
		add_directory(parser, name);
	add_file(parser, "", 0);
	for (const char *name; *(name = cursor__string(header));) {
		add_file(parser, name, read_unsigned(header));
		read_unsigned(header); /* time */
		read_unsigned(header); /* size */
	}
}

/* Returns a number, or sets `text`. */
static u64 read_field(const struct line_parser *parser, struct cursor *header, u64 form, const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = cursor__string(header);
		return 0;
	case DW_FORM_line_strp:
		*text = string_at(parser->input->line_strings, read_offset(parser, header));
		return 0;
	case DW_FORM_strp:
		*text = string_at(parser->input->strings, read_offset(parser, header));
		return 0;
	case DW_FORM_udata:
		return read_unsigned(header);
	case DW_FORM_data1:
		return cursor__u8(header);
	case DW_FORM_data2:
		return cursor__u16(header);
	case DW_FORM_data4:
		return cursor__u32(header);
	case DW_FORM_data8:
		return cursor__u64(header);
	case DW_FORM_data16:
	case DW_FORM_block:
		cursor__take(header, form == DW_FORM_block ? read_unsigned(header) : 16);
		return 0;
	default:
		cursor__fail(header);
		return 0;
	}
}

/* Since DWARF 5, each of the two lists starts with a description of its entries. */
static void read_described_names(struct line_parser *parser, struct cursor *header, bool files)
{
	const u8 field_count = cursor__u8(header);
	const struct cursor description = *header;

	for (int i = 0; i < 2 * field_count; i++)
		read_unsigned(header);
	for (u64 left = read_unsigned(header); left && field_count && !header->failed; left--) {
		struct cursor fields = description;
		const char *name = "";
		u64 directory = 0;

		for (int i = 0; i < field_count; i++) {
			const char *text = "";
			const u64 content = read_unsigned(&fields);
			const u64 number = read_field(parser, header, read_unsigned(&fields), &text);

			name = content == DW_LNCT_path ? text : name;
			directory = content == DW_LNCT_directory_index ? number : directory;
		}
		if (files)
			add_file(parser, name, directory);
		else
			add_directory(parser, name);
	}
}

static bool read_header(struct line_parser *parser, struct cursor *program)
{
	const u16 version = cursor__u16(program);

	cursor__take(program, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

	struct cursor header = cursor__split(program, read_offset(parser, program));

	parser->instruction_size = cursor__u8(&header);
	cursor__take(&header, version >= 4); /* operations in an instruction */
	parser->default_is_statement = cursor__u8(&header);
	parser->line_base = (int8_t)cursor__u8(&header);
	parser->line_range = cursor__u8(&header);
	parser->opcode_base = cursor__u8(&header);
	parser->operand_counts = cursor__take(&header, (u64)parser->opcode_base - 1);
	if (header.failed || version < 2 || version > 5 || !parser->line_range)
		return false;
	if (version < 5) {
		read_old_names(parser, &header);
	} else {
		read_described_names(parser, &header, false);
		read_described_names(parser, &header, true);
	}
	return true;
}

/* Of several rows for one address, the last describes the instruction. */
static void add_row(struct line_parser *parser)
{
	struct line_table *table = parser->table;
	struct line_row *last = table->rows.count > parser->sequence_start ? vec_last(&table->rows) : NULL;

	if (parser->input->wants_statements && (parser->is_statement || parser->ends_prologue))
		vec_push(&table->statements,
		         (struct line_statement){ parser->row, parser->column, parser->ends_prologue });
	parser->ends_prologue = false;
	if (!last)
		parser->opening_line = parser->row.line;
	if (last && last->address == parser->row.address)
		*last = parser->row;
	else if (!last || last->line != parser->row.line || last->file != parser->row.file)
		vec_push(&table->rows, parser->row);
}

static void start_sequence(struct line_parser *parser)
{
	parser->sequence_start = parser->table->rows.count;
	parser->row = (struct line_row){ .file = 1, .line = 1 };
	parser->first_statement = parser->table->statements.count;
	parser->column = 0;
	parser->is_statement = parser->default_is_statement;
}

static void end_sequence(struct line_parser *parser)
{
	struct line_table *table = parser->table;
	const size_t first = parser->sequence_start, count = table->rows.count - first;
	const u64 start = count ? table->rows.items[first].address : UINT64_MAX;
	const struct symtab *live = parser->input->live_code;

	if (start >= parser->input->lowest_code && start < parser->row.address &&
	    !(live && symtab__is_cut_by(live, start, parser->row.address))) {
		vec_push(&table->sequences,
		         (struct line_sequence){ start, parser->row.address, first, count, parser->opening_line });
	} else {
		table->rows.count = first;
		table->statements.count = parser->first_statement;
	}
	start_sequence(parser);
}

static void run_extended(struct line_parser *parser, struct cursor operation)
{
	const u8 opcode = cursor__u8(&operation);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(parser);
	else if (opcode == DW_LNE_set_address)
		parser->row.address = cursor__left(&operation) == 4 ? cursor__u32(&operation) : cursor__u64(&operation);
}

static void run_standard(struct line_parser *parser, struct cursor *program, u8 opcode)
{
	struct line_row *row = &parser->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(parser);
		break;
	case DW_LNS_advance_pc:
		row->address += read_unsigned(program) * parser->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (u32)read_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = (u32)read_unsigned(program);
		break;
	case DW_LNS_set_column:
		parser->column = (u32)read_unsigned(program);
		break;
	case DW_LNS_negate_stmt:
		parser->is_statement = !parser->is_statement;
		break;
	case DW_LNS_set_prologue_end:
		parser->ends_prologue = true;
		break;
	case DW_LNS_const_add_pc:
		row->address +=
			(u64)((UINT8_MAX - parser->opcode_base) / parser->line_range) * parser->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor__u16(program);
		break;
	default:
		for (int i = 0; i < parser->operand_counts[opcode - 1]; i++)
			read_unsigned(program);
	}
}

static void run_program(struct line_parser *parser, struct cursor *program)
{
	start_sequence(parser);
	while (cursor__left(program)) {
		const u8 opcode = cursor__u8(program);

		if (opcode >= parser->opcode_base) {
			const int step = opcode - parser->opcode_base;

			parser->row.address += (u64)(step / parser->line_range) * parser->instruction_size;
			parser->row.line += (u32)(parser->line_base + step % parser->line_range);
			add_row(parser);
		} else if (opcode) {
			run_standard(parser, program, opcode);
		} else {
			run_extended(parser, cursor__split(program, read_unsigned(program)));
		}
	}
}

/* Among copies of one function the first sorts last, where the search finds it. */
static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->first_row, a->first_row);
}

void line_table__read(struct line_table *table, const struct line_input *input)
{
	struct cursor rest = input->program;
	const u32 length = cursor__u32(&rest);
	struct line_parser parser = { .table = table, .input = input, .wide = length == UINT32_MAX };
	struct cursor program = cursor__split(&rest, parser.wide ? cursor__u64(&rest) : length);

	if (read_header(&parser, &program))
		run_program(&parser, &program);
	vec_sort(&table->sequences, compare_sequences);
	vec_free(&parser.directories);
}

void line_table__free(struct line_table *table)
{
	vec_free(&table->files);
	vec_free(&table->rows);
	vec_free(&table->sequences);
	vec_free(&table->statements);
	arena__free(&table->names);
}

/* A sequence that opens on the wrong side of the line wraps round to a great distance. */
static u32 distance(const struct line_sequence *sequence, struct line_hint hint)
{
	return hint.is_in_body ? hint.line - sequence->opening_line : sequence->opening_line - hint.line;
}

const struct line_row *line_table__find(const struct line_table *table, u64 address, struct line_hint hint)
{
	const struct line_sequence *sequence = table->sequences.items;

	for (size_t length = table->sequences.count; length > 1; length -= length / 2)
		sequence += sequence[length / 2].start <= address ? length / 2 : 0;
	if (!sequence || address < sequence->start || address >= sequence->end)
		return NULL;
	for (const struct line_sequence *copy = sequence;
	     hint.line && copy > table->sequences.items && (--copy)->start == sequence->start;) {
		if (address < copy->end && distance(copy, hint) < distance(sequence, hint))
			sequence = copy;
	}

	const struct line_row *row = table->rows.items + sequence->first_row;

	for (size_t length = sequence->row_count; length > 1; length -= length / 2)
		row += row[length / 2].address <= address ? length / 2 : 0;
	return row;
}
