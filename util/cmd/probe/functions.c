/* Functions by name, in the symbols and in the debug information. */
#include "util/cmd/probe/sites.h"

bool is_function_entry(const struct probe_target *target, const struct symbol *symbol)
{
	const char *name = symbol->raw_name;

	return probe_target__is_code(target, symbol->start) && !strstr(name, ".cold") && !strstr(name, ".part.") &&
	       !starts_with(name, "__pfx_") && !starts_with(name, "__cfi_");
}

static char *cut_marks(char *name)
{
	static const char *const marks[] = { "@", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias" };

	for (size_t i = 0; i < ARRAY_SIZE(marks) && strpbrk(name, ".@"); i++) {
		char *mark = strstr(name, marks[i]);

		if (mark)
			*mark = '\0';
	}
	return name;
}

char *function_name_of(const struct symbol *symbol)
{
	return cut_marks(demangle(symbol->raw_name) ?: xstrdup(symbol->raw_name));
}

static bool is_inlined(const struct probe_site *site)
{
	return site->copy && site->copy->is_inlined;
}

void probe_sites__add(probe_sites *sites, struct probe_site site)
{
	vec_for_each(other, sites) {
		if (other->address == site.address &&
		    (!(is_inlined(other) || is_inlined(&site)) || !strcmp(other->function, site.function))) {
			other->copy = other->copy ?: site.copy;
			return;
		}
	}
	vec_push(sites, site);
}

struct entry_search {
	struct probe_target *target;
	const struct probe_point *point;
	probe_sites *sites;
	enum name_match best;
	size_t inlined_count;
};

static void keep_if_best(struct entry_search *search, enum name_match match, struct probe_site site)
{
	if (match > search->best)
		search->sites->count = 0;
	if (match >= search->best) {
		search->best = match;
		probe_sites__add(search->sites, site);
	}
}

static bool is_in_file(const struct entry_search *search, u64 address)
{
	auto_vec copy_vec copies = { 0 };

	if (!search->point->file)
		return true;
	debug_info__copies_at(search->target->debug, address, &copies);

	return copies.count && path_ends_in(copies.items[0]->file, search->point->file);
}

static void search_symbols(struct entry_search *search, struct arena *arena)
{
	const struct name_pattern *pattern = &search->point->name;
	const bool has_parameters = signature_length(pattern->text);
	bool warned = false;

	vec_for_each(symbol, &search->target->names.symbols) {
		auto_free char *name = function_name_of(symbol);
		auto_free char *mangled = has_parameters ? cut_marks(xstrdup(symbol->raw_name)) : NULL;
		enum name_match match = is_function_entry(search->target, symbol)
		                                ? name_pattern__match(pattern, mangled ?: name)
		                                : NAME_DIFFERS;

		if ((!strcmp(pattern->text, symbol->raw_name) || signature_matches(pattern->text, symbol->raw_name)) &&
		    probe_target__is_code(search->target, symbol->start))
			match = NAME_MATCHES;
		if (!match || !is_in_file(search, symbol->start))
			continue;
		if ((symbol->flags & SYMBOL_INDIRECT) && !warned) {
			warned = true;
			pr_warning("%s only chooses among implementations, once for each process. To see calls, probe "
			           "those: perf probe -x %s -F '*%s*'",
			           name, search->target->name, name);
		}
		keep_if_best(search, match,
		             (struct probe_site){ .address = symbol->start, .function = arena__strdup(arena, name) });
	}
}

static void search_debug_info(struct entry_search *search, struct debug_info *info, bool with_inlined)
{
	auto_vec copy_vec copies = { 0 };
	const enum name_match match = debug_info__find_functions(info, &search->point->name, &copies);

	vec_for_each(item, &copies) {
		const struct function_copy *copy = *item;
		const struct symbol *symbol =
			copy->is_inlined ? NULL : symtab__find(&search->target->places, copy->start);

		if (!probe_target__is_code(search->target, copy->start) ||
		    (symbol && !is_function_entry(search->target, symbol)) ||
		    (search->point->file && !path_ends_in(copy->file, search->point->file)))
			continue;
		if (copy->is_inlined && !with_inlined)
			search->inlined_count += match >= search->best;
		else
			keep_if_best(
				search, match,
				(struct probe_site){ .address = copy->start, .function = copy->name, .copy = copy });
	}
}

static int explain_absence(const struct entry_search *search, struct error *err)
{
	const struct probe_point *point = search->point;
	const struct probe_target *target = search->target;
	struct suggestion suggestion = { .typed = point->name.text };

	if (search->inlined_count)
		return error__set(err,
		                  "%s is inlined wherever it is called, so it has no code and no return of its own. "
		                  "Probe its entry or one of its lines, without --no-inlines.",
		                  point->name.text);
	error__format(err, 0, "%s has no function '%s'%s%s.", target->name, point->name.text, point->file ? " in " : "",
	              point->file ?: "");
	vec_for_each(symbol, &target->places.symbols) {
		auto_free char *name = function_name_of(symbol);

		if (is_function_entry(target, symbol) && strcmp(name, point->name.text))
			suggestion__consider(&suggestion, name);
	}
	suggestion__append_to(&suggestion, err);
	return error__finish(err, " -F lists the functions%s.",
	                     target->debug ? "" : ", but inlined and stripped ones need debug information");
}

int find_function_entries(probe_sites *sites, struct probe_target *target, const struct probe_point *point,
                          bool with_inlined, struct arena *arena, struct error *err)
{
	struct entry_search search = { .target = target, .point = point, .sites = sites };

	if (point->file && !probe_target__require_debug_info(target, "@FILE", err))
		return -1;
	search_symbols(&search, arena);

	/* --no-inlines is also the way to spare a long search. */
	if (!(target->options->no_inlines && sites->count) && probe_target__debug_info(target))
		search_debug_info(&search, target->debug, with_inlined);
	if (!sites->count)
		return explain_absence(&search, err);
	if (search.inlined_count && point->kind == POINT_RETURN)
		pr_warning("%s is also inlined in %zu place%s, where it has no return to probe.", point->name.text,
		           search.inlined_count, search.inlined_count == 1 ? "" : "s");
	return 0;
}
