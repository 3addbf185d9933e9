#include "util/cmd/probe/arguments.h"

#include <ctype.h>
#include <errno.h>

#include "util/cmd/probe/btf.h"
#include "util/cmd/probe/fetch.h"

/* Leaves room for a number that tells equal names apart. */
#define LONGEST_MADE_NAME (LONGEST_ARGUMENT_NAME - 4)

struct fetcher {
	struct probe_target *target;
	struct arena *arena;
};

const char *make_identifier(const char *text, size_t limit, struct arena *arena)
{
	char *const start = (char *)arena__alloc(arena, strlen(text) + 2) + 1, *to = start;
	bool skipped = false;

	for (; *text; text++) {
		const bool is_kept = *text == '_' || (isascii(*text) && isalnum(*text));

		if (is_kept && skipped && to > start)
			*to++ = '_';
		if (is_kept)
			*to++ = *text;
		skipped = !is_kept;
	}
	*to = '\0';

	char *name = (size_t)(to - start) >= limit ? to - (limit - 1) : start;

	if (!identifier_length(name))
		*--name = '_';
	return name;
}

void probe_site__format(const struct probe_site *site, const struct probe_target *target, struct outbuf *out)
{
	const struct symbol *symbol = symtab__find(&target->places, site->address);

	outbuf__put_name(out, symbol ? symbol__name(symbol) : site->function);
	if (symbol)
		outbuf__printf(out, "+%" PRIu64, site->address - symbol->start);
}

static int read_kernel_types(const struct probe_site *site, struct probe_target *target, variable_vec *variables,
                             struct type *result, struct error *err)
{
	const struct symbol *symbol = symtab__find(&target->places, site->address);
	struct error reason;

	probe_target__require_debug_info(target, "a variable", err);
	if (target->kind == PROBE_PROGRAM ||
	    (target->image && target->kind == PROBE_KERNEL && target->options->is_offline))
		return -1;
	if (!symbol || symbol->start != site->address)
		return error__finish(err, " BTF describes only the entry of a function.");
	if (!target->types &&
	    !(target->types = kernel_types__load(target->kind == PROBE_MODULE ? target->name : NULL, &reason)))
		return error__finish(err, " BTF would do for parameters, but: %s", reason.text);

	/* A clone's parameters are not those of the function that it is named after. */
	if (strchr(symbol->raw_name, '.') ||
	    !(kernel_types__function(target->types, site->function, variables, result) ||
	      kernel_types__function(target->types, symbol->raw_name, variables, result)))
		return error__finish(err, " BTF does not describe %s.", symbol->raw_name);
	return 0;
}

int probe_site__variables(const struct probe_site *site, struct probe_target *target, variable_vec *variables,
                          struct error *err)
{
	struct variable result = { .name = "$retval" };

	if (!probe_target__debug_info(target)) {
		if (read_kernel_types(site, target, variables, &result.type, err))
			return -1;
	} else if (!site->copy) {
		return error__set(err, "the debug information of %s does not describe %s. Build its file with -g.",
		                  target->name, site->function);
	} else {
		debug_info__locals(target->debug, site->copy, site->address, variables);
		result.type = debug_info__result_type(target->debug, site->copy);
	}
	if (!site->is_return)
		return 0;
	vec_for_each(variable, variables) {
		const struct variable_location *place = &variable->pieces[0].location;

		if (place->base != BASE_ARGUMENT && !(place->base == BASE_ADDRESS && place->in_memory))
			variable__place(variable,
			                (struct variable_location){ .text = "is gone once the function has returned" });
	}

	/* Other results are in other registers, or in memory. */
	const bool is_pointer =
		type__shape(&result.type).kind == TYPE_POINTER || type__shape(&result.type).kind == TYPE_REFERENCE;

	variable__place(&result,
	                (struct variable_location){ .base = is_pointer ? BASE_RESULT : BASE_NONE,
	                                            .text = "cannot be followed, because the result is no pointer" });
	vec_push(variables, result);
	return 0;
}

