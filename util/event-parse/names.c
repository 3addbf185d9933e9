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

void builtin_event__suggest(struct suggestion *suggestion)
{
	struct outbuf name = { 0 };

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
	outbuf__free(&name);
}

void pmu_event__suggest(const struct pmu *pmu, struct suggestion *suggestion)
{
	string_vec names = { 0 };

	pmu__list_events(pmu, &names);
	vec_for_each(name, &names)
		suggestion__consider(suggestion, *name);
	string_vec__free(&names);
}
