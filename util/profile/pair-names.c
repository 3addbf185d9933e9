/* Recognizes a binary under another name, and a function under another of the compiler's suffixes. */
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/profile/pairing.h"

/* The shares of their samples that two binaries must have in common functions: one of them, and both. */
#define LARGER_OVERLAP 0.5
#define SMALLER_OVERLAP 0.1

/* Above any overlap. */
#define SAME_BUILD 3.0

/* A function or build that more binaries share tells none of them apart, and would make the search quadratic. */
#define MOST_SHARERS 64

/* The samples of one recording in the binaries of one name. */
struct sampled_binary {
	const char *name, *alias; /* interned; the alias is the name in the first recording that has it */
	enum dso_kind kind;
	u32 input;
	u64 samples;
	keyed_vec symbols;        /* their addresses, with samples */
	struct hashmap functions; /* interned name to samples; made of those once the binary lacks a namesake */
	u64_vec builds;
	const struct sampled_binary *compared_with; /* last */
};

/* The binaries that have a function or a build. */
typedef VEC(struct sampled_binary *) sharer_vec;

enum trait {
	TRAIT_BUILD,
	TRAIT_FUNCTION,
};

struct binary_match {
	struct sampled_binary *old, *new;
	double score;
};

typedef VEC(struct binary_match) candidate_vec;

/* A function's samples in one recording. */
struct sampled_function {
	const char *binary, *name, *stem; /* interned; the last two only if some copy of it has a suffix */
	struct location *location;
	u32 input;
};

struct name_survey {
	struct pairing *pairing;
	VEC(struct sampled_binary) binaries;
	struct hashmap binary_ids; /* (name, input) to index plus one */
	VEC(struct sampled_function) sightings;
	VEC(const char *) dso_names; /* interned, by index */
};

/* The search for the old binaries that the new ones of a recording may be. */
struct match_search {
	struct profile *profile;
	struct hashmap sharers; /* (build or interned function, enum trait) to a sharer_vec of unmatched old binaries */
	candidate_vec candidates;
};

static const char *intern(const struct name_survey *survey, const char *text)
{
	return profile__string(survey->pairing->profile, text, strlen(text));
}

u32 function_stem_length(const char *name)
{
	static const char *const suffixes[] = { ".isra.", ".constprop.", ".part.",  ".lto_priv.",
		                                ".llvm.", ".__uniq.",    " [clone " };
	size_t length = strlen(name);

	if (!strpbrk(name, ".["))
		return (u32)length;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(name, suffixes[i]);

		if (suffix)
			length = MIN(length, (size_t)(suffix - name));
	}
	return (u32)length;
}

/* Names that unrelated programs have in common. */
static bool is_commonplace(const char *name)
{
	static const char *const names[] = { "main", "main.main", "_start", "_init", "_fini" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return ends_with(name, "@plt");
}

static struct sampled_binary *find_binary(const struct name_survey *survey, const char *name, u32 input)
{
	const u64 id = hashmap__get(&survey->binary_ids, (uintptr_t)name, input).number;

	return id ? &survey->binaries.items[id - 1] : NULL;
}

static void add_samples(struct name_survey *survey, struct location *location, u32 input, u64 samples)
{
	const char **known = vec_item_for(&survey->dso_names, location->dso->index);
	const char *name = *known = *known ?: intern(survey, location->dso->name);
	union hashmap_value *id = hashmap__slot(&survey->binary_ids, (uintptr_t)name, input);

	if (!id->number) {
		vec_push(&survey->binaries,
		         (struct sampled_binary){
				 .name = name, .alias = name, .kind = location->dso->identity.kind, .input = input });
		id->number = survey->binaries.count;
	}

	struct sampled_binary *binary = &survey->binaries.items[id->number - 1];

	binary->samples += samples;
	if (!location->symbol)
		return;
	vec_push(&survey->sightings, (struct sampled_function){ .binary = name, .location = location, .input = input });
	vec_push(&binary->symbols, (struct keyed){ (uintptr_t)location->symbol, samples });
}

static void take_survey(struct name_survey *survey, const struct dsos *dsos)
{
	struct profile *profile = survey->pairing->profile;
	const struct stack_tree *tree = &profile->tree;

	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		const u32 input = profile->series.items[profile__context(profile, tree->nodes[root].location)[0]].input;

		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			struct location *location =
				&profile->all.locations.items[tree->nodes[node].location & ~LOCATION_HIDDEN];
			const u64 samples = stack_tree__self(tree, node).count;

			if (samples && location->dso)
				add_samples(survey, location, input, samples);
		}
	}
	vec_for_each(dso, &dsos->all) {
		const char *name = intern(survey, (*dso)->name);

		for (u32 input = 0; (*dso)->identity.build_id.size && input < survey->pairing->input_count; input++) {
			struct sampled_binary *binary = find_binary(survey, name, input);

			if (binary)
				vec_push(&binary->builds, dso__build_key(*dso));
		}
	}
}

