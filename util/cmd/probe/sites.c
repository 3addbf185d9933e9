#include "util/cmd/probe/sites.h"

#include "util/base/file.h"
#include "util/unwind/x86-decode.h"

#define KPROBE_BLACKLIST "/sys/kernel/debug/kprobes/blacklist"
#define NEAREST_LINES 3
#define ARM64_INSTRUCTION_SIZE 4

struct site_search {
	struct probe_target *target;
	const struct probe_point *point;
	struct arena *arena;
	struct error *err;
	probe_sites *sites;
};

static const struct function_copy *copy_at(struct debug_info *info, u64 address, bool innermost)
{
	auto_vec copy_vec copies = { 0 };

	debug_info__copies_at(info, address, &copies);

	return copies.count ? copies.items[innermost ? copies.count - 1 : 0] : NULL;
}

/* The kernel checks its own code, but would corrupt an instruction of a program. */
static int check_boundary(const struct site_search *search, const struct symbol *symbol, u64 address)
{
	const struct probe_target *target = search->target;
	const u64 wanted = address - symbol->start;
	u64 before = wanted - wanted % ARM64_INSTRUCTION_SIZE, after = ALIGN_UP(wanted, ARM64_INSTRUCTION_SIZE), offset;

	if (target->kind != PROBE_PROGRAM || !target->arch ||
	    !elf_file__offset_of(target->image, symbol->start, &offset))
		return 0;
	if (target->arch != &arch_arm64) {
		struct cursor code = elf_file__bytes(target->image, offset, symbol->size);
		struct x86_instruction instruction;

		for (after = 0; after < wanted; after = symbol->size - cursor__left(&code)) {
			before = after;
			if (!x86_decode(&code, target->arch == &arch_x86_64, &instruction)) {
				pr_warning("%s+%" PRIu64 " was not checked. If no instruction starts there, the probe "
				           "will break the program.",
				           symbol__name(symbol), wanted);
				return 0;
			}
		}
	}
	if (after == wanted)
		return 0;
	return error__set(search->err,
	                  "%s+%" PRIu64
	                  " is inside an instruction, and a probe there would break the program. Use +%" PRIu64
	                  " or +%" PRIu64 ".",
	                  symbol__name(symbol), wanted, before, after);
}

static int find_offsets(const struct site_search *search)
{
	const u64 offset = search->point->number;

	if (find_function_entries(search->sites, search->target, search->point, false, search->arena, search->err))
		return -1;
	vec_for_each(site, search->sites) {
		const struct symbol *symbol = symtab__find(&search->target->places, site->address);

		if (offset && (!symbol || offset >= symbol->size))
			return error__set(search->err, "%s is %" PRIu32 " bytes long, so +%" PRIu64 " is outside it.",
			                  site->function, symbol ? symbol->size : 0, offset);
		site->address += offset;
		if (offset && check_boundary(search, symbol, site->address))
			return -1;
	}
	return 0;
}

static int find_address(const struct site_search *search)
{
	const struct probe_target *target = search->target;
	u64 address = search->point->number;

	if ((target->kind == PROBE_PROGRAM && !elf_file__address_of(target->image, address, &address)) ||
	    !probe_target__is_code(target, address))
		return error__set(search->err, "%s has no code at %s.", target->name, search->point->text);

	const struct symbol *symbol = symtab__find(&target->places, address);

	vec_push(search->sites, (struct probe_site){ .address = address,
	                                             .function = symbol ? symbol__name(symbol) : search->point->text });
	return symbol ? check_boundary(search, symbol, address) : 0;
}

static int find_markers(const struct site_search *search)
{
	const struct probe_point *point = search->point;
	auto_vec sdt_markers markers = { 0 };

	if (search->target->kind != PROBE_PROGRAM)
		return error__set(search->err, "%s is a marker of a program or library. Name that with -x.",
		                  point->text);
	elf_file__read_markers(search->target->image, &markers);
	vec_for_each(marker, &markers) {
		if (probe_point__names_marker(point, marker->provider, marker->name) &&
		    probe_target__is_code(search->target, marker->address))
			vec_push(search->sites, (struct probe_site){ .address = marker->address,
			                                             .function = marker->name,
			                                             .marker = *marker });
	}
	if (!search->sites->count)
		return error__set(search->err, "%s has no marker '%s'. -F '%%*' lists its markers.",
		                  search->target->name, point->text);
	return 0;
}

static u32 distance(u32 a, u32 b)
{
	return a > b ? a - b : b - a;
}

void append_nearest_lines(const line_starts *starts, u32 line, struct error *err)
{
	auto_vec VEC(const struct line_start *) lines = { 0 };
	size_t first = 0;

	vec_for_each(start, starts) {
		if (!lines.count || (*vec_last(&lines))->line != start->line)
			vec_push(&lines, start);
	}
	while (first + NEAREST_LINES < lines.count &&
	       distance(lines.items[first + NEAREST_LINES]->line, line) <= distance(lines.items[first]->line, line))
		first++;
	for (size_t i = first; i < MIN(first + NEAREST_LINES, lines.count); i++) {
		const struct line_start *start = lines.items[i];

		error__append(err, "\n  %s:%" PRIu32, path_basename(start->file), start->line);
		if (start->line >= start->copy->line)
			error__append(err, " (%s:%" PRIu32 ")", start->copy->name, start->line - start->copy->line);
	}
}