static const struct variable *find_variable(const variable_vec *variables, const char *name)
{
	vec_for_each(variable, variables) {
		if (!strcmp(variable->name, name))
			return variable;
	}
	return NULL;
}

static int explain_unknown(const struct probe_site *site, const variable_vec *variables, const char *name,
                           struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	error__format(err, ENOENT, "%s has no %s '%s' there.", site->function, site->copy ? "variable" : "parameter",
	              name);
	vec_for_each(variable, variables)
		suggestion__consider(&suggestion, variable->name);
	suggestion__append_to(&suggestion, err);
	return error__finish(err, " -V lists the variables.");
}

static int fetch_variable(const struct fetcher *fetcher, const struct probe_site *site,
                          const struct probe_argument *argument, bool with_globals, struct fetch *fetch,
                          struct error *err)
{
	struct probe_target *target = fetcher->target;
	auto_vec variable_vec variables = { 0 };
	struct variable global;

	if (probe_site__variables(site, target, &variables, err))
		return -1;

	const struct variable *variable = find_variable(&variables, argument->variable);

	if (!variable && with_globals && site->copy &&
	    debug_info__find_global(target->debug, site->copy, argument->variable, &global))
		variable = &global;
	return variable ? fetch__compile(fetch, target, site->address, variable, argument, fetcher->arena, err)
	                : explain_unknown(site, &variables, argument->variable, err);
}

/* The line that the site is in, and those at which the argument can be read. */
static u32 find_available_lines(const struct fetcher *fetcher, const struct probe_site *site,
                                const struct probe_argument *argument, line_starts *starts)
{
	struct debug_info *info = fetcher->target->debug;
	struct line_start here = { .line = site->copy->line };
	size_t kept = 0;

	debug_info__lines_of_copy(info, site->copy, starts);
	vec_for_each(start, starts) {
		const struct probe_site other = { .address = start->address == site->copy->start
			                                             ? debug_info__body_start(info, site->copy)
			                                             : start->address,
			                          .function = site->function,
			                          .copy = site->copy };
		struct fetch fetch;
		struct error ignored;

		if (start->address <= site->address && start->address > here.address)
			here = *start;
		if (!fetch_variable(fetcher, &other, argument, false, &fetch, &ignored))
			starts->items[kept++] = *start;
	}
	starts->count = kept;
	return here.line;
}

/* Completes an error that depends on the place. */
static void say_where(const struct fetcher *fetcher, const struct probe_site *site,
                      const struct probe_argument *argument, struct error *err)
{
	auto_outbuf struct outbuf place = { 0 };
	auto_vec line_starts starts = { 0 };

	if (err->code != ENODATA && err->code != ENOENT)
		return;

	const u32 line = site->copy ? find_available_lines(fetcher, site, argument, &starts) : 0;

	probe_site__format(site, fetcher->target, &place);
	if (err->code == ENOENT && starts.count)
		error__format(err, ENODATA, "'%s' is not in scope", argument->variable);
	if (err->code == ENODATA && site->is_return)
		error__append(err, ".");
	else if (err->code == ENODATA)
		error__append(err, " at %s.", outbuf__string(&place));
	if (starts.count) {
		error__append(err, " The nearest lines where it is available:");
		append_nearest_lines(&starts, line, err);
	} else if (site->copy && strstr(err->text, " optimised ")) {
		error__append(err, " No other line of this copy of %s has it. Build with -O0 or -Og.",
		              site->copy->name);
	}
}

static bool has_name(const fetch_vec *fetches, const char *name)
{
	vec_for_each(fetch, fetches) {
		if (fetch->name && !strcmp(fetch->name, name))
			return true;
	}
	return false;
}

