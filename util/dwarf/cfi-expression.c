/* The stack machine of DWARF expressions, as far as call frame information may use it. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/dwarf/cfi.h"

#define MOST_STEPS 1000

struct cfi_evaluation {
	const struct cfi_state *state;
	u64 stack[32];
	u32 depth;
	enum cfi_outcome outcome;
};

static u64 fail(struct cfi_evaluation *run, enum cfi_outcome outcome)
{
	if (run->outcome == CFI_DONE)
		run->outcome = outcome;
	return 0;
}

static void push(struct cfi_evaluation *run, u64 value)
{
	if (run->depth == ARRAY_SIZE(run->stack))
		fail(run, CFI_FAILED);
	else
		run->stack[run->depth++] = run->state->word_size == sizeof(u32) ? (u32)value : value;
}

static u64 pop(struct cfi_evaluation *run)
{
	return run->depth ? run->stack[--run->depth] : fail(run, CFI_FAILED);
}

static u64 peek(struct cfi_evaluation *run, u64 below_top)
{
	return below_top < run->depth ? run->stack[run->depth - 1 - below_top] : fail(run, CFI_FAILED);
}

static s64 as_signed(const struct cfi_evaluation *run, u64 value)
{
	return run->state->word_size == sizeof(u32) ? (s32)value : (s64)value;
}

static u64 read_register(struct cfi_evaluation *run, u64 number)
{
	if (number == ARM64_VG && run->state->vg)
		return run->state->vg;
	return number < CFI_REGISTERS && (run->state->known & BIT(number)) ? run->state->values[number]
	                                                                   : fail(run, CFI_FAILED);
}

static u64 read_memory(struct cfi_evaluation *run, u64 address, u64 size)
{
	u64 word;

	if (!cfi_state__read(run->state, address, &word))
		return fail(run, CFI_OUTSIDE_COPY);
	return size < sizeof(word) ? word & (BIT(size * 8) - 1) : word;
}

static u64 apply_binary(struct cfi_evaluation *run, u8 code)
{
	const u64 right = pop(run), left = pop(run);
	const s64 signed_left = as_signed(run, left), signed_right = as_signed(run, right);

	switch (code) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		if (signed_right == -1)
			return -left;
		return right ? (u64)(signed_left / signed_right) : fail(run, CFI_FAILED);
	case DW_OP_mod:
		return right ? left % right : fail(run, CFI_FAILED);
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (u64)(signed_left >> MIN(right, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return signed_left < signed_right;
	case DW_OP_le:
		return signed_left <= signed_right;
	case DW_OP_gt:
		return signed_left > signed_right;
	case DW_OP_ge:
		return signed_left >= signed_right;
	default:
		return fail(run, CFI_FAILED);
	}
}

/* Moves the top of the stack below the `count` entries under it. */
static void sink_top(struct cfi_evaluation *run, u32 count)
{
	if (run->depth <= count) {
		fail(run, CFI_FAILED);
		return;
	}

	u64 *first = &run->stack[run->depth - 1 - count];
	const u64 top = first[count];

	memmove(first + 1, first, count * sizeof(*first));
	*first = top;
}

/* For the operations that push one value. */
static u64 compute(struct cfi_evaluation *run, const Dwarf_Op *operation, u64 cfa)
{
	const u8 code = operation->atom;

	switch (code) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return code - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return operation->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(run, code - DW_OP_breg0) + operation->number;
	case DW_OP_bregx:
		return read_register(run, operation->number) + operation->number2;
	case DW_OP_call_frame_cfa:
		return cfa;
	case DW_OP_deref:
		return read_memory(run, pop(run), sizeof(u64));
	case DW_OP_deref_size:
		return read_memory(run, pop(run), operation->number);
	case DW_OP_dup:
		return peek(run, 0);
	case DW_OP_over:
		return peek(run, 1);
	case DW_OP_pick:
		return peek(run, operation->number);
	case DW_OP_plus_uconst:
		return pop(run) + operation->number;
	case DW_OP_abs:
		return as_signed(run, peek(run, 0)) < 0 ? -pop(run) : pop(run);
	case DW_OP_neg:
		return -pop(run);
	case DW_OP_not:
		return ~pop(run);
	default:
		return apply_binary(run, code);
	}
}

/* A branch counts bytes from its own end. A target beyond the last operation ends the expression. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
	const u64 target = branch->offset + 3 + (u64)(int16_t)branch->number;
	size_t index = 0;

	while (index < count && operations[index].offset != target)
		index++;
	return index;
}

enum cfi_outcome cfi_rule__evaluate(const struct cfi_rule *rule, const struct cfi_state *state, u64 cfa, u64 *result)
{
	const Dwarf_Op *operations = rule->operations;
	struct cfi_evaluation run = { .state = state, .outcome = CFI_DONE };

	for (size_t next = 0, steps = 0; next < rule->operation_count && run.outcome == CFI_DONE; steps++) {
		const Dwarf_Op *operation = &operations[next++];

		if (steps == MOST_STEPS)
			return CFI_FAILED;
		switch (operation->atom) {
		case DW_OP_nop:
			break;
		case DW_OP_drop:
			pop(&run);
			break;
		case DW_OP_swap:
			sink_top(&run, 1);
			break;
		case DW_OP_rot:
			sink_top(&run, 2);
			break;
		case DW_OP_skip:
		case DW_OP_bra:
			if (operation->atom == DW_OP_skip || pop(&run))
				next = branch_target(operations, rule->operation_count, operation);
			break;
		default:
			push(&run, compute(&run, operation, cfa));
		}
	}
	*result = pop(&run);
	return run.outcome;
}
