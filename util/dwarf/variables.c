/* Which variables a place in the code can see. */
#include "util/dwarf/debug-info-parts.h"

struct variable_search {
	struct debug_info *info;
	Dwarf_Die *function;
	u64 address;
	variable_vec *variables;
	size_t first;
};

static struct variable describe(const struct variable_search *search, Dwarf_Die *die)
{
	struct variable variable = {
		.name = die__inherited_text(die, DW_AT_name),
		.type = debug_info__type_of(search->info, die),
		.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter,
	};

	if (dwarf_hasattr(die, DW_AT_declaration) && !dwarf_hasattr(die, DW_AT_const_value))
		variable__place(&variable,
		                (struct variable_location){ .base = BASE_SYMBOL,
		                                            .text = die__text(die, DW_AT_linkage_name) ?: variable.name,
		                                            .in_memory = true });
	else
		debug_info__locate(search->info, die, search->function, search->address, &variable);
	return variable;
}

static void add_variable(const struct variable_search *search, Dwarf_Die *die, bool shadows)
{
	const char *name = die__inherited_text(die, DW_AT_name);

	if (!name)
		return;
	for (size_t i = search->first; i < search->variables->count; i++) {
		if (strcmp(search->variables->items[i].name, name))
			continue;
		if (shadows)
			search->variables->items[i] = describe(search, die);
		return;
	}
	vec_push(search->variables, describe(search, die));
}

static void add_own_variables(const struct variable_search *search, Dwarf_Die *scope)
{
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child); !status; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter || dwarf_tag(&child) == DW_TAG_variable)
			add_variable(search, &child, true);
	}
}

/* The origin has the static variables, those that this copy lacks, and the parameters in their order. */
static void add_scope(const struct variable_search *search, Dwarf_Die *scope)
{
	Dwarf_Die origin;

	if (die__follow(scope, DW_AT_abstract_origin, &origin))
		add_own_variables(search, &origin);
	add_own_variables(search, scope);
}

static bool visit_block(void *context, Dwarf_Die *die, int tag)
{
	const struct variable_search *search = context;

	if (tag != DW_TAG_lexical_block || (die__has_code(die) && dwarf_haspc(die, search->address) <= 0))
		return false;
	add_scope(search, die);
	return true;
}

/* The debug information gives a place in the frame for the whole function, prologue included. */
static void hide_frame(const struct variable_search *search)
{
	for (size_t i = search->first; i < search->variables->count; i++) {
		struct variable *variable = &search->variables->items[i];
		const struct variable_location *place = &variable->pieces[0].location;

		if (place->base == BASE_REGISTER && (place->in_memory || place->load_count))
			variable__place(variable, (struct variable_location){
							  .text = "is not in its place before the prologue ends" });
	}
}

void debug_info__locals(struct debug_info *info, const struct function_copy *copy, u64 address, variable_vec *variables)
{
	copy_vec holders = { 0 };

	if (copy->is_inlined)
		debug_info__copies_at(info, address, &holders);

	Dwarf_Die die = function_copy__die(copy),
		  function = function_copy__die(holders.count ? holders.items[0] : copy);
	struct variable_search search = { info, &function, address, variables, variables->count };

	add_scope(&search, &die);
	die__walk(&die, visit_block, &search);
	if (address >= copy->start && address < debug_info__body_start(info, copy))
		hide_frame(&search);
	vec_free(&holders);
}

static bool visit_global(void *context, Dwarf_Die *die, int tag)
{
	if (tag == DW_TAG_variable)
		add_variable(context, die, !dwarf_hasattr(die, DW_AT_declaration));
	return tag == DW_TAG_namespace;
}

void debug_info__globals(struct debug_info *info, const struct function_copy *copy, variable_vec *variables)
{
	struct variable_search search = { .info = info, .variables = variables, .first = variables->count };

	die__walk(&debug_info__unit(info, copy->unit)->root, visit_global, &search);
}

#define RANK_PER_MATCH 2

struct global_search {
	struct name_pattern pattern;
	Dwarf_Die best;
	int rank; /* by the match, and then by whether the entry gives a place */
};

static bool visit_named_global(void *context, Dwarf_Die *die, int tag)
{
	struct global_search *search = context;
	const char *plain = tag == DW_TAG_variable ? die__inherited_text(die, DW_AT_name) : NULL;

	if (plain && ends_with(search->pattern.text, plain)) {
		auto_free char *name = die__full_name(die);
		const int rank = RANK_PER_MATCH * (int)name_pattern__match(&search->pattern, name) +
		                 (dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_const_value));

		if (rank >= RANK_PER_MATCH && rank > search->rank) {
			search->rank = rank;
			search->best = *die;
		}
	}
	return tag == DW_TAG_namespace;
}

bool debug_info__find_global(struct debug_info *info, const struct function_copy *copy, const char *name,
                             struct variable *variable)
{
	struct global_search search = { .pattern.text = name };

	die__walk(&debug_info__unit(info, copy->unit)->root, visit_named_global, &search);

	/* Another unit's static variable must not pass for what this one declares. */
	for (size_t i = 0; i < info->units.count && !search.rank; i++)
		die__walk(&info->units.items[i]->root, visit_named_global, &search);
	if (search.rank)
		*variable = describe(&(struct variable_search){ .info = info }, &search.best);
	return search.rank;
}

struct type debug_info__result_type(struct debug_info *info, const struct function_copy *copy)
{
	Dwarf_Die die = function_copy__die(copy);

	return debug_info__type_of(info, &die);
}
