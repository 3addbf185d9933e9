/*
 * The arithmetic of metrics. A formula is a list of steps, each on the results of earlier ones, and the last gives its
 * value. Equal steps are kept once and constant ones are worked out, so the events that remain are those it needs.
 * Documentation/perf-metrics.adoc has the syntax.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/hashmap.h"
#include "util/base/vec.h"

/* So many fit a record. */
#define MAX_FORMULA_STEPS 4000

/* Recordings store these numbers. */
enum formula_op {
	OP_NUMBER,
	OP_SECONDS,  /* for how long the events counted */
	OP_COUNT,    /* the sum of `b` events from `a` on */
	OP_COUNTERS, /* how many counters gave that sum */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_RATIO, /* a quotient that is zero for a divisor of zero */
	OP_MIN,
	OP_MAX,
	OP_LESS,
	OP_AT_MOST,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SELECT,  /* `a` if `b` else `c` */
	OP_MISSING, /* a name without a value; `a` is for whoever resolved it */
};

struct formula_step {
	u32 op, a;
	union {
		struct {
			u32 b, c;
		};
		double number;
	};
};

static inline bool formula_step__reads_events(const struct formula_step *step)
{
	return step->op == OP_COUNT || step->op == OP_COUNTERS;
}

typedef VEC(struct formula_step) formula;

/* Gives the value of an OP_SECONDS, OP_COUNT or OP_COUNTERS. */
typedef double formula_input(const void *context, const struct formula_step *step);

/* NAN when an input that it depends on is, or after a division by zero. */
double formula__evaluate(const formula *steps, formula_input *input, const void *context);

/* For a formula that comes from a recording. */
bool formula__is_valid(const formula *steps, size_t event_count);

/* The steps of many formulas, which may share them. A zeroed one is empty. */
struct formula_pool {
	formula steps;
	struct hashmap numbers; /* by content; from 1 */
	u32 depth;              /* of the parsers that are at work */
};

/* These return the number of a step with that value. */
u32 formula_pool__add(struct formula_pool *pool, struct formula_step step);
u32 formula_pool__number(struct formula_pool *pool, double number);
u32 formula_pool__apply(struct formula_pool *pool, enum formula_op op, u32 a, u32 b);
void formula_pool__free(struct formula_pool *pool);

/* Fills the empty `steps` with those that `result` depends on. Inputs come in the order of the text. */
int formula_pool__extract(const struct formula_pool *pool, u32 result, formula *steps, struct error *err);

enum name_use {
	NAME_VALUE,
	NAME_HAS_EVENT,
	NAME_SOURCE_COUNT,
	NAME_AGGR_NR,
	NAME_IS_CPU,
};

/* Adds what a name stands for to the pool, and may parse other formulas for that. */
typedef u32 name_resolver(void *context, enum name_use use, const char *name);

int formula_pool__parse(struct formula_pool *pool, const char *text, name_resolver *resolve, void *context, u32 *result,
                        struct error *err);
