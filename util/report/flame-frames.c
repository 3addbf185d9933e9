/* From the profile's locations to frames: what each is called, what kind it is, and which are one. */
#include "util/base/sort-text.h"
#include "util/profile/pairing.h"
#include "util/report/flame.h"

#define CACHED_NAMES 16384

struct numbered_frame {
	struct flame_frame frame;
	u32 number;
	u64 key; /* with its name, unless it goes by its symbol */
};

struct frame_namer {
	struct flame *flame;
	VEC(struct numbered_frame) frames;
	u64_vec firsts;         /* for each name: the number of the first frame with it, plus one */
	struct hashmap numbers; /* of the others, likewise */
	struct hashmap known;   /* the same by symbol or binary, for those that have many locations */
	bool parts_namesakes;   /* as a report of one recording does */
	struct outbuf text;
};

/* Adds it if it is new. It goes by `symbol` or, without one, by its name. Most names have one frame only. */
static u32 find_frame(struct frame_namer *namer, const struct flame_frame *frame, const struct symbol *symbol,
                      u32 name_id, u64 key)
{
	u64 *number = symbol ? NULL : vec_item_for(&namer->firsts, name_id);

	if (!number || (*number && namer->frames.items[*number - 1].key != key))
		number = &hashmap__slot(&namer->numbers, symbol ? (uintptr_t)symbol : (uintptr_t)frame->name, key)
		                  ->number;
	if (!*number) {
		vec_push(&namer->frames, (struct numbered_frame){ *frame, (u32)namer->frames.count, key });
		*number = namer->frames.count;
	}
	return (u32)*number - 1;
}

/* `function` is the location's symbol, or stands in for one. */
static u32 add_frame(struct frame_namer *namer, const char *name, enum frame_kind kind, const struct location *location,
                     const struct symbol *function)
{
	const bool goes_by_symbol =
		namer->parts_namesakes && function && frame_kind_is_function(kind) && !frame_kind_goes_by_name(kind);
	struct interner *names = &namer->flame->names;
	const u32 name_id = interner__add(names, name, strlen(name));
	const struct flame_frame frame = {
		interner__bytes(names, name_id),
		interner__string(names,
		                 location && location->dso && frame_kind_is_function(kind) ? location->dso->name : ""),
		kind, function ? location : NULL
	};
	const u64 key =
		namer->flame->by_name ? kind == FRAME_THREAD : (uintptr_t)frame.binary * FRAME_KIND_COUNT + kind;
	const u32 number = find_frame(namer, &frame, goes_by_symbol ? function : NULL, name_id, key);
	struct flame_frame *known = &namer->frames.items[number].frame;

	if (known->location && frame.location && known->location->symbol != location->symbol &&
	    location__compare(location, known->location) < 0)
		known->location = location;
	known->kind = MIN(known->kind, kind);
	known->binary = known->binary == frame.binary ? frame.binary : "";
	return number;
}

static u32 add_named(struct frame_namer *namer, const struct location *location, const struct symbol *function)
{
	struct outbuf *name = &namer->text;

	name->size = 0;
	format_frame_name(location->dso, function, name);
	if (namer->flame->is_diff && location->symbol)
		name->size = function_stem_length(outbuf__string(name));
	return add_frame(namer, outbuf__string(name), location->kind, location, function);
}

static u32 add_location(struct frame_namer *namer, const struct location *location)
{
	const bool has_addresses = namer->flame->has_sites && !namer->flame->is_diff;
	const struct symbol *function = has_addresses ? location__function(location) : location->symbol;

	if (function && !has_addresses)
		return add_named(namer, location, function);

	union hashmap_value *number = hashmap__slot(
		&namer->known, function ? (uintptr_t)function : (uintptr_t)location->dso, location->cpumode);

	if (!number->number)
		number->number = add_named(namer, location, function) + 1;
	return (u32)number->number - 1;
}

static int compare_frames(const void *left, const void *right)
{
	const struct flame_frame *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	order = order ? order : COMPARE(a->kind, b->kind);
	order = order ? order : strcmp(a->binary, b->binary);
	if (order || !a->location || !b->location)
		return order;
	order = COMPARE(a->location->dso->index, b->location->dso->index);
	return order ? order : COMPARE(location__function(a->location)->start, location__function(b->location)->start);
}

static const char *name_of_frame(const void *frame)
{
	return ((const struct flame_frame *)frame)->name;
}

u32 flame__name_frames(struct flame *flame, u32 *of_location, u32 *of_track)
{
	const struct aggregate *all = &flame->profile->all;
	const struct profile *profile = flame->profile;
	struct frame_namer namer = {
		.flame = flame,
		.parts_namesakes =
			flame->has_sites && profile->series.items->input == vec_last(&profile->series)->input,
	};

	vec_reserve(&namer.frames, 1);

	const u32 root = add_frame(&namer, "all", FRAME_THREAD, NULL, NULL);

	profile__demangle(flame->profile);
	for (size_t i = 0; i < flame->tracks.count; i++) {
		const char *comm = flame->tracks.items[i].comm;

		of_track[i] = add_frame(&namer, *comm ? comm : "[unnamed]", FRAME_THREAD, NULL, NULL);
	}
	for (size_t i = 0; i < all->locations.count; i++) {
		const struct symbol *soon = all->locations.items[MIN(i + 4, all->locations.count - 1)].symbol;

		profile__prefetch_names(profile, i);
		if (soon && flame->names.values.count > CACHED_NAMES)
			interner__prefetch(&flame->names, symbol__name(soon), strlen(symbol__name(soon)));
		of_location[i] = add_location(&namer, &all->locations.items[i]);
	}

	auto_free u32 *ranks = xcalloc(namer.frames.count, sizeof(u32));

	sort_by_text(profile->pool, namer.frames.items, namer.frames.count, sizeof(*namer.frames.items), name_of_frame,
	             compare_frames);
	vec_for_each(each, &namer.frames) {
		ranks[each->number] = (u32)flame->frames.count;
		vec_push(&flame->frames, each->frame);
	}
	for (size_t i = 0; i < flame->tracks.count; i++)
		of_track[i] = ranks[of_track[i]];
	for (size_t i = 0; i < all->locations.count; i++)
		of_location[i] = ranks[of_location[i]];
	vec_free(&namer.frames);
	vec_free(&namer.firsts);
	hashmap__free(&namer.numbers);
	hashmap__free(&namer.known);
	outbuf__free(&namer.text);
	return ranks[root];
}
