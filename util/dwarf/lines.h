/*
 * A unit's line table. libdw merges all of a table's sequences into one, so the rows of discarded code, whose
 * addresses start at zero, get mixed into those of live code. This keeps them apart.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/cursor.h"
#include "util/base/vec.h"
#include "util/symbol/symtab.h"

struct line_row {
	u64 address;
	u32 file, line;
};

struct line_sequence {
	u64 start, end;
	size_t first_row, row_count;
	u32 opening_line;
};

/* A row that the compiler recommends for a breakpoint. */
struct line_statement {
	struct line_row row;
	u32 column;
	bool ends_prologue;
};

struct line_table {
	VEC(const char *) files; /* by the numbers that rows and DW_AT_call_file use */
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
	VEC(struct line_statement) statements; /* in the order of the program; only if asked for */
	struct arena names;
};

struct line_input {
	struct cursor program; /* from the table's start to the section's end */
	struct cursor strings, line_strings;
	const char *directory; /* of the compilation; may be NULL */
	u64 lowest_code;
	const struct symtab *live_code; /* as in scopes.h */
	bool wants_statements;
};

/* Fills a zeroed table with as much as is sound. It is immutable from then on. */
void line_table__read(struct line_table *table, const struct line_input *input);
void line_table__free(struct line_table *table);

/* Functions that were folded into one have a sequence each. One of its lines, or zeros, says which is wanted. */
struct line_hint {
	u32 line;
	bool is_in_body; /* else it is the declaration's */
};

const struct line_row *line_table__find(const struct line_table *table, u64 address, struct line_hint hint);

static inline const char *line_table__file(const struct line_table *table, u64 number)
{
	return number < table->files.count ? table->files.items[number] : NULL;
}
