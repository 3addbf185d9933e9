#include "util/unwind/infer.h"

#include "util/unwind/emulation.h"

#define MOST_INSTRUCTIONS 20000
#define MOST_INSTRUCTIONS_TO_IMPROVE 1000
#define CALL_ALIGNMENT 16

/* The dynamic loader's is the longest, at about 80 bytes. */
#define LONGEST_ENTRY_CODE 128

struct step_search {
	const struct instruction_set *instructions;
	u32 instructions_left;
	u64 goal; /* an offset at which a path ends as well, or zero */
	struct hashmap branches;
	VEC(struct emulation) waiting;
};

static void end_search(struct step_search *search)
{
	hashmap__free(&search->branches);
	vec_free(&search->waiting);
}

#define auto_search __attribute__((cleanup(end_search)))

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
	return !hashmap__slot(&search->branches, offset, 0)->number++;
}

static void pass_call(struct emulation *run)
{
	const u64 kept = run->abi->callee_saved | BIT(run->abi->stack_pointer);

	for (u8 number = 0; number < CFI_REGISTERS; number++) {
		if (!(kept & BIT(number)))
			run->registers[number] = (struct symbolic_value){ 0 };
	}
	run->calls++;
	run->sp_at_call = run->registers[run->abi->stack_pointer];
}

