#include "util/event-parse/names.h"

static bool parse_raw(const char *name, u64 *config)
{
	if (*name != 'r')
		return false;

	const char *digits = name + (starts_with(name, "r0x") ? 3 : 1);
	const size_t count = strspn(digits, "0123456789abcdefABCDEF");

	*config = strtoull(digits, NULL, 16);
	return count && !digits[count] && count - strspn(digits, "0") <= 16;
}

static bool set_event(struct perf_event_attr *attr, u32 type, u64 config)
{
	attr->type = type;
	attr->config = config;
	return true;
}

bool builtin_event__parse(const char *name, struct perf_event_attr *attr)
{
	u64 config;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias)))
			return set_event(attr, event->type, event->config);
	}
	if (cache_event__parse(name, &config))
		return set_event(attr, PERF_TYPE_HW_CACHE, config);
	return parse_raw(name, &config) && set_event(attr, PERF_TYPE_RAW, config);
}

bool builtin_event__is_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW;
}

void builtin_event__bind(struct perf_event_attr *attr, const struct pmu *core)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = core->type;
	else
		attr->config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
}

/* The common events of the Arm architecture and the two that Apple's driver names, as sysfs has them. */
static const struct {
	const char *generic, *own;
} arm_names[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "branches", "br_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
};

bool builtin_event__use_own_code(struct perf_event_attr *attr)
{
	auto_pmus pmu_list pmus = { 0 };

	pmus__scan(&pmus);
	vec_for_each(pmu, &pmus) {
		for (size_t i = 0; i < ARRAY_SIZE(arm_names); i++) {
			struct perf_event_attr generic = { 0 };
			u64 code;

			builtin_event__parse(arm_names[i].generic, &generic);
			builtin_event__bind(&generic, pmu);
			if (generic.type != attr->type || generic.config != attr->config)
				continue;

			auto_free char *terms = pmu__event_terms(pmu, arm_names[i].own);

			if (terms && parse_u64(after_prefix(terms, "event=") ?: "", &code))
				return set_event(attr, pmu->type, code);
		}
	}
	return false;
}

void builtin_event__suggest(struct suggestion *suggestion)
{
	auto_outbuf struct outbuf name = { 0 };

	for (const struct generic_event *event = generic_events; event->name; event++) {
		suggestion__consider(suggestion, event->name);
		if (event->alias)
			suggestion__consider(suggestion, event->alias);
	}
	for (u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (u64 operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++) {
			for (u64 result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
				name.size = 0;
				if (cache_event__format(cache | operation << 8 | result << 16, &name))
					suggestion__consider(suggestion, outbuf__string(&name));
			}
		}
	}
}

void pmu_event__suggest(const struct pmu *pmu, struct suggestion *suggestion)
{
	auto_strings string_vec names = { 0 };

	pmu__list_events(pmu, &names);
	vec_for_each(name, &names)
		suggestion__consider(suggestion, *name);
}
