#include "util/unwind/infer.h"

#include "util/unwind/emulation.h"

#define MOST_INSTRUCTIONS 2000
#define MOST_BRANCHES 128
#define MOST_WAITING_PATHS 16
#define CALL_ALIGNMENT 16

struct step_search {
	const struct instruction_set *instructions;
	u32 instructions_left;
	u64 branches[MOST_BRANCHES];
	struct emulation waiting[MOST_WAITING_PATHS];
	u32 branch_count, waiting_count;
};

static const struct instruction_set *instructions_of(const struct unwind_abi *abi)
{
	if (abi->elf_machine == EM_AARCH64)
		return &instructions_arm64;
	return abi->elf_machine == EM_386 ? &instructions_i386 : &instructions_x86_64;
}

static bool is_same_term(struct symbolic_value a, struct symbolic_value b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

struct symbolic_value emulation__load(const struct emulation *run, struct symbolic_value address)
{
	if (address.kind != TERM_SUM)
		return (struct symbolic_value){ 0 };
	for (u32 i = 0; i < run->store_count; i++) {
		if (is_same_term(run->stores[i].address, address))
			return run->stores[i].value;
	}
	address.kind = run->store_count < ARRAY_SIZE(run->stores) ? TERM_LOADED : TERM_UNKNOWN;
	return address;
}

void emulation__store(struct emulation *run, struct symbolic_value address, struct symbolic_value value)
{
	u32 i = 0;

	if (address.kind != TERM_SUM ||
	    (address.base != run->abi->stack_pointer && address.base != run->abi->frame_pointer))
		return;
	while (i < run->store_count && !is_same_term(run->stores[i].address, address))
		i++;
	if (i == ARRAY_SIZE(run->stores))
		return;
	run->stores[i].address = address;
	run->stores[i].value = value;
	run->store_count = MAX(run->store_count, i + 1);
}

static bool is_new_branch(struct step_search *search, u64 offset)
{
	for (u32 i = 0; i < search->branch_count; i++) {
		if (search->branches[i] == offset)
			return false;
	}
	if (search->branch_count == MOST_BRANCHES)
		return false;
	search->branches[search->branch_count++] = offset;
	return true;
}

static void pass_call(struct emulation *run)
{
	const u64 kept = run->abi->callee_saved | BIT(run->abi->stack_pointer);

	for (u8 number = 0; number < CFI_REGISTERS; number++) {
		if (!(kept & BIT(number)))
			run->registers[number] = (struct symbolic_value){ 0 };
	}
	run->calls++;
}

/* Leaves the other side of each branch for later. */
static bool run_to_return(struct step_search *search, struct emulation *run)
{
	while (search->instructions_left) {
		u64 target = 0;
		const enum flow flow = search->instructions->execute(run, &target);

		search->instructions_left--;
		if (flow == FLOW_RETURN)
			return true;
		if (flow == FLOW_LOST ||
		    ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && !is_new_branch(search, run->offset)))
			return false;
		if (flow == FLOW_CALL)
			pass_call(run);
		if (flow == FLOW_JUMP)
			run->offset = target;
		if (flow == FLOW_BRANCH && search->waiting_count < MOST_WAITING_PATHS) {
			search->waiting[search->waiting_count] = *run;
			search->waiting[search->waiting_count++].offset = target;
		}
	}
	return false;
}

/* Fails when the register is lost. */
static bool add_rule(struct cfi_row *row, u8 number, struct symbolic_value value, struct symbolic_value cfa)
{
	struct cfi_rule rule = { .number = number, .kind = CFI_UNDEFINED };

	if (is_same_term(value, (struct symbolic_value){ TERM_SUM, number, 0 }))
		return true;
	if (value.kind == TERM_LOADED && value.base == cfa.base && value.offset < cfa.offset &&
	    !__builtin_sub_overflow(value.offset, cfa.offset, &rule.offset))
		rule.kind = CFI_AT_OFFSET;
	row->rules[row->count++] = rule;
	return rule.kind != CFI_UNDEFINED;
}

static bool describe_return(const struct emulation *run, bool is_exact, struct cfi_row *row)
{
	const struct unwind_abi *abi = run->abi;
	const struct symbolic_value cfa = run->registers[abi->stack_pointer];

	if (cfa.kind != TERM_SUM || cfa.offset < 0 ||
	    (cfa.base != abi->stack_pointer && cfa.base != abi->frame_pointer))
		return false;

	/* In 64-bit code a frame that makes a call is aligned. Otherwise that call never returns to this code. */
	if (!is_exact && abi->word_size == sizeof(u64) && cfa.base == abi->stack_pointer &&
	    (!cfa.offset || cfa.offset % CALL_ALIGNMENT))
		return false;
	row->cfa = (struct cfi_rule){ .kind = CFI_IS_REGISTER, .source = cfa.base, .offset = cfa.offset };
	row->count = 0;
	row->return_register = abi->return_address;
	row->is_signal_frame = false;
	for (u8 number = 0; number < abi->register_count; number++) {
		if (abi->callee_saved & BIT(number))
			add_rule(row, number, run->registers[number], cfa);
	}
	return add_rule(row, abi->return_address, run->registers[abi->return_address], cfa);
}

bool infer_row(const struct elf_file *image, u64 offset, bool is_exact, const struct unwind_abi *abi,
               struct cfi_row *row)
{
	struct step_search search = { .instructions = instructions_of(abi), .instructions_left = MOST_INSTRUCTIONS };
	struct emulation *first = &search.waiting[search.waiting_count++];
	u32 fewest_calls = UINT32_MAX;

	if (search.instructions->special_row && search.instructions->special_row(image, offset, row))
		return true;
	*first = (struct emulation){ .abi = abi, .image = image, .offset = offset };
	for (u8 number = 0; number < abi->register_count; number++)
		first->registers[number] = (struct symbolic_value){ TERM_SUM, number, 0 };

	/* A call that never returns leads a path into the next function, so the path with the fewest calls wins. */
	while (search.waiting_count && fewest_calls) {
		struct emulation run = search.waiting[--search.waiting_count];
		struct cfi_row found;

		if (run_to_return(&search, &run) && run.calls < fewest_calls &&
		    describe_return(&run, is_exact, &found)) {
			fewest_calls = run.calls;
			memcpy(row, &found, cfi_row__size(&found));
		}
	}
	return fewest_calls != UINT32_MAX;
}

bool is_after_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	return instructions_of(abi)->is_after_call(image, offset);
}
