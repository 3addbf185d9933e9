/* Lists of sort keys, as users type them. */
#include <strings.h>

#include "util/base/text.h"
#include "util/profile/keys.h"

bool key_list__has(const struct key_list *list, enum key_id key)
{
	for (int i = 0; i < list->count; i++) {
		if (list->ids[i] == key)
			return true;
	}
	return false;
}

void key_list__add(struct key_list *list, enum key_id key)
{
	if (!key_list__has(list, key))
		list->ids[list->count++] = key;
}

void key_list__remove(struct key_list *list, enum key_id key)
{
	int kept = 0;

	for (int i = 0; i < list->count; i++) {
		if (list->ids[i] != key)
			list->ids[kept++] = list->ids[i];
	}
	list->count = kept;
}

bool key_list__needs_lines(const struct key_list *list)
{
	for (int i = 0; i < list->count; i++) {
		if (keys[list->ids[i]].needs_lines)
			return true;
	}
	return false;
}

static int add_by_name(struct key_list *list, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };
	enum key_id found = NO_KEY;

	for (enum key_id key = 0; keys[key].name; key++) {
		const bool is_start = !strncasecmp(keys[key].name, name, strlen(name));

		if (!strcasecmp(keys[key].name, name) || (keys[key].alias && !strcasecmp(keys[key].alias, name))) {
			found = key;
			break;
		}
		if (is_start && (found == NO_KEY || strlen(keys[key].name) < strlen(keys[found].name)))
			found = key;
		suggestion__consider(&suggestion, keys[key].name);
	}
	if (found != NO_KEY) {
		key_list__add(list, found);
		return 0;
	}
	error__format(err, 0, "unknown sort key or field '%s'.", name);
	suggestion__append_to(&suggestion, err);
	error__append(err, " 'perf help report' lists them.");
	return -1;
}

int key_list__parse(struct key_list *list, const char *text, struct error *err)
{
	string_vec names = { 0 };

	split_list(&names, text, ", ");

	int result = names.count ? 0 : error__set(err, "the list of sort keys or fields is empty.");

	vec_for_each(name, &names)
		result = result ? result : add_by_name(list, *name, err);
	string_vec__free(&names);
	return result;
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
