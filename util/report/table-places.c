#include "util/report/table-places.h"

#define LOCATIONS_PER_JOB 8192

static bool has_row_for_each_location(const struct profile *profile, const struct table_options *options)
{
	if (!key_list__has(&options->keys, KEY_SYMBOL) || profile->options.granularity != BY_FUNCTION)
		return false;

	/* Such a location stands for the names of a function and its binary, and for whether --dsos wants it. */
	return !profile->options.by_name ||
	       (key_list__has(&options->keys, KEY_DSO) && !(options->dso_aliases && options->dso_aliases->count) &&
	        !profile->has_renamed_functions && !profile->filter.dsos.values.count);
}

void place_grouper__init(struct place_grouper *grouper, struct table *table, u32 *groups, u32 *names)
{
	*grouper = (struct place_grouper){ table, groups, names,
		                           .groups_by_location =
		                                   has_row_for_each_location(table->profile, &table->options) };
}

void place_grouper__free(struct place_grouper *grouper)
{
	interner__free(&grouper->values);
	vec_free(&grouper->leaders);
	vec_free(&grouper->names_of_dsos);
	outbuf__free(&grouper->scratch);
}

static u32 dso_number(const struct location *location)
{
	return location->dso ? location->dso->index + 1 : 0;
}

static const char *intern(struct place_grouper *grouper, const char *text)
{
	return profile__string(grouper->table->profile, text, strlen(text));
}

/* The place in table->place_names of those that have only the binary's name. */
static inline u32 name_dso(struct place_grouper *grouper, u32 number, const struct location *location)
{
	struct table *table = grouper->table;
	u32 *known = vec_item_for(&grouper->names_of_dsos, number);

	if (unlikely(!*known)) {
		const struct hashmap *aliases = table->options.dso_aliases;
		const char *name = intern(grouper, location__dso_name(location));
		const char *alias = aliases ? hashmap__get(aliases, (uintptr_t)name, 0).pointer : NULL;

		vec_push(&table->place_names,
		         (struct place_names){ .dso = alias ? alias : name,
		                               .dso_index = location->dso ? location->dso->index : 0 });
		*known = (u32)table->place_names.count;
	}
	return *known - 1;
}

static u32 name_source(struct place_grouper *grouper, const struct location *location, struct place_names names)
{
	struct table *table = grouper->table;

	names.first_text = (u32)table->place_texts.count;
	for (int i = 0; i < table->place_keys.count; i++) {
		grouper->scratch.size = 0;
		keys[table->place_keys.ids[i]].place(location, &grouper->scratch);
		vec_push(&table->place_texts, (uintptr_t)intern(grouper, outbuf__string(&grouper->scratch)));
	}
	vec_push(&table->place_names, names);
	return (u32)table->place_names.count - 1;
}

static u32 group_place(struct place_grouper *grouper, u32 index, const struct location *location,
                       const struct place_names *names)
{
	const struct key_list *table_keys = &grouper->table->options.keys;
	const size_t texts = (size_t)grouper->table->place_keys.count;
	u64 values[3 + MAX_KEYS];

	values[0] = values[1] = values[2] = 0;
	for (size_t i = 0; i < texts; i++)
		values[3 + i] = grouper->table->place_texts.items[names->first_text + i];
	if (key_list__has(table_keys, KEY_DSO))
		values[0] = (uintptr_t)names->dso;
	if (key_list__has(table_keys, KEY_SYMBOL) && location->symbol) {
		const bool by_name =
			grouper->table->profile->options.by_name || frame_kind_goes_by_name(location->kind);

		values[1] = by_name ? (uintptr_t)intern(grouper, symbol__name(location->symbol))
		                    : (uintptr_t)location->symbol;
		values[2] = (u64)(location->symbol->flags & SYMBOL_INLINED) << 8 | location->cpumode;
	} else if (key_list__has(table_keys, KEY_SYMBOL)) {
		values[1] = hash_pair((uintptr_t)names->dso + location->cpumode, location__build_key(location));
		values[2] = location__bare_address(location);
	}

	const u32 group = interner__add(&grouper->values, values, (3 + texts) * sizeof(u64));

	if (group == grouper->leaders.count)
		vec_push(&grouper->leaders, index);
	return grouper->leaders.items[group];
}

static u32 flags_of(const struct table *table, const struct location *location)
{
	const bool is_wanted = sample_filter__wants_place(&table->profile->filter, location->dso, location->symbol,
	                                                  location__bare_address(location)) &&
	                       zoom__wants_place(&table->options.zoom, location);

	return PLACE_IS_KNOWN | (is_wanted ? PLACE_IS_WANTED : 0) |
	       (cpumode_is_kernel(location->cpumode) ? PLACE_IS_KERNEL : 0) |
	       (location->cpumode == CPUMODE_CUT ? PLACE_IS_CUT : 0);
}

static bool is_own_group(const struct place_grouper *grouper, const struct location *location)
{
	return grouper->groups_by_location && !frame_kind_goes_by_name(location->kind) &&
	       (location->symbol || !grouper->table->profile->options.by_name);
}

void place_grouper__add(struct place_grouper *grouper, u32 index)
{
	struct table *table = grouper->table;
	const struct location *location = &table->profile->all.locations.items[index];
	u32 names = name_dso(grouper, dso_number(location), location);

	if (table->place_keys.count)
		names = name_source(grouper, location, table->place_names.items[names]);

	const u32 group = is_own_group(grouper, location)
	                          ? index
	                          : group_place(grouper, index, location, &table->place_names.items[names]);

	grouper->names[index] = names;
	grouper->groups[index] = group | flags_of(table, location);
}

/* Those that need no shared table. In place of their names they get their DSO's number. */
static void add_lone_places(void *context, size_t first, size_t end)
{
	const struct place_grouper *grouper = context;

	for (u32 index = (u32)first; index < end; index++) {
		const struct location *location = &grouper->table->profile->all.locations.items[index];

		if (!is_own_group(grouper, location))
			continue;
		grouper->names[index] = dso_number(location);
		grouper->groups[index] = index | flags_of(grouper->table, location);
	}
}

void place_grouper__add_all(struct place_grouper *grouper)
{
	const struct profile *profile = grouper->table->profile;

	if (!grouper->table->place_keys.count)
		parallel_for(profile->pool, profile->all.locations.count, LOCATIONS_PER_JOB, add_lone_places, grouper);
	for (u32 index = 0; index < profile->all.locations.count; index++) {
		if (grouper->groups[index])
			grouper->names[index] =
				name_dso(grouper, grouper->names[index], &profile->all.locations.items[index]);
		else
			place_grouper__add(grouper, index);
	}
}
