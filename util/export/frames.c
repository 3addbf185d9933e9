/* From the profile's locations to frames: what each is called, what kind it is, and which are one. */
#include "util/base/text.h"
#include "util/export/build.h"
#include "util/profile/pairing.h"
#include "util/report/flame-tree.h"

struct numbered_frame {
	struct flame_frame frame;
	u32 number;
};

struct namer {
	struct flame *flame;
	VEC(struct numbered_frame) frames;
	struct hashmap numbers;     /* plus one */
	struct hashmap of_binaries; /* the same for the addresses without a symbol, which are many */
	struct outbuf text;
};

/* inject --jit turns each function into a file. */
static bool is_generated(const struct dso *dso)
{
	return dso->identity.kind == DSO_JIT || starts_with(dso->name, "jitted-");
}

static enum frame_kind kind_of(const struct location *location)
{
	const bool is_inlined = location->symbol && (location->symbol->flags & SYMBOL_INLINED);

	if (location->symbol == &cut_stack_symbol)
		return FRAME_CUT;
	if (cpumode_is_kernel(location->cpumode))
		return is_inlined ? FRAME_KERNEL_INLINED : FRAME_KERNEL;
	if (location->dso && is_generated(location->dso))
		return FRAME_JIT;
	return is_inlined ? FRAME_INLINED : location->symbol ? FRAME_USER : FRAME_UNNAMED;
}

/*
 * Folded stacks have only names to go by, and a comparison must go by them: a new build may inline a function, or
 * hold it in another binary.
 */
static u32 add_frame(struct namer *namer, const char *name, const char *binary, enum frame_kind kind)
{
	const struct flame_request *request = namer->flame->request;
	const struct flame_frame frame = { interner__string(&namer->flame->names, name),
		                           interner__string(&namer->flame->names, binary), kind };
	const bool by_name = request->baseline || request->form == FLAME_FOLDED;
	union hashmap_value *number =
		hashmap__slot(&namer->numbers, (uintptr_t)frame.name,
	                      by_name ? kind == FRAME_THREAD : (uintptr_t)frame.binary * FRAME_KIND_COUNT + kind);

	if (!number->number) {
		vec_push(&namer->frames, (struct numbered_frame){ frame, (u32)namer->frames.count });
		number->number = namer->frames.count;
	}

	struct flame_frame *known = &namer->frames.items[number->number - 1].frame;

	known->kind = MIN(known->kind, kind);
	known->binary = known->binary == frame.binary ? frame.binary : "";
	return (u32)number->number - 1;
}

static u32 add_named(struct namer *namer, const struct location *location)
{
	struct outbuf *name = &namer->text;

	name->size = 0;
	location__format_frame(location, name);
	if (namer->flame->request->baseline && location->symbol)
		name->size = function_stem_length(outbuf__string(name));
	return add_frame(namer, outbuf__string(name), location->dso ? location->dso->name : "", kind_of(location));
}

static u32 add_location(struct namer *namer, const struct location *location)
{
	if (location->symbol)
		return add_named(namer, location);

	union hashmap_value *number = hashmap__slot(&namer->of_binaries, (uintptr_t)location->dso, location->cpumode);

	if (!number->number)
		number->number = add_named(namer, location) + 1;
	return (u32)number->number - 1;
}

static int compare_frames(const void *left, const void *right)
{
	const struct flame_frame *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	order = order ? order : COMPARE(a->kind, b->kind);
	return order ? order : strcmp(a->binary, b->binary);
}

static void demangle_all(const struct profile *profile)
{
	symbol_list symbols = { 0 };

	vec_for_each(location, &profile->all.locations) {
		if (location->symbol)
			vec_push(&symbols, location->symbol);
	}
	symbols__demangle(&symbols, profile->threads);
	vec_free(&symbols);
}

u32 flame__name_frames(struct flame *flame, u32 *of_location, u32 *of_track)
{
	const struct aggregate *all = &flame->profile->all;
	struct namer namer = { .flame = flame };
	const u32 root = add_frame(&namer, "all", "", FRAME_THREAD);

	demangle_all(flame->profile);
	for (size_t i = 0; i < flame->tracks.count; i++) {
		const char *comm = flame->tracks.items[i].comm;

		of_track[i] = add_frame(&namer, *comm ? comm : "[unnamed]", "", FRAME_THREAD);
	}
	for (size_t i = 0; i < all->locations.count; i++)
		of_location[i] = add_location(&namer, &all->locations.items[i]);

	auto_free u32 *ranks = xcalloc(namer.frames.count, sizeof(u32));

	vec_sort(&namer.frames, compare_frames);
	vec_for_each(each, &namer.frames) {
		ranks[each->number] = (u32)flame->frames.count;
		vec_push(&flame->frames, each->frame);
	}
	for (size_t i = 0; i < flame->tracks.count; i++)
		of_track[i] = ranks[of_track[i]];
	for (size_t i = 0; i < all->locations.count; i++)
		of_location[i] = ranks[of_location[i]];
	vec_free(&namer.frames);
	hashmap__free(&namer.numbers);
	hashmap__free(&namer.of_binaries);
	outbuf__free(&namer.text);
	return ranks[root];
}