/* Zero for binaries that are not the same program. */
static double similarity(const struct sampled_binary *old, const struct sampled_binary *new)
{
	u64 old_samples = 0, new_samples = 0;

	hashmap_for_each(function, &new->functions) {
		const u64 samples = hashmap__get(&old->functions, function->key, 0).number;

		old_samples += samples;
		new_samples += samples ? function->value.number : 0;
	}

	const double a = (double)old_samples / (double)old->samples, b = (double)new_samples / (double)new->samples;

	return MAX(a, b) > LARGER_OVERLAP && MIN(a, b) >= SMALLER_OVERLAP ? a + b : 0;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct binary_match *a = left, *b = right;
	int order = COMPARE(b->score, a->score);

	order = order ? order : strcmp(a->new->name, b->new->name);
	return order ? order : strcmp(a->old->alias, b->old->alias);
}

static bool is_used(const struct hashmap *uses, const char *alias)
{
	return hashmap__get(uses, (uintptr_t)alias, 0).number;
}

static const struct sampled_binary *find_earlier(const struct name_survey *survey, const struct sampled_binary *binary)
{
	const struct sampled_binary *earlier = NULL;

	for (u32 input = 0; !earlier && input < binary->input; input++)
		earlier = find_binary(survey, binary->name, input);
	return earlier;
}

static void add_sharer(struct match_search *search, u64 value, enum trait trait, struct sampled_binary *old)
{
	union hashmap_value *slot = hashmap__slot(&search->sharers, value, trait);
	sharer_vec *sharers = slot->pointer = slot->pointer ?: xcalloc(1, sizeof(*sharers));

	if (!sharers->count || *vec_last(sharers) != old)
		vec_push(sharers, old);
}

static void compare_with_sharers(struct match_search *search, u64 value, enum trait trait, struct sampled_binary *new)
{
	const sharer_vec *sharers = hashmap__get(&search->sharers, value, trait).pointer;

	for (size_t i = 0; sharers && sharers->count <= MOST_SHARERS && i < sharers->count; i++) {
		struct sampled_binary *old = sharers->items[i];

		if (old->compared_with == new || old->kind != new->kind)
			continue;
		old->compared_with = new;

		const double score = trait == TRAIT_BUILD ? SAME_BUILD : similarity(old, new);

		if (score > 0)
			vec_push(&search->candidates, (struct binary_match){ old, new, score });
	}
}

static void list_functions(struct profile *profile, struct sampled_binary *binary)
{
	vec_for_each(sampled, &binary->symbols) {
		const char *name = symbol__name((const struct symbol *)(uintptr_t)sampled->key);
		const char *stem = profile__string(profile, name, function_stem_length(name));

		if (!is_commonplace(stem))
			hashmap__slot(&binary->functions, (uintptr_t)stem, 0)->number += sampled->value;
	}
	vec_free(&binary->symbols);
}

static void visit_traits(struct match_search *search, struct sampled_binary *binary,
                         void (*visit)(struct match_search *search, u64 value, enum trait trait,
                                       struct sampled_binary *binary))
{
	list_functions(search->profile, binary);
	vec_for_each(build, &binary->builds)
		visit(search, *build, TRAIT_BUILD, binary);
	hashmap_for_each(function, &binary->functions)
		visit(search, function->key, TRAIT_FUNCTION, binary);
}

static candidate_vec find_candidates(const struct name_survey *survey, u32 input, const struct hashmap *uses)
{
	struct match_search search = { .profile = survey->pairing->profile };

	vec_for_each(old, &survey->binaries) {
		if (old->input < input && !is_used(uses, old->alias))
			visit_traits(&search, old, add_sharer);
	}
	vec_for_each(new, &survey->binaries) {
		if (new->input == input && !find_earlier(survey, new))
			visit_traits(&search, new, compare_with_sharers);
	}
	hashmap_for_each(entry, &search.sharers) {
		vec_free((sharer_vec *)entry->value.pointer);
		free(entry->value.pointer);
	}
	hashmap__free(&search.sharers);
	vec_sort(&search.candidates, compare_candidates);
	return search.candidates;
}

/* Matches the names that are new in `input` with those that it lacks, best match first. */
static void pair_binaries(struct name_survey *survey, u32 input)
{
	struct hashmap uses = { 0 }; /* alias to the number of binaries in `input` that have it */

	vec_for_each(binary, &survey->binaries) {
		const struct sampled_binary *earlier = binary->input == input ? find_earlier(survey, binary) : NULL;

		if (earlier)
			binary->alias = earlier->alias;
		if (binary->input == input)
			hashmap__slot(&uses, (uintptr_t)binary->alias, 0)->number++;
	}

	candidate_vec candidates = find_candidates(survey, input, &uses);

	vec_for_each(candidate, &candidates) {
		struct sampled_binary *new = candidate->new;

		if (new->alias != new->name || is_used(&uses, candidate->old->alias))
			continue;
		hashmap__slot(&uses, (uintptr_t)candidate->new->alias, 0)->number--;
		hashmap__slot(&uses, (uintptr_t)candidate->old->alias, 0)->number++;
		new->alias = candidate->old->alias;
		hashmap__slot(&survey->pairing->dso_aliases, (uintptr_t) new->name, 0)->number = (uintptr_t) new->alias;
		vec_push(&survey->pairing->renamed, (struct renamed_binary){ new->name, new->alias });
	}
	vec_free(&candidates);
	hashmap__free(&uses);
}

