#include "util/cmd/probe/browse.h"

#include <errno.h>

#include "util/cmd/probe/arguments.h"
#include "util/cmd/probe/filter.h"
#include "util/cmd/probe/sites.h"

static void keep_if_accepted(string_vec *names, char *name, const char *filter)
{
	if (name_filter__accepts(filter, name, NULL))
		vec_push(names, name);
	else
		free(name);
}

void browse_functions(const struct probe_target *target, const char *filter, struct outbuf *out)
{
	auto_vec sdt_markers markers = { 0 };
	auto_strings string_vec names = { 0 };

	if (*filter == '%' && target->image)
		elf_file__read_markers(target->image, &markers);
	vec_for_each(marker, &markers)
		keep_if_accepted(&names, xasprintf("%%sdt_%s:%s", marker->provider, marker->name), filter);
	vec_for_each(symbol, &target->names.symbols) {
		if (is_function_entry(target, symbol))
			keep_if_accepted(&names,
			                 target->options->symbols.no_demangle ? xstrdup(symbol->raw_name)
			                                                      : function_name_of(symbol),
			                 filter);
	}
	string_vec__sort(&names);
	vec_for_each(name, &names) {
		if (name == names.items || strcmp(name[-1], *name))
			outbuf__put_name_between(out, "", *name, "\n");
	}
}

/* Lines `first` to `last` of a file, numbered from `origin`. */
struct source_excerpt {
	const char *function, *file;
	u64 origin, first, last;
	const line_starts *starts;
};

static void put_source_line(const char *text, struct outbuf *out)
{
	while (*text) {
		const size_t length = strcspn(text, "\t"), tabs = strspn(text + length, "\t");

		outbuf__put_escaped(out, text, length);
		outbuf__fill(out, '\t', (s64)tabs);
		text += length + tabs;
	}
	outbuf__putc(out, '\n');
}

static int put_listing(const struct probe_target *target, const struct source_excerpt *listing, struct outbuf *out,
                       struct error *err)
{
	auto_struct(source_text) source = { 0 };

	if (source_text__find(&source, listing->file, target->options->source_folder, err))
		return -1;

	const size_t count = source.lines.count;
	auto_free bool *has_code = xcalloc(count + 1, sizeof(*has_code));
	auto_free char *title = xasprintf("<%s%s%s:%" PRIu64 ">", listing->function ?: "", listing->function ? "@" : "",
	                                  listing->file, listing->first - listing->origin);

	vec_for_each(start, listing->starts) {
		if (start->line <= count && (listing->function || !strcmp(start->file, listing->file)))
			has_code[start->line] = true;
	}
	outbuf__put_name_between(out, "", title, "\n");
	for (u64 line = MAX(listing->first, UINT64_C(1)); line <= MIN(listing->last, count); line++) {
		if (has_code[line])
			outbuf__printf(out, "%7" PRIu64 "  ", line - listing->origin);
		else
			outbuf__fill(out, ' ', 9);
		put_source_line(source.lines.items[line - 1], out);
	}
	return listing->first > count ? error__set(err, "%s has only %zu lines.", listing->file, count) : 0;
}

static bool is_same_definition(const struct function_copy *a, const struct function_copy *b)
{
	return a->line == b->line && !strcmp(a->file, b->file);
}

/* Once for each definition, with the lines of all its copies. */
static int list_function(struct probe_target *target, const probe_sites *sites, const struct probe_site *site,
                         const struct source_range *range, struct outbuf *out, struct error *err)
{
	const struct function_copy *copy = site->copy;
	auto_vec line_starts starts = { 0 };
	struct source_excerpt listing = { copy->name, copy->file, copy->line, (u64)copy->line + range->first,
		                          copy->line, &starts };

	vec_for_each(other, sites) {
		if (!is_same_definition(other->copy, copy))
			continue;
		if (other < site)
			return 0;
		debug_info__lines_of_copy(target->debug, other->copy, &starts);
	}
	vec_for_each(start, &starts)
		listing.last = MAX(listing.last, start->line);
	if (range->last != INT32_MAX)
		listing.last = (u64)copy->line + range->last;

	return put_listing(target, &listing, out, err);
}

