#include "util/tracepoint/expression.h"

#include "util/base/text.h"

enum operation {
	OP_CONSTANT,
	OP_FIELD,
	OP_ELEMENT,
	OP_CHOICE,
	OP_NOT,
	OP_COMPLEMENT,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_AND,
	OP_OR,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_GREATER,
	OP_AT_LEAST,
	OP_COUNT,
};

static const char *const spellings[OP_COUNT] = {
	[OP_NOT] = "!",      [OP_COMPLEMENT] = "~",  [OP_ADD] = "+",          [OP_SUBTRACT] = "-",
	[OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",      [OP_REMAINDER] = "%",    [OP_BIT_AND] = "&",
	[OP_BIT_OR] = "|",   [OP_SHIFT_LEFT] = "<<", [OP_SHIFT_RIGHT] = ">>", [OP_AND] = "&&",
	[OP_OR] = "||",      [OP_EQUAL] = "==",      [OP_UNEQUAL] = "!=",     [OP_LESS] = "<",
	[OP_AT_MOST] = "<=", [OP_GREATER] = ">",     [OP_AT_LEAST] = ">=",
};

struct expression {
	enum operation operation;
	union {
		u64 constant;
		struct field_place place; /* of a field, or of an array's first element; `right` is the index */
		const struct expression *condition;
	};
	const struct expression *left, *right;
};

static u64 calculate(enum operation operation, u64 left, u64 right)
{
	switch (operation) {
	case OP_NOT:
		return !right;
	case OP_COMPLEMENT:
		return ~right;
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return right ? left / right : 0;
	case OP_REMAINDER:
		return right ? left % right : 0;
	case OP_BIT_AND:
		return left & right;
	case OP_BIT_OR:
		return left | right;
	case OP_SHIFT_LEFT:
		return left << (right & 63);
	case OP_SHIFT_RIGHT:
		return left >> (right & 63);
	case OP_AND:
		return left && right;
	case OP_OR:
		return left || right;
	case OP_EQUAL:
		return left == right;
	case OP_UNEQUAL:
		return left != right;
	case OP_LESS:
		return left < right;
	case OP_AT_MOST:
		return left <= right;
	case OP_GREATER:
		return left > right;
	case OP_AT_LEAST:
		return left >= right;
	default:
		return 0;
	}
}

static u64 read_element(struct field_place first, u64 index, const struct payload *payload)
{
	if (index >= payload->size || first.offset + (index + 1) * first.size > payload->size)
		return 0;
	first.offset += (u32)index * first.size;
	return payload__number(payload, first);
}

u64 expression__evaluate(const struct expression *expression, const struct payload *payload)
{
	switch (expression->operation) {
	case OP_CONSTANT:
		return expression->constant;
	case OP_FIELD:
		return payload__number(payload, expression->place);
	case OP_ELEMENT:
		return read_element(expression->place, expression__evaluate(expression->right, payload), payload);
	case OP_CHOICE:
		return expression__evaluate(expression__evaluate(expression->condition, payload) ? expression->left
		                                                                                 : expression->right,
		                            payload);
	default:
		return calculate(expression->operation, expression__evaluate(expression->left, payload),
		                 expression__evaluate(expression->right, payload));
	}
}

static const struct expression *keep(struct arena *arena, struct expression expression)
{
	return arena__memdup(arena, &expression, sizeof(expression));
}

static const struct expression *constant(struct arena *arena, u64 value)
{
	return keep(arena, (struct expression){ OP_CONSTANT, .constant = value });
}

/* Kernel macros expand to long constant expressions, which are folded here. */
static const struct expression *combine(struct arena *arena, enum operation operation, const struct expression *left,
                                        const struct expression *right)
{
	if (!left || !right)
		return NULL;
	if (left->operation == OP_CONSTANT && right->operation == OP_CONSTANT)
		return constant(arena, calculate(operation, left->constant, right->constant));
	return keep(arena, (struct expression){ operation, .left = left, .right = right });
}

const struct expression *expression__of_field(struct arena *arena, const struct tep_format_field *field)
{
	return field ? keep(arena, (struct expression){ OP_FIELD, .place = field__place(field) }) : NULL;
}

/* A cast never extends a sign, and one to a typedef changes nothing. */
static const struct expression *compile_cast(struct arena *arena, const char *type, const struct expression *value)
{
	static const struct {
		const char *name;
		u64 mask;
	} narrow_types[] = {
		{ "u8", UINT8_MAX },   { "s8", UINT8_MAX },   { "char", UINT8_MAX },
		{ "u16", UINT16_MAX }, { "s16", UINT16_MAX }, { "short", UINT16_MAX },
		{ "u32", UINT32_MAX }, { "s32", UINT32_MAX }, { "int", UINT32_MAX },
	};

	type = after_prefix(type, "unsigned ") ?: type;
	for (size_t i = 0; i < ARRAY_SIZE(narrow_types); i++) {
		if (!strcmp(type, narrow_types[i].name))
			return combine(arena, OP_BIT_AND, value, constant(arena, narrow_types[i].mask));
	}
	return value;
}

/*
 * The bytes of a probe's "s16" or "u32[]", or 0 for other fields. The arrays have no length, so libtraceevent finds
 * no size for their elements.
 */
static u32 probe_number_size(struct tep_event *event, const struct tep_format_field *field)
{
	const bool is_probe = tep_find_field(event, "__probe_ip") || tep_find_field(event, "__probe_func");
	const int bits =
		is_probe && field->type && (*field->type == 's' || *field->type == 'u') ? atoi(field->type + 1) : 0;

	return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? (u32)bits / 8 : 0;
}

/* A probe prints these with %d, after C's promotion to int. */
static const struct expression *promote(struct arena *arena, struct tep_event *event,
                                        const struct tep_format_field *field, const struct expression *value)
{
	const u32 size = field ? probe_number_size(event, field) : 0;

	if (!size || size >= sizeof(int) || *field->type != 's')
		return value;

	const struct expression *sign = combine(arena, OP_BIT_AND, value, constant(arena, BIT(size * 8 - 1)));

	return combine(arena, OP_SUBTRACT, value, combine(arena, OP_ADD, sign, sign));
}

static const struct expression *compile_field(struct arena *arena, struct tep_event *event, const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);

	return promote(arena, event, field, expression__of_field(arena, field));
}

