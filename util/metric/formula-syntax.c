/* The text of formulas, in the union of the syntaxes that Intel, Arm and the kernel's tree use. */
#include <ctype.h>

#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/metric/formula.h"

#define MAX_DEPTH 200

struct formula_parser {
	const char *at;
	struct formula_pool *pool;
	name_resolver *resolve;
	void *context;
	struct error *err;
};

/* A longer one stands before its prefix. Intel writes some with a blank inside. */
static const struct binary_operator {
	const char *text;
	int precedence;
	enum formula_op op;
	bool swaps;
} binary_operators[] = {
	{ "||", 1, OP_OR, false },       { "|", 1, OP_OR, false },        { "^", 2, OP_XOR, false },
	{ "&&", 3, OP_AND, false },      { "&", 3, OP_AND, false },       { "<=", 4, OP_AT_MOST, false },
	{ ">=", 4, OP_AT_MOST, true },   { "< =", 4, OP_AT_MOST, false }, { "> =", 4, OP_AT_MOST, true },
	{ "<", 4, OP_LESS, false },      { ">", 4, OP_LESS, true },       { "+", 5, OP_ADD, false },
	{ "-", 5, OP_SUBTRACT, false },  { "*", 6, OP_MULTIPLY, false },  { "/", 6, OP_DIVIDE, false },
	{ "%", 6, OP_REMAINDER, false },
};

static const struct formula_function {
	const char *name;
	enum formula_op op; /* of two numbers */
	enum name_use use;  /* or of one name */
} functions[] = {
	{ "min", .op = OP_MIN },
	{ "max", .op = OP_MAX },
	{ "d_ratio", .op = OP_RATIO },
	{ "has_event", .use = NAME_HAS_EVENT },
	{ "source_count", .use = NAME_SOURCE_COUNT },
	{ "aggr_nr", .use = NAME_AGGR_NR },
	{ "strcmp_cpuid_str", .use = NAME_IS_CPU },
};

static bool is_in_name(char c)
{
	return isalnum((u8)c) || (c && strchr("_.:@#\\", c));
}

static void skip_blanks(struct formula_parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(struct formula_parser *parser, const char *token)
{
	skip_blanks(parser);

	const char *rest = after_prefix(parser->at, token);

	if (!rest || (is_in_name(*token) && is_in_name(*rest)))
		return false;
	parser->at = rest;
	return true;
}

static int expected(const struct formula_parser *parser, const char *what)
{
	if (!*parser->at)
		return error__set(parser->err, "expected %s at the end of the formula.", what);
	return error__set(parser->err, "expected %s in the formula at '%.40s'.", what, parser->at);
}

/* `@` stands for the slash of an event, and Intel's `[0]` for the first of its PMUs. */
static int take_name(struct formula_parser *parser, struct outbuf *name)
{
	for (skip_blanks(parser); is_in_name(*parser->at); parser->at++) {
		if (*parser->at == '\\' && parser->at[1])
			outbuf__putc(name, *++parser->at);
		else
			outbuf__putc(name, *parser->at == '@' ? (char)'/' : *parser->at);
	}
	if (!name->size)
		return expected(parser, "a number, a name or '('");
	if (accept(parser, "[0]"))
		outbuf__puts(name, ":one_unit");
	return 0;
}

static int take_choice(struct formula_parser *parser, u32 *result);

static int take_arguments(struct formula_parser *parser, const struct formula_function *function, u32 *result)
{
	auto_outbuf struct outbuf name = { 0 };
	u32 other;

	if (function->use) {
		if (take_name(parser, &name))
			return -1;
		*result = parser->resolve(parser->context, function->use, outbuf__string(&name));
		return 0;
	}
	if (take_choice(parser, result))
		return -1;
	if (!accept(parser, ","))
		return expected(parser, "','");
	do {
		if (take_choice(parser, &other))
			return -1;
		*result = formula_pool__apply(parser->pool, function->op, *result, other);
	} while (function->op != OP_RATIO && accept(parser, ","));
	return 0;
}

static int take_closing(struct formula_parser *parser)
{
	return accept(parser, ")") ? 0 : expected(parser, "')'");
}

static int take_operand(struct formula_parser *parser, u32 *result)
{
	auto_outbuf struct outbuf name = { 0 };

	if (accept(parser, "("))
		return take_choice(parser, result) ?: take_closing(parser);
	if (isdigit((u8)*parser->at) || *parser->at == '.') {
		char *end;
		const double number = strtod(parser->at, &end);

		if (!is_in_name(*end)) {
			parser->at = end;
			*result = formula_pool__number(parser->pool, number);
			return 0;
		}
	}
	if (take_name(parser, &name))
		return -1;
	if (!accept(parser, "(")) {
		*result = parser->resolve(parser->context, NAME_VALUE, outbuf__string(&name));
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (!strcmp(functions[i].name, outbuf__string(&name)))
			return take_arguments(parser, &functions[i], result) ?: take_closing(parser);
	}
	return error__set(parser->err, "formulas have no function '%.40s'. 'perf help metrics' lists them.",
	                  outbuf__string(&name));
}

static int take_signed(struct formula_parser *parser, u32 *result)
{
	bool negates = false;

	while (accept(parser, "-"))
		negates = !negates;
	if (take_operand(parser, result))
		return -1;
	if (negates)
		*result =
			formula_pool__apply(parser->pool, OP_SUBTRACT, formula_pool__number(parser->pool, 0), *result);
	return 0;
}

static const struct binary_operator *take_operator(struct formula_parser *parser, int least_precedence)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_operators); i++) {
		if (binary_operators[i].precedence >= least_precedence && accept(parser, binary_operators[i].text))
			return &binary_operators[i];
	}
	return NULL;
}

static int take_terms(struct formula_parser *parser, int least_precedence, u32 *result)
{
	if (take_signed(parser, result))
		return -1;
	for (const struct binary_operator *sign; (sign = take_operator(parser, least_precedence));) {
		u32 right;

		if (take_terms(parser, sign->precedence + 1, &right))
			return -1;
		*result = sign->swaps ? formula_pool__apply(parser->pool, sign->op, right, *result)
		                      : formula_pool__apply(parser->pool, sign->op, *result, right);
	}
	return 0;
}

static int take_condition(struct formula_parser *parser, u32 *result)
{
	struct formula_step step = { .op = OP_SELECT, .a = *result };

	if (take_terms(parser, 0, &step.b))
		return -1;
	if (!accept(parser, "else"))
		return expected(parser, "'else'");
	if (take_choice(parser, &step.c))
		return -1;
	*result = formula_pool__add(parser->pool, step);
	return 0;
}

static int take_choice(struct formula_parser *parser, u32 *result)
{
	if (parser->pool->depth == MAX_DEPTH)
		return error__set(parser->err, "the formula is nested more than %d deep.", MAX_DEPTH);
	parser->pool->depth++;

	const bool failed = take_terms(parser, 0, result) || (accept(parser, "if") && take_condition(parser, result));

	parser->pool->depth--;
	return failed ? -1 : 0;
}

int formula_pool__parse(struct formula_pool *pool, const char *text, name_resolver *resolve, void *context, u32 *result,
                        struct error *err)
{
	struct formula_parser parser = { text, pool, resolve, context, err };

	if (take_choice(&parser, result))
		return -1;
	return *parser.at ? expected(&parser, "an operator") : 0;
}
