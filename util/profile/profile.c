/* What can be asked of a profile. */
#include "util/profile/collector.h"

enum granularity key_list__granularity(const struct key_list *list)
{
	enum granularity least = BY_FUNCTION;

	for (int i = 0; i < list->count; i++) {
		if (keys[list->ids[i]].needs_addresses)
			return BY_ADDRESS;
		least = keys[list->ids[i]].needs_lines ? BY_LINE : least;
	}
	return least;
}

const char *profile__string(struct profile *profile, const char *text, size_t length)
{
	const u64 hash = hash_bytes(text, length);
	struct string_part *part = &profile->string_parts[(hash >> 32) % ARRAY_SIZE(profile->string_parts)];

	pthread_mutex_lock(&part->lock);

	const u32 id = interner__add_hashed(&part->strings, text, length, (u32)hash);
	const char *interned = interner__bytes(&part->strings, id);

	pthread_mutex_unlock(&part->lock);
	return interned;
}

u64 profile__context_value(const struct profile *profile, u32 context, enum key_id key)
{
	for (int i = 0; i < profile->context_keys.count; i++) {
		if (profile->context_keys.ids[i] == key)
			return profile__context(profile, context)[1 + i];
	}
	return 0;
}

u64 profile__function_id(const struct profile *profile, const struct location *location)
{
	if (!location->symbol)
		return hash_pair(location->key, location->file ? location->key2 : location__bare_address(location));
	return location->key - (profile->options.granularity == BY_LINE && location->file ? KEY_HAS_LINE : 0);
}

const char *profile__thread_name(const struct profile *profile, enum key_id key, u64 id)
{
	const struct thread_name *name = hashmap__get(&profile->all.thread_names, key, id).pointer;

	return name ? name->comm : "";
}

void profile__demangle(const struct profile *profile)
{
	auto_vec symbol_list symbols = { 0 };

	vec_for_each(location, &profile->all.locations) {
		if (location->symbol)
			vec_push(&symbols, location->symbol);
	}
	symbols__demangle(&symbols, profile->pool);
}
