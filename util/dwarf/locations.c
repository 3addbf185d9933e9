/* Reduces DWARF's location expressions to what the kernel can fetch: a base, offsets and loads. */
#include "util/dwarf/debug-info-parts.h"

#define DEEPEST_STACK 8

static const struct variable_location optimised_out = { .text = "is optimised out" };
static const struct variable_location computed = { .text = "is optimised into a computation that a probe cannot do" };
static const struct variable_location per_thread = { .text = "is thread-local, which a probe cannot read" };
static const struct variable_location unframed = {
	.text = "is on the stack, and no call frame information says where"
};

struct frame_bases {
	u64 address;
	struct variable_location cfa, base;
};

struct location_evaluation {
	const struct frame_bases *frame;
	Dwarf_Attribute *attribute;
	struct variable_location stack[DEEPEST_STACK];
	size_t depth;
	u64 narrowed_to; /* bytes; 0 before any conversion */
	bool is_value;
};

static bool push(struct location_evaluation *state, struct variable_location value, u64 addend)
{
	if (state->depth == DEEPEST_STACK || value.base == BASE_NONE)
		return false;
	value.addend = (s64)((u64)value.addend + addend);
	state->stack[state->depth++] = value;
	return true;
}

static bool push_base(struct location_evaluation *state, enum location_base base, u64 number, u64 addend)
{
	return push(state, (struct variable_location){ .base = base, .number = number }, addend);
}

static bool add_constant(struct location_evaluation *state, bool negated)
{
	if (state->depth < 2)
		return false;

	const struct variable_location right = state->stack[--state->depth], left = state->stack[--state->depth];
	const u64 number = right.number + (u64)right.addend;

	return right.base == BASE_CONSTANT && !right.load_count && push(state, left, negated ? -number : number);
}

static bool read_constant(Dwarf_Attribute *attribute, u64 *value)
{
	Dwarf_Block block;
	Dwarf_Sword number;

	*value = 0;
	if (attribute->form == DW_FORM_sdata || attribute->form == DW_FORM_implicit_const) {
		if (dwarf_formsdata(attribute, &number))
			return false;
		*value = (u64)number;
		return true;
	}
	if (dwarf_formblock(attribute, &block))
		return !dwarf_formudata(attribute, value);
	if (block.length > sizeof(*value))
		return false;
	memcpy(value, block.data, block.length);
	return true;
}

static bool push_operand(struct location_evaluation *state, const Dwarf_Op *operation)
{
	Dwarf_Attribute operand;
	u64 number;

	if (dwarf_getlocation_attr(state->attribute, operation, &operand))
		return false;
	if (operation->atom != DW_OP_implicit_value)
		return !dwarf_formaddr(&operand, &number) && push_base(state, BASE_ADDRESS, number, 0);
	state->is_value = true;
	return read_constant(&operand, &number) && push_base(state, BASE_CONSTANT, number, 0);
}

/* Narrowing an integer changes nothing, since a probe reads only as many bytes as the variable has. */
static bool convert(struct location_evaluation *state, const Dwarf_Op *operation)
{
	const u64 before = state->narrowed_to;
	Dwarf_Die type;

	if (dwarf_getlocation_die(state->attribute, operation, &type))
		return false;

	const u64 encoding = die__number(&type, DW_AT_encoding, 0);

	state->narrowed_to = die__number(&type, DW_AT_byte_size, 0);
	return (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned) && state->narrowed_to &&
	       (!before || state->narrowed_to <= before);
}

