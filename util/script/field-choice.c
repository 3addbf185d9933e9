/* The option -F: which fields are printed for which events. */
#include "util/base/text.h"
#include "util/cli/options.h"
#include "util/script/fields.h"

#define field_for_each(field) for (const struct script_field *field = script_fields; field->name; field++)
#define FIELD_BIT(field) ((field_set)1 << ((field)-script_fields))

static const char *const class_names[CLASS_COUNT] = { "hw", "sw", "trace", "raw", "break" };

static int refuse_lacking(const char *name, struct error *err)
{
#define FOR_TRACES "It is for hardware traces, such as Intel PT. For the last branches of each sample, use brstacksym."
#define FOR_BLOCKS "Use brstack for the branches, and insn or disasm for the sampled instruction."
#define FOR_GUESTS "It is for traces from inside a guest. --guestkallsyms names the samples of a guest's kernel."
	static const char *const lacking[][2] = {
		{ "flags", FOR_TRACES },
		{ "callindent", FOR_TRACES },
		{ "synth", FOR_TRACES },
		{ "ipc", FOR_TRACES },
		{ "brstackinsn", FOR_BLOCKS },
		{ "brstackinsnlen", FOR_BLOCKS },
		{ "brstackdisasm", FOR_BLOCKS },
		{ "brcntr", "Use brstack, which has each branch's cycles." },
		{ "machine_pid", FOR_GUESTS },
		{ "vcpu", FOR_GUESTS },
		{ "metric", "Use 'perf stat -I MS -M METRIC'." },
		{ "bpf-output", "-D shows a sample's bytes, and a script of -s gets them as raw_buf." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (!strcmp(lacking[i][0], name))
			return error__set_code(err, OPTIONS_LACKING, "this perf lacks the field %s. %s", name,
			                       lacking[i][1]);
	}
	return 0;
}

static int add_field(field_set *set, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	field_for_each(field) {
		if (!strcmp(field->name, name)) {
			*set |= FIELD_BIT(field);
			return 0;
		}
		suggestion__consider(&suggestion, field->name);
	}
	if (refuse_lacking(name, err))
		return -1;
	error__format(err, 0, "unknown field '%s'.", name);
	suggestion__append_to(&suggestion, err);
	error__append(err, " 'perf help script' lists the fields.");
	return -1;
}

static int parse_list(const char *list, field_set *plain, field_set *added, field_set *removed, struct error *err)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, list, ",");
	vec_for_each(name, &names) {
		field_set *set = **name == '+' ? added : **name == '-' ? removed : plain;

		if (add_field(set, *name + (set != plain), err))
			return -1;
	}
	if (*plain && (*added || *removed))
		return error__set(err, "'%s' mixes a full list of fields with +field or -field. Use one or the other.",
		                  list);
	return 0;
}

int field_choice__parse(struct field_choice *choice, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	auto_free char *class = xstrndup(text, colon ? (size_t)(colon - text) : 0);
	field_set plain = 0, added = 0, removed = 0;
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

u32 field_set__flags(field_set fields)
{
	u32 flags = 0;

	field_for_each(field)
		flags |= fields & FIELD_BIT(field) ? field->flag : 0;
	return flags & FIELD_DSOFF ? flags | FIELD_DSO : flags;
}

field_set field_choice__for_event(const struct field_choice *choice, const struct evsel *evsel, bool call_graphs)
{
	const typeof(choice->classes[0]) *class = &choice->classes[class_of(evsel)];
	const bool has_place = call_graphs && !class->added && !class->removed && evsel__has_stacks(evsel);
	field_set chosen = class->added;

	/* A tracepoint shows where it was hit only as a call chain. */
	field_for_each(field) {
		if (!class->replaces_defaults &&
		    ((field->classes & BIT(class_of(evsel))) ||
		     (has_place && (field->flag & (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)))))
			chosen |= FIELD_BIT(field);
		if (field->needs && !(evsel->attr.sample_type & field->needs))
			chosen &= ~FIELD_BIT(field);
	}
	return chosen & ~class->removed;
}

u32 field_choice__added_flags(const struct field_choice *choice)
{
	u32 flags = 0;

	for (size_t i = 0; i < CLASS_COUNT; i++)
		flags |= field_set__flags(choice->classes[i].added);
	return flags;
}

int field_choice__check(const struct field_choice *choice, const struct header *header, struct error *err)
{
	const struct evlist *evlist = &header->evlist;
	const u64 recorded = evlist__sample_types(evlist);
	u64 wall;

	if ((field_choice__added_flags(choice) & FIELD_TOD) && !header__time_of_day(header, 0, &wall))
		return error__set(err, "the field tod needs a recording with a known clock. Record with -k mono.");
	evlist_for_each(evsel, evlist) {
		const typeof(choice->classes[0]) *class = &choice->classes[class_of(evsel)];

		if (class->replaces_defaults &&
		    (field_set__flags(class->added) & (FIELD_SYMOFF | FIELD_SYM)) == FIELD_SYMOFF)
			return error__set(err, "the symoff field is an offset from a symbol. Add the sym field.");
		field_for_each(field) {
			/* Other programs, BOLT for one, match this sentence. */
			if ((class->added & FIELD_BIT(field)) && !evsel__is_dummy(evsel) && field->needs &&
			    !(recorded & field->needs))
				return error__set(
					err,
					"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
					evsel->name, sample_type_name(field->needs), field->name);
		}
	}
	return 0;
}
