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
