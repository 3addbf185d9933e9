/* Where lines begin in the code. */
#include "util/dwarf/debug-info-parts.h"

#define CALL_COLUMN UINT32_MAX

struct candidate {
	struct line_start start;
	u32 column;
};

/* One of `copy` and `file` is set. */
struct line_search {
	struct debug_info *info;
	const struct function_copy *copy;
	const char *file;
	u32 line;
	VEC(struct candidate) found;
};

static bool is_same_file(const char *a, const char *b)
{
	return a && b && !strcmp(path_basename(a), path_basename(b));
}

/* Rows name no function, and one address may have rows for a call and for what was inlined there. */
static const struct function_copy *find_owner(struct line_search *search, const struct line_start *start)
{
	const struct function_copy *owner = NULL;
	copy_vec copies = { 0 };

	if (search->copy) {
		vec_push(&copies, search->copy);
		debug_info__inlined_at(search->info, search->copy, start->address, &copies);
	} else {
		debug_info__copies_at(search->info, start->address, &copies);
	}
	vec_for_each(copy, &copies) {
		if (is_same_file((*copy)->file, start->file) && (*copy)->line <= start->line &&
		    (!owner || (*copy)->line >= owner->line))
			owner = *copy;
	}
	if (!owner && !search->copy && copies.count)
		owner = *vec_last(&copies);
	vec_free(&copies);
	return owner;
}

static bool is_wanted_file(const struct line_search *search, const char *file)
{
	return search->copy ? is_same_file(file, search->copy->file) : path_ends_in(file, search->file);
}

static void consider(struct line_search *search, struct line_start start, u32 column)
{
	if (!start.line || (search->line && start.line != search->line) || !is_wanted_file(search, start.file))
		return;
	start.copy = find_owner(search, &start);
	if (start.copy && (!search->copy || start.copy == search->copy))
		vec_push(&search->found, (struct candidate){ start, column });
}

/* A line that only calls an inlined function may have no row. */
static bool visit_call(void *context, Dwarf_Die *die, int tag)
{
	struct line_search *search = context;

	if (tag != DW_TAG_inlined_subroutine)
		return true;

	struct line_start start = { .file = debug_info__file(search->info, die, DW_AT_call_file),
		                    .line = (u32)die__number(die, DW_AT_call_line, 0) };
	const struct function_copy *callee =
		is_wanted_file(search, start.file) ? debug_info__copy(search->info, die) : NULL;

	if (callee) {
		start.address = callee->start;
		consider(search, start, CALL_COLUMN);
	}
	return !search->copy;
}

/* Optimising GCC marks each statement once, so rows with equal columns are copies of one, as from a peeled loop. */
static bool marks_statements(struct debug_info *info, const struct function_copy *copy)
{
	const char *producer = die__text(&debug_info__unit(info, copy->unit)->root, DW_AT_producer), *level = NULL;

	if (!producer || !starts_with(producer, "GNU "))
		return false;
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level && *level != '0';
}

/* Code that was moved in front of the entry point sorts last. */
static int compare_candidates(const void *left, const void *right)
{
	const struct line_start *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->copy != b->copy)
		return COMPARE(a->copy->start, b->copy->start) ?: COMPARE(a->copy->entry, b->copy->entry);
	return COMPARE(a->address - a->copy->start, b->address - b->copy->start);
}

/* Among the candidates for one line of one copy. */
static void choose(struct debug_info *info, const struct candidate *first, const struct candidate *end,
                   line_starts *starts)
{
	const size_t before = starts->count;
	u32 column = CALL_COLUMN;

	for (const struct candidate *at = first; at < end; at++)
		column = MIN(column, at->column);
	if (!column || column == CALL_COLUMN || first->start.line == first->start.copy->line ||
	    !marks_statements(info, first->start.copy)) {
		vec_push(starts, first->start);
		return;
	}
	for (const struct candidate *at = first; at < end; at++) {
		if (at->column == column && (starts->count == before || vec_last(starts)->address != at->start.address))
			vec_push(starts, at->start);
	}
}

static void finish(struct line_search *search, line_starts *starts)
{
	const struct candidate *found = search->found.items;

	vec_sort(&search->found, compare_candidates);
	for (size_t first = 0, end = 0; first < search->found.count; first = end) {
		while (end < search->found.count && found[end].start.line == found[first].start.line &&
		       found[end].start.copy == found[first].start.copy)
			end++;
		choose(search->info, found + first, found + end, starts);
	}
	vec_free(&search->found);
}

static void consider_statement(struct line_search *search, const struct line_table *lines,
                               const struct line_statement *statement)
{
	const struct line_row *row = &statement->row;

	consider(search,
	         (struct line_start){
			 .file = line_table__file(lines, row->file), .line = row->line, .address = row->address },
	         statement->column);
}

void debug_info__lines_of_copy(struct debug_info *info, const struct function_copy *copy, line_starts *starts)
{
	const struct line_table *lines = debug_info__line_table(info, debug_info__unit(info, copy->unit));
	struct line_search search = { .info = info, .copy = copy };
	Dwarf_Die die = function_copy__die(copy);

	consider(&search, (struct line_start){ .file = copy->file, .line = copy->line, .address = copy->start },
	         CALL_COLUMN);
	vec_for_each(statement, &lines->statements) {
		if (statement->row.address == copy->start || dwarf_haspc(&die, statement->row.address) > 0)
			consider_statement(&search, lines, statement);
	}
	die__walk(&die, visit_call, &search);
	finish(&search, starts);
}

static bool names_file(const struct line_table *lines, const char *file)
{
	vec_for_each(path, &lines->files) {
		if (path_ends_in(*path, file))
			return true;
	}
	return false;
}

void debug_info__lines_of_file(struct debug_info *info, const char *file, u32 line, line_starts *starts)
{
	struct line_search search = { .info = info, .file = file, .line = line };

	vec_for_each(unit, &info->units) {
		const bool was_read = (*unit)->lines;
		const struct line_table *lines = debug_info__line_table(info, *unit);

		if (names_file(lines, file)) {
			vec_for_each(statement, &lines->statements)
				consider_statement(&search, lines, statement);
			die__walk(&(*unit)->root, visit_call, &search);
		} else if (!was_read) {
			/* A kernel's tables would fill a gigabyte. */
			line_table__free((*unit)->lines);
			(*unit)->lines = NULL;
		}
	}
	finish(&search, starts);
}

static bool has_parameter_in_frame(Dwarf_Die *function)
{
	Dwarf_Die child;

	for (int status = dwarf_child(function, &child); !status; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && parameter_needs_prologue(&child, function))
			return true;
	}
	return false;
}

u64 debug_info__body_start(struct debug_info *info, const struct function_copy *copy)
{
	const struct line_table *lines = debug_info__line_table(info, debug_info__unit(info, copy->unit));
	Dwarf_Die die = function_copy__die(copy);
	u64 second = UINT64_MAX;

	if (copy->is_inlined || !has_parameter_in_frame(&die))
		return copy->start;

	/* GCC does not mark the end of the prologue, but starts a row there. */
	vec_for_each(statement, &lines->statements) {
		const u64 address = statement->row.address;

		if (address < copy->start || dwarf_haspc(&die, address) <= 0)
			continue;
		if (statement->ends_prologue)
			return address;
		if (address > copy->start)
			second = MIN(second, address);
	}
	return second == UINT64_MAX ? copy->start : second;
}