static int list_files(struct probe_target *target, const struct source_range *range, struct outbuf *out,
                      struct error *err)
{
	auto_interner struct interner files = { 0 };
	auto_vec line_starts starts = { 0 };

	debug_info__lines_of_file(target->debug, range->point.file, 0, &starts);

	if (!starts.count)
		return error__set(err, "%s has no code from a file named %s.", target->name, range->point.file);

	vec_for_each(start, &starts)
		interner__string(&files, start->file);
	vec_for_each(file, &files.values) {
		const struct source_excerpt listing = {
			.file = file->bytes, .first = MAX(range->first, 1U), .last = range->last, .starts = &starts
		};

		if (put_listing(target, &listing, out, err))
			return -1;
	}
	return 0;
}

int browse_lines(struct probe_target *target, const struct source_range *range, struct outbuf *out, struct error *err)
{
	if (!probe_target__require_debug_info(target, "-L", err))
		return -1;
	if (!range->point.name.text)
		return list_files(target, range, out, err);

	auto_arena struct arena arena = { 0 };
	auto_vec probe_sites sites = { 0 };
	int result = probe_sites__find_definitions(&sites, target, &range->point, &arena, err);

	for (size_t i = 0; i < sites.count && !result; i++)
		result = list_function(target, &sites, &sites.items[i], range, out, err);
	return result;
}

/* A record or a long array counts when any piece of it has a place. */
static bool is_available(const struct probe_target *target, const struct probe_site *site,
                         const struct variable *variable, struct arena *arena)
{
	const struct probe_argument whole = { .expression = variable->name };
	struct fetch fetch;
	struct error reason;

	if (!fetch__compile(&fetch, target, site->address, variable, &whole, arena, &reason))
		return true;
	for (size_t i = 0; i < variable->piece_count && (reason.code != ENODATA || variable->piece_count > 1); i++) {
		const struct variable_location *location = &variable->pieces[i].location;

		if (location->base != BASE_NONE &&
		    fetch__set_source(&fetch, target, site->address, location, false, arena))
			return true;
	}
	return false;
}

static void put_variables(const struct probe_target *target, const struct probe_site *site,
                          const variable_vec *variables, const char *filter, struct arena *arena, struct outbuf *out)
{
	auto_outbuf struct outbuf type = { 0 };
	size_t shown = 0;

	outbuf__puts(out, "\t@<");
	probe_site__format(site, target, out);
	outbuf__puts(out, ">\n");
	vec_for_each(variable, variables) {
		if (!name_filter__accepts(filter, variable->name, NULL) || !is_available(target, site, variable, arena))
			continue;
		type.size = 0;
		variable->type.methods->format(&variable->type, &type);
		outbuf__put_name_between(out, "\t\t", outbuf__string(&type), "\t");
		outbuf__put_name_between(out, "", variable->name, "\n");
		shown++;
	}
	if (!shown)
		outbuf__puts(out, "\t\t(No matched variables)\n");
}

int browse_variables(struct probe_target *target, const struct probe_point *point, const char *filter,
                     bool with_globals, struct outbuf *out, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	auto_vec variable_vec variables = { 0 };
	auto_vec probe_sites sites = { 0 };

	if ((with_globals && !probe_target__require_debug_info(target, "--externs", err)) ||
	    probe_sites__find(&sites, target, point, true, &arena, err))
		return -1;
	vec_for_each(site, &sites) {
		variables.count = 0;
		if (probe_site__variables(site, target, &variables, err))
			return -1;
		if (with_globals)
			debug_info__globals(target->debug, site->copy, &variables);
		if (site == sites.items)
			outbuf__put_name_between(out, "Available variables at ", point->text, "\n");
		put_variables(target, site, &variables, filter, &arena, out);
	}
	return 0;
}
