/* Lists of sort keys, as users type them. */
#include <strings.h>

#include "util/base/text.h"
#include "util/profile/field-keys.h"

static int refuse_name(const char *name, const struct field_keys *fields, struct error *err)
{
	static const char types[] = "It has no profiles of data types. The key symbol_daddr names global variables.";
	static const char branches[] = "With -b, the keys mispredict, abort and cycles tell the same of each branch.";
	static const char ipc[] = "With -b, the key cycles gives the time of each block.";
	static const char guests[] = "'perf kvm --guest report --show-cpu-utilization' gives these shares.";
	static const struct {
		const char *name, *nearest;
	} lacking[] = {
		{ "type", types },
		{ "typeoff", types },
		{ "typecln", types },
		{ "callchain_branch_predicted", branches },
		{ "callchain_branch_abort", branches },
		{ "callchain_branch_cycles", branches },
		{ "ipc_lbr", ipc },
		{ "ipc_null", ipc },
		{ "overhead_guest_sys", guests },
		{ "overhead_guest_us", guests },
		{ "simd", "It does not decode Arm's SPE. 'perf annotate' shows the sampled instructions." },
		{ "dso_size", "'perf report --mmaps' gives the range of each binary." },
	};
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (!strcasecmp(name, lacking[i].name))
			return error__set(err, "this perf lacks the key '%s'. %s", name, lacking[i].nearest);
	}
	for (enum key_id key = 0; keys[key].name; key++)
		suggestion__consider(&suggestion, keys[key].name);
	vec_for_each(field, &fields->offered)
		suggestion__consider(&suggestion, field->name);
	error__format(err, 0, "unknown sort key or field '%s'.", name);
	suggestion__append_to(&suggestion, err);
	return error__finish(err, " 'perf help report' lists them.");
}

/* A key's whole name comes first, then a tracepoint's field, and then the start of a key's name. */
static int add_by_name(struct key_list *list, const char *name, struct field_keys *fields, struct error *err)
{
	enum key_id found = NO_KEY;
	bool is_whole = false;

	for (enum key_id key = 0; keys[key].name && !is_whole; key++) {
		is_whole = !strcasecmp(keys[key].name, name) || (keys[key].alias && !strcasecmp(keys[key].alias, name));
		if (is_whole || (!strncasecmp(keys[key].name, name, strlen(name)) &&
		                 (found == NO_KEY || strlen(keys[key].name) < strlen(keys[found].name))))
			found = key;
	}

	const int added = found == KEY_TRACE && fields->are_raw ? field_keys__add(fields, list, "trace_fields", err)
	                  : is_whole                            ? 0
	                                                        : field_keys__add(fields, list, name, err);

	if (added)
		return MIN(added, 0);
	if (found == NO_KEY)
		return refuse_name(name, fields, err);
	key_list__add(list, found);
	return 0;
}

int key_list__parse_with_fields(struct key_list *list, const char *text, struct field_keys *fields, struct error *err)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, text, ", ");
	vec_for_each(name, &names) {
		if (add_by_name(list, *name, fields, err))
			return -1;
	}
	return names.count ? 0 : error__set(err, "the list of sort keys or fields is empty.");
}

int key_list__parse(struct key_list *list, const char *text, struct error *err)
{
	return key_list__parse_with_fields(list, text, &(struct field_keys){ 0 }, err);
}

int key_list__check(const struct key_list *list, u64 sample_types, struct error *err)
{
	for (int i = 0; i < list->count; i++) {
		const struct key *key = &keys[list->ids[i]];

		if (key->needs && !(sample_types & key->needs))
			return error__set(err, "the samples lack the data for the key '%s'. Record with %s.", key->name,
			                  key->how_to_record);
	}
	return 0;
}
