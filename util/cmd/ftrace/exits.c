#include "util/cmd/ftrace/exits.h"

#include "util/dwarf/cfi-entries.h"
#include "util/unwind/branches.h"
#include "util/unwind/steps.h"

/* Each costs the kernel a look at all the others. */
#define MOST_SITES 2000

struct exit_search {
	struct probe_target *target;
	const probe_sites *entries;
	call_sites *sites;
	struct step_cache steps;
	symbol_list functions; /* those that were reached */
	bool may_divert, is_go, jumps_away;
};

static bool is_go(const struct elf_file *image)
{
	return elf_file__section(image, ".go.buildinfo", NULL) || elf_file__section(image, ".gopclntab", NULL);
}

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

static bool may_throw(struct probe_target *target)
{
	vec_for_each(symbol, &dso__symbols(target->dso)->symbols) {
		if (is_mangled(symbol->raw_name))
			return true;
	}
	return elf_file__section(target->image, ".gcc_except_table", NULL);
}

/* Another library's C function, or operator delete. */
static bool never_throws(const struct symbol *callee)
{
	return callee && (callee->flags & SYMBOL_STUB) &&
	       (!is_mangled(callee->raw_name) || starts_with(callee->raw_name, "_Zd"));
}

static const struct symbol *function_at(const struct exit_search *search, u64 address)
{
	struct dso *dso = search->target->dso;
	const struct symbol *symbol = symtab__find(dso__symbols(dso), address);
	u64 offset;

	return symbol || !elf_file__offset_of(search->target->image, address, &offset)
	               ? symbol
	               : dso__unnamed_function(dso, offset);
}

enum frame_state {
	FRAME_IS_UNKNOWN,
	FRAME_IS_IN_USE,
	FRAME_IS_GONE, /* the return address is where it was at the entry, so a jump is a call in this one's place */
};

static enum frame_state frame_state_at(struct exit_search *search, u64 address)
{
	const struct unwind_abi *abi = search->target->abi;
	const struct step *step = NULL;
	u64 offset;

	if (elf_file__offset_of(search->target->image, address, &offset))
		step = step_cache__add(&search->steps, search->target->dso, offset, true);
	if (!step || step->kind != STEP_CFI)
		return FRAME_IS_UNKNOWN;

	const struct cfi_rule *cfa = &step->row->cfa;

	return cfa->kind == CFI_IS_REGISTER && cfa->source == abi->stack_pointer &&
	                       (abi->has_link_register ? !cfa->offset && step->returns_by_link
	                                               : cfa->offset == abi->word_size)
	               ? FRAME_IS_GONE
	               : FRAME_IS_IN_USE;
}

static bool is_entry(const struct exit_search *search, u64 address)
{
	vec_for_each(entry, search->entries) {
		if (entry->address == address)
			return true;
	}
	return false;
}

static void follow(struct exit_search *search, const struct symbol *function)
{
	vec_for_each(reached, &search->functions) {
		if (*reached == function)
			return;
	}
	vec_push(&search->functions, function);
}

/* A library calls even its own functions through stubs. */
static void follow_stub(struct exit_search *search, const struct symbol *stub)
{
	auto_free char *name = xstrndup(stub->raw_name, strcspn(stub->raw_name, "@"));
	const struct symbol *own = symtab__find_by_name(&search->target->names, name);
	const struct symbol *function = own && !(own->flags & SYMBOL_INDIRECT) ? function_at(search, own->start) : NULL;

	if (function)
		follow(search, function);
}

/* Returns the steps that the branch stands for. */
static u8 judge_jump(struct exit_search *search, const struct symbol *function, const struct code_branch *jump)
{
	if (jump->kind == BRANCH_DIRECT && is_entry(search, jump->target))
		return CALL_JUMPS_BACK;
	if (jump->kind == BRANCH_DIRECT && jump->target - function->start < function->size)
		return 0;

	const struct symbol *callee = jump->kind == BRANCH_DIRECT ? function_at(search, jump->target) : NULL;
	const enum frame_state frame = frame_state_at(search, jump->address);

	/* To follow a callee is to slow down its other callers too, so that comes second. */
	if (frame == FRAME_IS_GONE && !search->is_go && (search->may_divert || never_throws(callee)))
		return CALL_IS_DIVERTED;
	if (callee && !(callee->flags & SYMBOL_STUB)) {
		follow(search, callee);
		return 0;
	}
	if (callee)
		follow_stub(search, callee);
	return frame == FRAME_IS_IN_USE ? 0 : CALL_JUMPS_AWAY;
}

