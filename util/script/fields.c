#include "util/script/fields.h"

#include "util/base/text.h"

#define WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

static const struct {
	const char *name;
	enum field field;
	u64 needs; /* any of these sample_type bits */
} fields[] = {
	{ "comm", FIELD_COMM, 0 },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU },
	{ "misc", FIELD_MISC, 0 },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME },
	{ "period", FIELD_PERIOD, 0 },
	{ "event", FIELD_EVENT, 0 },
	{ "trace", FIELD_TRACE, 0 },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC },
	{ "weight", FIELD_WEIGHT, WEIGHTS },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ "retire_lat", FIELD_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP },
	{ "sym", FIELD_SYM, 0 },
	{ "symoff", FIELD_SYMOFF, 0 },
	{ "dso", FIELD_DSO, 0 },
	{ "dsoff", FIELD_DSOFF, 0 },
	{ "srcline", FIELD_SRCLINE, 0 },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER },
	{ "brstack", FIELD_BRSTACK, PERF_SAMPLE_BRANCH_STACK },
	{ "brstacksym", FIELD_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK },
	{ "brstackoff", FIELD_BRSTACKOFF, PERF_SAMPLE_BRANCH_STACK },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE },
};

static const char *const class_names[CLASS_COUNT] = { "hw", "sw", "trace", "raw", "break" };

static int find_field(const char *name, u32 *field, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!strcmp(fields[i].name, name)) {
			*field = fields[i].field;
			return 0;
		}
		suggestion__consider(&suggestion, fields[i].name);
	}
	error__format(err, 0, "unknown field '%s'.", name);
	suggestion__append_to(&suggestion, err);
	error__append(err, " 'perf help script' lists the fields.");
	return -1;
}

static int parse_list(const char *list, u32 *plain, u32 *added, u32 *removed, struct error *err)
{
	string_vec names = { 0 };
	int result = 0;

	split_list(&names, list, ",");
	vec_for_each(name, &names) {
		u32 *set = **name == '+' ? added : **name == '-' ? removed : plain;
		u32 field = 0;

		result = result ? result : find_field(*name + (set != plain), &field, err);
		*set |= field;
	}
	string_vec__free(&names);
	if (!result && *plain && (*added || *removed))
		return error__set(err, "'%s' mixes a full list of fields with +field or -field. Use one or the other.",
		                  list);
	return result;
}

int field_choice__parse(struct field_choice *choice, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	auto_free char *class = xstrndup(text, colon ? (size_t)(colon - text) : 0);
	u32 plain = 0, added = 0, removed = 0;
	bool matched = false;

	if (parse_list(colon ? colon + 1 : text, &plain, &added, &removed, err))
		return -1;
	if (!colon && !(plain | added | removed))
		return error__set(err, "-F needs at least one field.");
	for (size_t i = 0; i < CLASS_COUNT; i++) {
		typeof(choice->classes[0]) *fields_of_class = &choice->classes[i];

		if (colon && strcmp(class, class_names[i]) != 0)
			continue;
		matched = true;
		if (!added && !removed) {
			*fields_of_class = (typeof(*fields_of_class)){ .replaces_defaults = true, .added = plain };
		} else {
			fields_of_class->added = (fields_of_class->added | added) & ~removed;
			fields_of_class->removed = (fields_of_class->removed & ~added) | removed;
		}
	}
	return matched ? 0 : error__set(err, "'%s' is not a class of events. Use hw, sw, trace, raw or break.", class);
}

static enum event_class class_of(const struct evsel *evsel)
{
	switch (evsel->attr.type) {
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_RAW:
		return CLASS_RAW;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_HARDWARE;
	}
}

static u32 default_fields(const struct evsel *evsel, bool call_graphs)
{
	const u32 header = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	const u32 place = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	const u32 memory = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT |
	                   FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE;

	if (class_of(evsel) == CLASS_TRACEPOINT)
		return header | FIELD_TRACE | (call_graphs && evsel__has_stacks(evsel) ? place : 0);
	return header | FIELD_PERIOD | place | (class_of(evsel) == CLASS_RAW ? memory : 0);
}

u32 field_choice__for_event(const struct field_choice *choice, const struct evsel *evsel, bool call_graphs)
{
	const typeof(choice->classes[0]) *class = &choice->classes[class_of(evsel)];
	const bool edited = class->added || class->removed;
	u32 chosen = ((class->replaces_defaults ? 0 : default_fields(evsel, call_graphs && !edited)) | class->added) &
	             ~class->removed;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].needs && !(evsel->attr.sample_type & fields[i].needs))
			chosen &= ~(u32)fields[i].field;
	}
	return chosen & FIELD_DSOFF ? chosen | FIELD_DSO : chosen;
}

u32 field_choice__requested(const struct field_choice *choice)
{
	u32 requested = 0;

	for (size_t i = 0; i < CLASS_COUNT; i++)
		requested |= choice->classes[i].added;
	return requested;
}

int field_choice__check(const struct field_choice *choice, const struct evlist *evlist, struct error *err)
{
	const u64 recorded = evlist__sample_types(evlist);

	evlist_for_each(evsel, evlist) {
		const typeof(choice->classes[0]) *class = &choice->classes[class_of(evsel)];

		if (class->replaces_defaults && (class->added & (FIELD_SYMOFF | FIELD_SYM)) == FIELD_SYMOFF)
			return error__set(err, "the symoff field is an offset from a symbol. Add the sym field.");
		for (size_t i = 0; i < ARRAY_SIZE(fields) && !evsel__is_dummy(evsel); i++) {
			/* Other programs, BOLT for one, match this sentence. */
			if ((class->added & fields[i].field) && fields[i].needs && !(recorded & fields[i].needs))
				return error__set(
					err,
					"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
					evsel->name, sample_type_name(fields[i].needs), fields[i].name);
		}
	}
	return 0;
}