static int compare_stems(const struct sampled_function *a, const struct sampled_function *b)
{
	return COMPARE((uintptr_t)a->binary, (uintptr_t)b->binary) ?: COMPARE((uintptr_t)a->stem, (uintptr_t)b->stem);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sampled_function *a = left, *b = right;
	const int order = compare_stems(a, b);

	return order ? order : COMPARE(a->input, b->input);
}

static bool lists(const struct interner *names, const char *name)
{
	return interner__find(names, name, strlen(name)) >= 0;
}

/* Gives the copies of a function its earliest name, unless one recording has two of them. */
static void unify_copies(struct profile *profile, const struct sampled_function *copies, size_t count)
{
	struct sample_filter *filter = &profile->filter;

	for (size_t i = 1; i < count; i++) {
		if (copies[i].input == copies[i - 1].input && copies[i].name != copies[i - 1].name)
			return;
	}
	for (size_t i = 1; i < count; i++) {
		if (copies[i].name == copies[0].name)
			continue;
		if (lists(&filter->symbols, copies[i].name))
			interner__string(&filter->symbols, copies[0].name);
		copies[i].location->symbol = copies[0].location->symbol;
		profile->has_renamed_functions = true;
	}
}

/* Leaves only the functions of which some copy has a suffix. They are few. */
static void keep_suffixed(struct name_survey *survey, struct interner *stems)
{
	const struct profile *profile = survey->pairing->profile;

	for (size_t i = 0; i < profile->all.locations.count; i++) {
		profile__prefetch_names(profile, i);

		const struct symbol *symbol = profile->all.locations.items[i].symbol;
		const char *name = symbol ? symbol__name(symbol) : "";
		const u32 length = function_stem_length(name);

		if (name[length])
			interner__add(stems, name, length);
	}
	for (size_t i = 0; stems->values.count && i < survey->sightings.count; i++) {
		struct sampled_function *sighting = &survey->sightings.items[i];
		const char *name = symbol__name(sighting->location->symbol);
		const s64 stem = interner__find(stems, name, function_stem_length(name));

		if (stem >= 0) {
			sighting->name = intern(survey, name);
			sighting->stem = interner__bytes(stems, (u32)stem);
		}
	}
	vec_keep_if(sighting, &survey->sightings, sighting->stem);
}

static void pair_functions(struct name_survey *survey)
{
	struct sampled_function *all = survey->sightings.items;
	struct interner stems = { 0 };

	keep_suffixed(survey, &stems);
	vec_for_each(sighting, &survey->sightings)
		sighting->binary = find_binary(survey, sighting->binary, sighting->input)->alias;
	vec_sort(&survey->sightings, compare_sightings);
	for (size_t first = 0, end = 0; first < survey->sightings.count; first = end) {
		while (end < survey->sightings.count && !compare_stems(&all[first], &all[end]))
			end++;
		unify_copies(survey->pairing->profile, &all[first], end - first);
	}
	interner__free(&stems);
}

/* A filter that names a binary in one recording must select it in all, or its functions would seem new or gone. */
static void widen_dso_filter(const struct pairing *pairing, const struct dsos *dsos)
{
	struct interner *wanted = &pairing->profile->filter.dsos;

	vec_for_each(dso, &dsos->all) {
		if (lists(wanted, (*dso)->identity.path))
			interner__string(wanted, (*dso)->name);
	}
	vec_for_each(renamed, &pairing->renamed) {
		if (lists(wanted, renamed->name))
			interner__string(wanted, renamed->alias);
	}
	vec_for_each(renamed, &pairing->renamed) {
		if (lists(wanted, renamed->alias))
			interner__string(wanted, renamed->name);
	}
}

void pairing__match_names(struct pairing *pairing, const struct dsos *dsos)
{
	struct name_survey survey = { .pairing = pairing };

	take_survey(&survey, dsos);
	for (u32 input = 1; input < pairing->input_count; input++)
		pair_binaries(&survey, input);
	pair_functions(&survey);
	widen_dso_filter(pairing, dsos);
	vec_for_each(binary, &survey.binaries) {
		hashmap__free(&binary->functions);
		vec_free(&binary->symbols);
		vec_free(&binary->builds);
	}
	vec_free(&survey.binaries);
	hashmap__free(&survey.binary_ids);
	vec_free(&survey.sightings);
	vec_free(&survey.dso_names);
}