static bool find_branches(const struct probe_target *target, const struct symbol *function, code_branches *branches)
{
	u64 offset;

	return elf_file__offset_of(target->image, function->start, &offset) &&
	       code_branches__find(branches, elf_file__bytes(target->image, offset, function->size), function->start,
	                           target->abi);
}

static bool read_function(struct exit_search *search, const struct symbol *function)
{
	auto_vec code_branches branches = { 0 };

	if (!find_branches(search->target, function, &branches))
		return false;
	vec_for_each(branch, &branches) {
		const u8 steps = branch->kind == BRANCH_CALL     ? 0
		                 : branch->kind == BRANCH_RETURN ? CALL_RETURNS
		                                                 : judge_jump(search, function, branch);

		search->jumps_away |= steps & CALL_JUMPS_AWAY;
		if (steps)
			vec_push(search->sites, (struct call_site){ branch->address, steps });
	}
	return true;
}

static void add_places_of_return(struct exit_search *search, u64 entry)
{
	const struct probe_target *target = search->target;
	const struct symbol *last = NULL;
	auto_vec u64_vec calls = { 0 };

	vec_for_each(segment, &target->image->segments) {
		if (segment->executable)
			find_possible_calls(&calls, elf_file__bytes(target->image, segment->offset, segment->size),
			                    segment->address, entry, target->abi);
	}
	vec_for_each(call, &calls) {
		const struct symbol *caller = function_at(search, *call);
		auto_vec code_branches branches = { 0 };

		if (!caller || caller == last || !find_branches(target, last = caller, &branches))
			continue;
		vec_for_each(branch, &branches) {
			if (branch->kind == BRANCH_CALL && branch->target == entry &&
			    branch->address - caller->start < caller->size && search->sites->count < MOST_SITES)
				vec_push(search->sites, (struct call_site){ branch->address, CALL_IS_BACK });
		}
	}
}

/* Fails when some code cannot be read for sure, since a probe inside an instruction would break the program. */
static bool find_exits(struct exit_search *search)
{
	if (!search->target->abi)
		return false;
	vec_for_each(entry, search->entries) {
		const struct symbol *function = function_at(search, entry->address);

		if (!function)
			return false;
		follow(search, function);
	}
	for (size_t i = 0; i < search->functions.count; i++) {
		if (!read_function(search, search->functions.items[i]) || search->sites->count > MOST_SITES)
			return false;
	}
	for (size_t i = 0; search->jumps_away && i < search->entries->count; i++)
		add_places_of_return(search, search->entries->items[i].address);
	return true;
}

static int compare_sites(const void *a, const void *b)
{
	return COMPARE(((const struct call_site *)a)->address, ((const struct call_site *)b)->address);
}

static void merge_sites(call_sites *sites)
{
	size_t kept = 0;

	vec_sort(sites, compare_sites);
	vec_for_each(site, sites) {
		if (kept && sites->items[kept - 1].address == site->address)
			sites->items[kept - 1].steps |= site->steps;
		else
			sites->items[kept++] = *site;
	}
	sites->count = kept;
}

int call_sites__find(call_sites *sites, struct probe_target *target, const probe_sites *entries, bool may_divert,
                     struct error *err)
{
	const bool is_program = target->kind == PROBE_PROGRAM;
	struct exit_search search = { .target = target,
		                      .entries = entries,
		                      .sites = sites,
		                      .steps.abi = target->abi,
		                      .may_divert = !is_program || may_divert || !may_throw(target),
		                      .is_go = is_program && is_go(target->image) };
	const bool has_exits = is_program && find_exits(&search);

	step_cache__free(&search.steps);
	vec_free(&search.functions);
	if (!has_exits && (!search.may_divert || search.is_go))
		return error__set(err,
		                  "cannot tell where %s returns: its code, or code that it jumps to, is too long or "
		                  "cannot be read for sure. Time a caller%s.",
		                  entries->items[0].function,
		                  search.is_go ? "" : ", or add --return-probes if no exception passes through it");
	if (!has_exits)
		sites->count = 0;
	vec_for_each(entry, entries)
		vec_push(sites, (struct call_site){ entry->address, CALL_ENTERS | (has_exits ? 0 : CALL_IS_DIVERTED) });
	merge_sites(sites);
	return 0;
}