/* Runs to a return, or to the goal. Leaves the other side of each branch for later. */
static bool run_path(struct step_search *search, struct emulation *run)
{
	while (search->instructions_left) {
		if (search->goal && run->offset == search->goal)
			return true;

		u64 target = 0;
		const enum flow flow = search->instructions->execute(run, &target);

		search->instructions_left--;
		if (flow == FLOW_RETURN)
			return !search->goal;
		if (flow == FLOW_LOST ||
		    ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && !is_new_branch(search, run->offset)))
			return false;
		if (flow == FLOW_CALL)
			pass_call(run);
		if (flow == FLOW_JUMP)
			run->offset = target;
		if (flow == FLOW_BRANCH) {
			vec_push(&search->waiting, *run);
			vec_last(&search->waiting)->offset = target;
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

static void begin_row(struct cfi_row *row, const struct unwind_abi *abi, u8 cfa_register, s32 cfa_offset)
{
	row->cfa = (struct cfi_rule){ .kind = CFI_IS_REGISTER, .source = cfa_register, .offset = cfa_offset };
	row->count = 0;
	row->return_register = abi->return_address;
	row->is_signal_frame = false;
}

static bool describe_return(const struct emulation *run, bool is_exact, struct cfi_row *row)
{
	const struct unwind_abi *abi = run->abi;
	struct symbolic_value cfa = run->registers[abi->stack_pointer], ret = run->registers[abi->return_address];

	/* V8's built-in functions go on to drop a varying number of arguments. */
	if (run->popped_record && (cfa.kind != TERM_SUM || cfa.base != abi->frame_pointer)) {
		cfa = (struct symbolic_value){ TERM_SUM, abi->frame_pointer, 2 * abi->word_size };
		ret = (struct symbolic_value){ TERM_LOADED, abi->frame_pointer, abi->word_size };
	}
	if (cfa.kind != TERM_SUM || cfa.offset < 0 ||
	    (cfa.base != abi->stack_pointer && cfa.base != abi->frame_pointer))
		return false;

	/* In 64-bit code a frame that makes a call is aligned. Otherwise that call never returns to this code. */
	if (!is_exact && abi->word_size == sizeof(u64) && cfa.base == abi->stack_pointer &&
	    (!cfa.offset || cfa.offset % CALL_ALIGNMENT))
		return false;
	if (run->is_generated && run->calls && cfa.base == run->sp_at_call.base &&
	    ((s64)cfa.offset - run->sp_at_call.offset) % CALL_ALIGNMENT)
		return false;
	begin_row(row, abi, cfa.base, cfa.offset);
	for (u8 number = 0; number < abi->register_count; number++) {
		if (abi->callee_saved & BIT(number))
			add_rule(row, number, run->registers[number], cfa);
	}
	return add_rule(row, abi->return_address, ret, cfa);
}

static struct step_search begin_search(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	struct step_search search = { .instructions = instructions_of(abi), .instructions_left = MOST_INSTRUCTIONS };

	vec_push(&search.waiting, (struct emulation){ .abi = abi, .image = image, .offset = offset });
	for (u8 number = 0; number < abi->register_count; number++)
		search.waiting.items[0].registers[number] = (struct symbolic_value){ TERM_SUM, number, 0 };
	return search;
}

/* A call that never returns leads a path into the next function, so the path with the fewest calls wins. */
static bool find_return(struct step_search *search, bool is_exact, struct cfi_row *row)
{
	u32 fewest_calls = UINT32_MAX;

	while (search->waiting.count && fewest_calls) {
		struct emulation run = search->waiting.items[--search->waiting.count];
		struct cfi_row found;

		if (run_path(search, &run) && run.calls < fewest_calls && describe_return(&run, is_exact, &found)) {
			fewest_calls = run.calls;
			search->instructions_left = MIN(search->instructions_left, MOST_INSTRUCTIONS_TO_IMPROVE);
			memcpy(row, &found, cfi_row__size(&found));
		}
	}
	return fewest_calls != UINT32_MAX;
}

bool infer_row(const struct elf_file *image, u64 offset, bool is_exact, const struct unwind_abi *abi,
               struct cfi_row *row)
{
	auto_search struct step_search search = begin_search(image, offset, abi);

	return (search.instructions->special_row && search.instructions->special_row(image, offset, row)) ||
	       find_return(&search, is_exact, row);
}

bool infer_generated_row(const u8 *code, size_t size, u64 offset, bool is_exact, const struct unwind_abi *abi,
                         struct cfi_row *row)
{
	const struct elf_file image = { .bytes = (u8 *)code, .size = size };
	auto_search struct step_search search = begin_search(&image, offset, abi);

	search.waiting.items[0].is_generated = true;
	return find_return(&search, is_exact, row);
}

/* The rule for a register that the function has kept, or stored in its frame. */
static void add_saved(struct cfi_row *row, const struct emulation *run, u8 number, struct symbolic_value cfa)
{
	const struct symbolic_value first = { TERM_SUM, number, 0 };
	struct symbolic_value value = run->registers[number];

	for (u32 i = 0; i < run->store_count; i++) {
		const struct symbolic_value at = run->stores[i].address;

		if (is_same_term(run->stores[i].value, first))
			value = (struct symbolic_value){ TERM_LOADED, at.base, at.offset };
	}
	add_rule(row, number, value, cfa);
}

bool infer_row_from_start(const struct elf_file *image, u64 start, u64 offset, const struct unwind_abi *abi,
                          struct cfi_row *row)
{
	const struct symbolic_value cfa = { TERM_SUM, abi->stack_pointer, abi->has_link_register ? 0 : abi->word_size };
	auto_search struct step_search search = begin_search(image, start, abi);

	search.goal = offset;
	while (search.waiting.count) {
		struct emulation run = search.waiting.items[--search.waiting.count];
		const struct symbolic_value *sp = &run.registers[abi->stack_pointer];

		if (!run_path(&search, &run) || sp->kind != TERM_SUM || sp->base != cfa.base || sp->offset > 0 ||
		    sp->offset < -(s32)GIB)
			continue;
		begin_row(row, abi, cfa.base, cfa.offset - sp->offset);
		for (u8 number = 0; number < abi->register_count; number++) {
			if (abi->callee_saved & BIT(number))
				add_saved(row, &run, number, cfa);
		}
		if (abi->has_link_register)
			add_saved(row, &run, abi->return_address, cfa);
		else
			add_rule(row, abi->return_address, (struct symbolic_value){ TERM_LOADED, cfa.base, 0 }, cfa);
		return true;
	}
	return false;
}

/* Entry code runs to a call or a jump. What it calls may follow it directly. */
bool is_entry_code(const struct elf_file *image, u64 offset, bool is_exact, bool may_branch,
                   const struct unwind_abi *abi)
{
	struct emulation run = { .abi = abi, .image = image };
	bool is_passed = false;

	if (!image->header.e_entry || !elf_file__offset_of(image, image->header.e_entry, &run.offset) ||
	    offset - run.offset >= LONGEST_ENTRY_CODE)
		return false;
	for (u64 callee = 0, end = run.offset + LONGEST_ENTRY_CODE; run.offset < end && run.offset != callee;) {
		u64 target;

		is_passed |= is_exact && run.offset == offset;

		const enum flow flow = instructions_of(abi)->execute(&run, &target);

		if ((flow == FLOW_BRANCH && !may_branch) || flow == FLOW_RETURN)
			return false;
		if (flow == FLOW_JUMP || flow == FLOW_LOST)
			return is_passed;
		if (flow == FLOW_CALL && (is_passed || run.offset == offset))
			return true;
		if (flow == FLOW_CALL)
			callee = called_offset(image, run.offset, abi);
	}
	return false;
}

bool is_thread_start(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	return instructions_of(abi)->starts_thread(image, offset);
}

bool is_after_system_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	if (abi->elf_machine == EM_AARCH64)
		return code_matches(image, offset - 4, "\x01\x00\x00\xd4", 4);
	return code_matches(image, offset - 2, abi->elf_machine == EM_386 ? "\xcd\x80" : "\x0f\x05", 2);
}

static bool is_in_code(const struct elf_file *image, u64 offset)
{
	vec_for_each(segment, &image->segments) {
		if (segment->executable && offset - segment->offset < segment->size)
			return true;
	}
	return false;
}

u64 called_offset(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	u64 address, callee;

	if (!elf_file__address_of(image, offset - 1, &address))
		return 0;
	address = instructions_of(abi)->called_address(image, offset, address + 1);
	return address && elf_file__offset_of(image, address, &callee) && is_in_code(image, callee) ? callee : 0;
}

bool is_after_call(const struct elf_file *image, u64 offset, const struct unwind_abi *abi)
{
	return is_in_code(image, offset - 1) &&
	       (called_offset(image, offset, abi) || instructions_of(abi)->is_after_indirect_call(image, offset));
}