static void add_line(const struct site_search *search, const struct line_start *start)
{
	if (probe_target__is_code(search->target, start->address) &&
	    !(start->copy->is_inlined && search->target->options->no_inlines))
		probe_sites__add(search->sites, (struct probe_site){ .address = start->address,
		                                                     .function = start->copy->name,
		                                                     .copy = start->copy });
}

static int add_matching_text(const struct site_search *search, const line_starts *starts)
{
	auto_struct(source_text) source = { 0 };
	const char *path = "";

	vec_for_each(start, starts) {
		if (strcmp(path, start->file)) {
			path = start->file;
			source_text__free(&source);
			if (source_text__find(&source, path, search->target->options->source_folder, search->err))
				return -1;
		}
		if (source_text__line_matches(&source, start->line, search->point->line_glob))
			add_line(search, start);
	}
	return 0;
}

static int explain_no_line(const struct site_search *search, line_starts *starts, u32 line)
{
	const struct probe_point *point = search->point;

	if (!point->name.text && !starts->count)
		debug_info__lines_of_file(search->target->debug, point->file, 0, starts);
	if (!point->name.text && !starts->count)
		return error__set(search->err, "%s has no code from a file named %s.", search->target->name,
		                  point->file);
	if (point->kind == POINT_TEXT)
		return error__set(search->err, "no line with code matches '%s'. -L shows the lines.", point->text);
	error__format(search->err, 0, "no code starts at %s. The nearest lines with code are:", point->text);
	append_nearest_lines(starts, line, search->err);
	return -1;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_start *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->address, b->address);
}

static int find_lines(const struct site_search *search)
{
	const struct probe_point *point = search->point;
	struct debug_info *info = probe_target__require_debug_info(search->target, "a probe on a line", search->err);
	auto_vec probe_sites functions = { 0 };
	auto_vec line_starts starts = { 0 };
	if (!info || (point->name.text &&
	              probe_sites__find_definitions(&functions, search->target, point, search->arena, search->err)))
		return -1;
	if (!point->name.text)
		debug_info__lines_of_file(info, point->file, (u32)point->number, &starts);
	vec_for_each(function, &functions)
		debug_info__lines_of_copy(info, function->copy, &starts);
	vec_sort(&starts, compare_lines);
	if (point->kind == POINT_TEXT && add_matching_text(search, &starts))
		return -1;
	vec_for_each(start, &starts) {
		if (point->kind == POINT_LINE &&
		    start->line == point->number + (point->name.text ? start->copy->line : 0))
			add_line(search, start);
	}
	if (search->sites->count)
		return 0;
	return explain_no_line(search, &starts,
	                       (u32)point->number + (functions.count ? functions.items[0].copy->line : 0));
}

int probe_sites__find_definitions(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                                  struct arena *arena, struct error *err)
{
	if (find_function_entries(sites, target, point, !target->options->no_inlines, arena, err))
		return -1;
	vec_for_each(site, sites)
		site->copy = site->copy ?: copy_at(target->debug, site->address, false);
	vec_keep_if(site, sites, site->copy && site->copy->file);
	return sites->count
	               ? 0
	               : error__set(err, "the debug information of %s has no lines for %s. Build that file with -g.",
	                            target->name, point->name.text);
}

static int find_by_kind(const struct site_search *search)
{
	const enum point_kind kind = search->point->kind;

	if (kind == POINT_ENTRY || kind == POINT_RETURN)
		return find_function_entries(search->sites, search->target, search->point,
		                             kind == POINT_ENTRY && !search->target->options->no_inlines, search->arena,
		                             search->err);
	if (kind == POINT_OFFSET)
		return find_offsets(search);
	if (kind == POINT_ADDRESS)
		return find_address(search);
	return kind == POINT_MARKER ? find_markers(search) : find_lines(search);
}

/* One such place would fail a whole glob, or all copies of an inlined function. */
static int drop_blacklisted(const struct site_search *search)
{
	auto_free char *list = search->target->kind == PROBE_KERNEL ? read_file(KPROBE_BLACKLIST, NULL) : NULL;
	probe_sites *sites = search->sites;
	size_t kept = 0;

	if (!list)
		return 0;
	vec_for_each(site, sites) {
		const struct symbol *symbol = symtab__find(&search->target->places, site->address);
		auto_free char *entry = xasprintf("\t%s\n", symbol ? symbol->raw_name : "");

		if (symbol && strstr(list, entry))
			pr_warning("%s is left out: it is in " KPROBE_BLACKLIST ".", symbol->raw_name);
		else
			sites->items[kept++] = *site;
	}
	sites->count = kept;
	return kept ? 0
	            : error__set(search->err, "the kernel allows no probe at %s. Probe a caller instead.",
	                         search->point->text);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: strcmp(a->function, b->function);
}

int probe_sites__find(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                      bool for_variables, struct arena *arena, struct error *err)
{
	const struct site_search search = { target, point, arena, err, sites };
	const bool may_move = point->kind == POINT_ENTRY || point->kind == POINT_LINE || point->kind == POINT_TEXT;

	if (find_by_kind(&search) || drop_blacklisted(&search))
		return -1;
	vec_for_each(site, sites) {
		site->is_return = point->kind == POINT_RETURN;
		if (!for_variables || !probe_target__debug_info(target))
			continue;
		site->copy = site->copy ?: copy_at(target->debug, site->address, point->kind == POINT_MARKER);
		if (may_move && site->copy && site->copy->start == site->address)
			site->address = debug_info__body_start(target->debug, site->copy);
	}
	vec_sort(sites, compare_addresses);
	return 0;
}
