#include "util/metric/formula.h"

#include <math.h>

static int operand_count(u32 op)
{
	return op == OP_SELECT ? 3 : op >= OP_ADD && op < OP_SELECT ? 2 : 0;
}

static double combine(u32 op, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (op) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b ? a / b : NAN;
	case OP_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case OP_RATIO:
		return b ? a / b : 0;
	case OP_MIN:
		return MIN(a, b);
	case OP_MAX:
		return MAX(a, b);
	case OP_LESS:
		return a < b;
	case OP_AT_MOST:
		return a <= b;
	case OP_AND:
		return a && b;
	case OP_OR:
		return a || b;
	default:
		return !a != !b;
	}
}

double formula__evaluate(const formula *steps, formula_input *input, const void *context)
{
	auto_free double *values = xcalloc(steps->count, sizeof(*values));
	double value = NAN;

	for (size_t i = 0; i < steps->count; i++) {
		const struct formula_step *step = &steps->items[i];

		if (step->op == OP_NUMBER)
			value = step->number;
		else if (step->op == OP_SELECT)
			value = isnan(values[step->b]) ? NAN : values[values[step->b] ? step->a : step->c];
		else if (operand_count(step->op))
			value = combine(step->op, values[step->a], values[step->b]);
		else
			value = step->op == OP_MISSING ? NAN : input(context, step);
		values[i] = value;
	}

	/* Neither "-nan" nor "-0" is to be printed. */
	return isfinite(value) ? value + 0.0 : NAN;
}

bool formula__is_valid(const formula *steps, size_t event_count)
{
	for (size_t i = 0; i < steps->count; i++) {
		const struct formula_step *step = &steps->items[i];
		const int operands = operand_count(step->op);

		if (step->op >= OP_MISSING || (operands && MAX(step->a, step->b) >= i) ||
		    (operands > 2 && step->c >= i) ||
		    (formula_step__reads_events(step) && (u64)step->a + step->b > event_count))
			return false;
	}
	return steps->count;
}

u32 formula_pool__add(struct formula_pool *pool, struct formula_step step)
{
	const struct formula_step *known = pool->steps.items;

	if (step.op == OP_SELECT && known[step.b].op == OP_NUMBER && !isnan(known[step.b].number))
		return known[step.b].number ? step.a : step.c;
	if (operand_count(step.op) == 2 && known[step.a].op == OP_NUMBER && known[step.b].op == OP_NUMBER)
		step = (struct formula_step){ OP_NUMBER,
			                      .number = combine(step.op, known[step.a].number, known[step.b].number) };

	union hashmap_value *slot = hashmap__slot(&pool->numbers, (u64)step.op << 32 | step.a, load_u64(&step.number));

	if (!slot->number) {
		vec_push(&pool->steps, step);
		slot->number = pool->steps.count;
	}
	return (u32)slot->number - 1;
}

u32 formula_pool__number(struct formula_pool *pool, double number)
{
	return formula_pool__add(pool, (struct formula_step){ OP_NUMBER, .number = number });
}

u32 formula_pool__apply(struct formula_pool *pool, enum formula_op op, u32 a, u32 b)
{
	return formula_pool__add(pool, (struct formula_step){ op, a, .b = b });
}

void formula_pool__free(struct formula_pool *pool)
{
	vec_free(&pool->steps);
	hashmap__free(&pool->numbers);
}

struct extraction {
	const struct formula_pool *pool;
	struct hashmap copies; /* by number in the pool; from 1 */
	formula *steps;
	size_t begun;
};

static u32 copy_step(struct extraction *extraction, u32 number)
{
	const u64 copy = hashmap__get(&extraction->copies, number, 0).number;
	struct formula_step step = extraction->pool->steps.items[number];

	if (copy)
		return (u32)copy - 1;
	if (++extraction->begun > MAX_FORMULA_STEPS)
		return 0;
	if (operand_count(step.op)) {
		step.a = copy_step(extraction, step.a);
		step.b = copy_step(extraction, step.b);
	}
	if (step.op == OP_SELECT)
		step.c = copy_step(extraction, step.c);
	vec_push(extraction->steps, step);
	hashmap__slot(&extraction->copies, number, 0)->number = extraction->steps->count;
	return (u32)extraction->steps->count - 1;
}

int formula_pool__extract(const struct formula_pool *pool, u32 result, formula *steps, struct error *err)
{
	struct extraction extraction = { .pool = pool, .steps = steps };

	copy_step(&extraction, result);
	hashmap__free(&extraction.copies);
	if (extraction.begun > MAX_FORMULA_STEPS)
		return error__set(err, "its formula takes more than %d steps. Split it.", MAX_FORMULA_STEPS);
	return 0;
}
