/* Splits the frames by instruction and line, in an order that is the same at any thread count. */
#include "util/base/sort.h"
#include "util/report/flame.h"

/* Fills flame->files. `numbers` gets the place of each there, plus one. */
static void list_files(struct flame *flame, struct hashmap *numbers)
{
	vec_for_each(location, &flame->profile->all.locations) {
		if (location->file && location->line && !hashmap__slot(numbers, (uintptr_t)location->file, 0)->number++)
			vec_push(&flame->files, location->file);
	}
	vec_sort(&flame->files, compare_string_items);
	for (size_t i = 0; i < flame->files.count; i++)
		hashmap__slot(numbers, (uintptr_t)flame->files.items[i], 0)->number = i + 1;
}

#define SITE_KEY_COUNT 4

/* The least significant comes first. In a comparison a site only tells whether the function was inlined. */
static u64 site_key(const struct flame *flame, const struct flame_site *site, int key)
{
	const struct location *location = site->location;

	if (key == SITE_KEY_COUNT - 1)
		return (u64)site->frame << 32 | site->file;
	if (!location)
		return 0;
	if (key == 2)
		return (u64)location->line << 8 | (u64)location->kind << 1 | flame_site__is_inlined(site);
	return flame->is_diff ? 0 : key ? location->dso->index : location->offset;
}

static bool is_same_site(const struct flame *flame, const struct flame_site *a, const struct flame_site *b)
{
	for (int key = 0; key < SITE_KEY_COUNT; key++) {
		if (site_key(flame, a, key) != site_key(flame, b, key))
			return false;
	}
	return true;
}

u32 flame__find_sites(struct flame *flame, u32 *of_location, u32 *of_track, u32 root_frame)
{
	const size_t locations = flame->profile->all.locations.count, count = locations + flame->tracks.count + 1;
	auto_free struct flame_site *all = xcalloc(count, sizeof(*all));
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));
	auto_free u32 *numbers = xcalloc(count, sizeof(u32));
	auto_hashmap struct hashmap files = { 0 };

	list_files(flame, &files);
	for (size_t i = 0; i < count; i++) {
		all[i].frame = i < locations ? of_location[i] : i < count - 1 ? of_track[i - locations] : root_frame;
		order[i].value = i;
		if (i >= locations || !flame->frames.items[all[i].frame].location)
			continue;
		all[i].location = &flame->profile->all.locations.items[i];
		if (all[i].location->line)
			all[i].file = (u32)hashmap__get(&files, (uintptr_t)all[i].location->file, 0).number;
	}
	for (int key = 0; key < SITE_KEY_COUNT; key++) {
		for (size_t i = 0; i < count; i++)
			order[i].key = site_key(flame, &all[order[i].value], key);
		sort_keyed(order, count);
	}
	for (size_t i = 0; i < count; i++) {
		if (!i || !is_same_site(flame, vec_last(&flame->sites), &all[order[i].value]))
			vec_push(&flame->sites, all[order[i].value]);
		numbers[order[i].value] = (u32)flame->sites.count - 1;
	}
	memcpy(of_location, numbers, locations * sizeof(u32));
	memcpy(of_track, numbers + locations, flame->tracks.count * sizeof(u32));
	return numbers[count - 1];
}