static const struct expression *compile_element(struct arena *arena, struct tep_event *event,
                                                const struct tep_print_arg_op *op)
{
	const struct tep_format_field *array =
		op->left && op->left->type == TEP_PRINT_FIELD ? tep_find_any_field(event, op->left->field.name) : NULL;
	const struct expression *index = expression__compile(arena, event, op->right);

	if (!array || !index || array->elementsize > sizeof(u64))
		return NULL;

	const struct field_place first = { (u32)array->offset, probe_number_size(event, array) ?: array->elementsize };

	return promote(arena, event, array,
	               keep(arena, (struct expression){ OP_ELEMENT, .place = first, .right = index }));
}

bool print_arg__is_choice(const struct tep_print_arg *arg)
{
	return arg->type == TEP_PRINT_OP && !strcmp(arg->op.op, "?") && arg->op.right &&
	       arg->op.right->type == TEP_PRINT_OP;
}

static const struct expression *compile_choice(struct arena *arena, struct tep_event *event,
                                               const struct tep_print_arg_op *op)
{
	const struct expression choice = {
		OP_CHOICE,
		.condition = expression__compile(arena, event, op->left),
		.left = expression__compile(arena, event, op->right->op.left),
		.right = expression__compile(arena, event, op->right->op.right),
	};

	return choice.condition && choice.left && choice.right ? keep(arena, choice) : NULL;
}

static const struct expression *compile_operator(struct arena *arena, struct tep_event *event,
                                                 const struct tep_print_arg *arg)
{
	if (print_arg__is_choice(arg))
		return compile_choice(arena, event, &arg->op);
	if (!strcmp(arg->op.op, "["))
		return compile_element(arena, event, &arg->op);
	for (enum operation operation = OP_NOT; operation < OP_COUNT; operation++) {
		if (!strcmp(arg->op.op, spellings[operation]))
			return combine(arena, operation, expression__compile(arena, event, arg->op.left),
			               expression__compile(arena, event, arg->op.right));
	}
	return NULL;
}

const struct expression *expression__compile(struct arena *arena, struct tep_event *event,
                                             const struct tep_print_arg *arg)
{
	if (!arg)
		return NULL;
	switch (arg->type) {
	case TEP_PRINT_NULL: /* the left of a unary operator */
		return constant(arena, 0);
	case TEP_PRINT_ATOM:
		return constant(arena, strtoull(arg->atom.atom, NULL, 0));
	case TEP_PRINT_FIELD:
		return compile_field(arena, event, arg->field.name);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return combine(arena, OP_SHIFT_RIGHT, expression__of_field(arena, arg->dynarray.field),
		               constant(arena, 16));
	case TEP_PRINT_TYPE:
		return compile_cast(arena, arg->typecast.type, expression__compile(arena, event, arg->typecast.item));
	case TEP_PRINT_OP:
		return compile_operator(arena, event, arg);
	default:
		return NULL;
	}
}
