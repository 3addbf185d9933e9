#include "util/metric/binder.h"

#include <math.h>

#include "util/base/text.h"
#include "util/metric/cpu.h"

#define BEING_BOUND UINT64_MAX

struct metric_binding {
	struct metric_binder *binder;
	const struct definition *metric;
	struct name_scope scope;
};

/* It matters only if no condition leaves it out. */
static u32 missing(struct metric_binder *binder, const struct error *reason)
{
	return formula_pool__apply(&binder->pool, OP_MISSING,
	                           interner__add(&binder->texts, reason->text, strlen(reason->text)), 0);
}

static u32 bind_event(const struct metric_binding *binding, const char *name)
{
	struct metric_binder *binder = binding->binder;
	struct formula_pool *pool = &binder->pool;
	struct error reason;
	const s64 number = metric_events__add(&binder->events, &binding->scope, name, &reason);

	if (number < 0)
		return missing(binder, &reason);

	const struct evlist *evsels = &binder->events.all.items[number].evsels;
	const enum tool_event tool = evlist__at(evsels, 0)->counting.tool;
	const u32 count = formula_pool__apply(pool, OP_COUNT, (u32)number, (u32)evsels->evsels.count);

	if (tool == TOOL_DURATION_TIME)
		return formula_pool__apply(pool, OP_SECONDS, 0, 0);
	return tool ? formula_pool__apply(pool, OP_DIVIDE, count, formula_pool__number(pool, NSEC_PER_SEC)) : count;
}

static u32 bind_constant(const struct metric_binding *binding, const char *name)
{
	const double value = cpu__constant(name + 1, binding->scope.core, binding->binder->cpus);
	struct error reason;

	if (!isnan(value) || !strcmp(name, "#NA"))
		return formula_pool__number(&binding->binder->pool, value);
	error__format(&reason, 0, "this machine has no value for '%.100s'.", name);
	return missing(binding->binder, &reason);
}

/* Looking one up reads sysfs, so each is kept. The keys of names are odd, unlike the addresses of metrics. */
static u32 bind_input(const struct metric_binding *binding, const char *name)
{
	struct metric_binder *binder = binding->binder;
	const u64 key =
		(u64)interner__add(&binder->texts, name, strlen(name)) << 2 | (binding->scope.is_built_in ? 3 : 1);
	const u64 known = hashmap__get(&binder->known, key, (uintptr_t)binding->scope.core).number;

	if (known)
		return (u32)known - 1;

	const u32 step = *name == '#' ? bind_constant(binding, name) : bind_event(binding, name);

	hashmap__slot(&binder->known, key, (uintptr_t)binding->scope.core)->number = step + 1;
	return step;
}

static u32 bind_metric(struct metric_binder *binder, const struct definition *metric, const struct pmu *core);

static u32 bind_value(const struct metric_binding *binding, const char *name)
{
	const struct name_scope *scope = &binding->scope;
	const char *core = scope->core ? scope->core->name : NULL;
	const struct definition *metric = definitions__find(scope->set, name, false, core, scope->is_built_in);
	const struct definition *event = definitions__find(scope->set, name, true, core, scope->is_built_in);
	bool is_latency = false;
	struct error reason;
	double number;

	if (parse_double(name, &number))
		return formula_pool__number(&binding->binder->pool, number);

	/* A metric may be named after its event, and a file's event after a part of a built-in formula. */
	if (metric == binding->metric || (metric && event && metric->is_built_in != scope->is_built_in))
		metric = NULL;
	metric = metric ?: find_latency(scope, name, &is_latency);
	if (metric)
		return bind_metric(binding->binder, metric, scope->core);
	if (!is_latency)
		return bind_input(binding, name);
	error__format(&reason, 0, "no file has the retirement latency '%.100s', and this perf does not sample it.",
	              name);
	return missing(binding->binder, &reason);
}

/* An alias keeps the suffixes that follow it. */
static char *expand_alias(const struct definition *metric, const char *name)
{
	for (const struct formula_alias *each = metric->aliases; each; each = each->next) {
		const char *rest = after_prefix(name, each->alias);

		if (rest && (!*rest || *rest == ':'))
			return xasprintf("%s%s", each->name, rest);
	}
	return xstrdup(name);
}

static u32 resolve(void *context, enum name_use use, const char *written)
{
	const struct metric_binding *binding = context;
	struct formula_pool *pool = &binding->binder->pool;
	auto_free char *name = expand_alias(binding->metric, written);

	if (use == NAME_IS_CPU) {
		auto_free char *id = cpu__identify(binding->scope.core);

		return formula_pool__number(pool, cpu__matches(id, name));
	}

	const u32 value = bind_value(binding, name);
	const struct formula_step step = pool->steps.items[value];

	if (use == NAME_HAS_EVENT)
		return formula_pool__number(pool, step.op != OP_MISSING);
	if (use == NAME_VALUE || step.op == OP_MISSING)
		return value;
	if (use == NAME_AGGR_NR && step.op == OP_COUNT)
		return formula_pool__apply(pool, OP_COUNTERS, step.a, step.b);
	return formula_pool__number(pool, step.op == OP_COUNT ? step.b : 1);
}

static u32 bind_metric(struct metric_binder *binder, const struct definition *metric, const struct pmu *core)
{
	const u64 known = hashmap__get(&binder->known, (uintptr_t)metric, (uintptr_t)core).number;
	struct metric_binding binding = { binder, metric, { binder->set, core, metric->is_built_in } };
	struct error reason;
	u32 step;

	if (known == BEING_BOUND) {
		error__format(&reason, 0, "the formula of '%.100s' depends on itself.", metric->name);
		return missing(binder, &reason);
	}
	if (known)
		return (u32)known - 1;
	hashmap__slot(&binder->known, (uintptr_t)metric, (uintptr_t)core)->number = BEING_BOUND;
	if (formula_pool__parse(&binder->pool, metric->formula, resolve, &binding, &step, &reason)) {
		error__append(&reason, " Correct the definition of '%.100s'.", metric->name);
		step = missing(binder, &reason);
	}
	hashmap__slot(&binder->known, (uintptr_t)metric, (uintptr_t)core)->number = step + 1;
	return step;
}

u32 metric_binder__bind(struct metric_binder *binder, const struct definition *metric, const struct pmu *core)
{
	const u32 step = bind_metric(binder, metric, core);

	return formula_pool__apply(&binder->pool, OP_MULTIPLY, step,
	                           formula_pool__number(&binder->pool, metric->scale ?: 1));
}

int metric_binder__extract(const struct metric_binder *binder, u32 result, formula *steps, struct error *err)
{
	if (formula_pool__extract(&binder->pool, result, steps, err))
		return -1;
	vec_for_each(step, steps) {
		if (step->op == OP_MISSING)
			return error__set(err, "%s", (const char *)interner__bytes(&binder->texts, step->a));
	}
	return 0;
}

void metric_binder__free(struct metric_binder *binder)
{
	metric_events__free(&binder->events);
	formula_pool__free(&binder->pool);
	interner__free(&binder->texts);
	hashmap__free(&binder->known);
}