static bool step(struct location_evaluation *state, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_base(state, BASE_CONSTANT, operation->atom - DW_OP_lit0, 0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_base(state, BASE_CONSTANT, operation->number, 0);
	case DW_OP_addr:
		return push_base(state, BASE_ADDRESS, operation->number, 0);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_implicit_value:
		return push_operand(state, operation);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		state->is_value = true;
		return push_base(state, BASE_REGISTER,
		                 operation->atom == DW_OP_regx ? operation->number : (u64)operation->atom - DW_OP_reg0,
		                 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_base(state, BASE_REGISTER, operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_base(state, BASE_REGISTER, operation->number, operation->number2);
	case DW_OP_fbreg:
		return push(state, state->frame->base, operation->number);
	case DW_OP_call_frame_cfa:
		return push(state, state->frame->cfa, 0);
	case DW_OP_plus_uconst:
		return push_base(state, BASE_CONSTANT, operation->number, 0) && add_constant(state, false);
	case DW_OP_plus:
	case DW_OP_minus:
		return add_constant(state, operation->atom == DW_OP_minus);
	case DW_OP_convert:
		return convert(state, operation);
	case DW_OP_deref:
	case DW_OP_deref_size:
		return (operation->atom == DW_OP_deref || operation->number == sizeof(u64)) && state->depth &&
		       location__load(&state->stack[state->depth - 1]);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_GNU_uninit:
		return true;
	default:
		return false;
	}
}

static struct variable_location evaluate(const struct frame_bases *frame, Dwarf_Attribute *attribute,
                                         const Dwarf_Op *operations, size_t count)
{
	struct location_evaluation state = { .frame = frame, .attribute = attribute };

	for (size_t i = 0; i < count; i++) {
		const u8 atom = operations[i].atom;

		if (atom == DW_OP_form_tls_address || atom == DW_OP_GNU_push_tls_address)
			return per_thread;
		if (atom == DW_OP_fbreg && frame->base.base == BASE_NONE)
			return unframed;

		/* Only the caller knows these. */
		if (atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value || atom == DW_OP_GNU_parameter_ref)
			return optimised_out;
	}
	for (size_t i = 0; i < count; i++) {
		if (!step(&state, &operations[i]))
			return computed;
	}
	if (!state.depth)
		return optimised_out;

	struct variable_location result = state.stack[state.depth - 1];

	/* Linkers leave zero for data that they discarded. */
	if (result.base == BASE_ADDRESS && !result.number)
		return optimised_out;
	result.in_memory = !state.is_value;
	return result;
}

static bool find_cfa(Dwarf_CFI *cfi, struct frame_bases *frame)
{
	auto_free Dwarf_Frame *row = NULL;
	Dwarf_Op *operations;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, frame->address, &row) || dwarf_frame_cfa(row, &operations, &count))
		return false;
	frame->cfa = evaluate(frame, NULL, operations, count);
	return true;
}

static void find_frame(struct debug_info *info, Dwarf_Die *function, struct frame_bases *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (!find_cfa(info->eh_frame, frame))
		find_cfa(dwarf_getcfi(info->main.dwarf), frame);
	if (dwarf_getlocation_addr(dwarf_attr(function, DW_AT_frame_base, &attribute), frame->address, &operations,
	                           &count, 1) > 0)
		frame->base = evaluate(frame, &attribute, operations, count);
}

static void locate_pieces(const struct frame_bases *frame, Dwarf_Attribute *attribute, const Dwarf_Op *operations,
                          size_t count, struct variable *variable)
{
	size_t first = 0;
	u64 offset = 0;

	variable->piece_count = 0;
	for (size_t i = 0; i < count && variable->piece_count < MAX_PIECES; i++) {
		if (operations[i].atom != DW_OP_piece)
			continue;
		variable->pieces[variable->piece_count++] =
			(struct piece){ offset, operations[i].number,
			                evaluate(frame, attribute, operations + first, i - first) };
		offset += operations[i].number;
		first = i + 1;
	}
	if (!variable->piece_count)
		variable__place(variable, evaluate(frame, attribute, operations, count));
}

void debug_info__locate(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *function, u64 address,
                        struct variable *variable)
{
	struct variable_location constant = { .base = BASE_CONSTANT };
	struct frame_bases frame = { .address = address };
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_attr(die__holder(die, DW_AT_location), DW_AT_location, &attribute) &&
	    dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) > 0) {
		if (function)
			find_frame(info, function, &frame);
		locate_pieces(&frame, &attribute, operations, count, variable);
	} else if (dwarf_attr(die__holder(die, DW_AT_const_value), DW_AT_const_value, &attribute) &&
	           read_constant(&attribute, &constant.number)) {
		variable__place(variable, constant);
	} else {
		variable__place(variable, optimised_out);
	}
}

/* NULL for a location list, whose entries say where they hold. */
static const Dwarf_Op *fixed_location(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	return dwarf_getlocation(dwarf_attr(die, name, &attribute), &operations, &count) || !count ? NULL : operations;
}

bool parameter_needs_prologue(Dwarf_Die *parameter, Dwarf_Die *function)
{
	const Dwarf_Op *place = fixed_location(parameter, DW_AT_location),
		       *base = fixed_location(function, DW_AT_frame_base);

	if (!place)
		return false;

	/* What lies above the CFA, the caller put there. */
	if (place->atom == DW_OP_fbreg)
		return !base || base->atom != DW_OP_call_frame_cfa || (s64)place->number < 0;
	return place->atom >= DW_OP_breg0 && place->atom <= DW_OP_breg31;
}