static const char *choose_name(const struct fetcher *fetcher, const fetch_vec *fetches,
                               const struct probe_argument *argument)
{
	const char *member = NULL;

	for (size_t i = 0; i < argument->step_count; i++)
		member = argument->steps[i].member ?: member;

	const bool shows_type = !argument->step_count && argument->type;
	auto_free char *simple = xasprintf("%s%s%s", member ?: argument->variable, shows_type ? ":" : "",
	                                   shows_type ? argument->type : "");
	const char *name = make_identifier(simple, LONGEST_MADE_NAME, fetcher->arena);
	const char *whole = make_identifier(argument->expression, LONGEST_MADE_NAME, fetcher->arena);

	for (int number = 1; has_name(fetches, name); number++) {
		auto_free char *numbered = xasprintf("%s_%d", whole, number);

		name = number == 1 ? whole : arena__strdup(fetcher->arena, numbered);
	}
	return name;
}

static int fetch_all(const struct fetcher *fetcher, const struct probe_site *site, enum argument_kind kind,
                     fetch_vec *fetches, struct error *err)
{
	auto_vec variable_vec variables = { 0 };
	const int result = probe_site__variables(site, fetcher->target, &variables, err);

	vec_for_each(variable, &variables) {
		const struct probe_argument argument = { .expression = variable->name, .variable = variable->name };
		struct fetch fetch;
		struct error reason;

		if ((kind == ARGUMENT_PARAMETERS && !variable->is_parameter) || *variable->name == '$' ||
		    has_name(fetches, variable->name))
			continue;
		if (fetch__compile(&fetch, fetcher->target, site->address, variable, &argument, fetcher->arena,
		                   &reason)) {
			log_line(variable->is_parameter ? 0 : 1, "Warning: ", "left out of a probe on %s: %s",
			         site->function, reason.text);
			continue;
		}
		fetch.name = choose_name(fetcher, fetches, &argument);
		vec_push(fetches, fetch);
	}
	return result;
}

static int fetch_one(const struct fetcher *fetcher, const struct probe_site *site,
                     const struct probe_argument *argument, fetch_vec *fetches, struct error *err)
{
	struct fetch fetch = { argument->name, argument->expression, argument->type };

	if (argument->kind == ARGUMENT_PARAMETERS || argument->kind == ARGUMENT_LOCALS)
		return fetch_all(fetcher, site, argument->kind, fetches, err);
	if (argument->name && has_name(fetches, argument->name))
		return error__set(err, "two arguments are named '%s'. Rename one, as in NAME=%s.", argument->name,
		                  argument->expression);
	if (argument->kind == ARGUMENT_VARIABLE) {
		if (fetch_variable(fetcher, site, argument, true, &fetch, err))
			return -1;
		fetch.name = argument->name ?: choose_name(fetcher, fetches, argument);
	}
	vec_push(fetches, fetch);
	return 0;
}

static int fetch_everywhere(const struct fetcher *fetcher, const probe_sites *sites,
                            const struct probe_argument *argument, fetch_vec *fetches, struct error *err)
{
	size_t failures = 0, first = 0;
	struct error later;

	for (size_t i = 0; i < sites->count; i++) {
		if (fetch_one(fetcher, &sites->items[i], argument, &fetches[i], failures ? &later : err) && !failures++)
			first = i;
	}
	if (!failures)
		return 0;
	say_where(fetcher, &sites->items[first], argument, err);
	if (failures == sites->count)
		return -1;
	pr_warning("%zu of %zu places lack '%s', and get an event without it: %s", failures, sites->count,
	           argument->expression, err->text);
	return 0;
}

int fetch_arguments(fetch_vec *fetches, const probe_sites *sites, struct probe_target *target,
                    const struct probe_request *request, struct arena *arena, struct error *err)
{
	const struct fetcher fetcher = { target, arena };

	for (size_t i = 0; i < sites->count && request->point.kind == POINT_MARKER; i++)
		fetch_marker_operands(&fetches[i], target, &sites->items[i].marker, arena);
	for (size_t i = 0; i < request->argument_count; i++) {
		if (fetch_everywhere(&fetcher, sites, &request->arguments[i], fetches, err))
			return -1;
	}
	return 0;
}
