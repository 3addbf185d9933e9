/* Finds the baseline's events in the other recordings. */
#include "util/profile/name-queues.h"
#include "util/profile/pairing.h"

#define MODIFIER_LETTERS "ukhpPGHSDIWeb"

enum likeness {
	SAME_NAME,
	SAME_BUT_MODIFIERS,
	ONLY_EVENTS,
};

static size_t length_without_modifiers(const struct series *series)
{
	const char *name = series->name;
	const size_t whole = strlen(name);
	size_t length = whole;

	while (length && strchr(MODIFIER_LETTERS, name[length - 1]))
		length--;
	if (length && name[length - 1] == '/')
		return length;

	/* A tracepoint's first colon comes before its name. */
	if (length && name[length - 1] == ':' && !(series->is_tracepoint && strchr(name, ':') == &name[length - 1]))
		return length - 1;
	return whole;
}

static u32 count_sampled_events(const struct profile *profile, u32 input)
{
	u32 count = 0;

	vec_for_each(series, &profile->series)
		count += series->input == input && series->total.count;
	return count;
}

/* How much of the name must be equal. */
static size_t likeness_length(const struct series *series, enum likeness likeness)
{
	return likeness == SAME_NAME     ? strlen(series->name)
	       : likeness == ONLY_EVENTS ? 0
	                                 : length_without_modifiers(series);
}

/* Gives each sampled event of `input` that is not `paired` to the first comparison that is alike and lacks one. */
static void pair_alike(struct pairing *pairing, u32 input, enum likeness likeness, bool *paired)
{
	const struct series *all = pairing->profile->series.items;
	struct name_queues lacking = { 0 };

	for (u32 i = 0; i < pairing->comparisons.count; i++) {
		const u32_vec *members = &pairing->comparisons.items[i].series;
		const struct series *base = &all[members->items[0]];

		if (all[*vec_last(members)].input != input)
			name_queues__add(&lacking, base->name, likeness_length(base, likeness), i);
	}
	for (u32 i = 0; i < pairing->profile->series.count; i++) {
		if (all[i].input != input || !all[i].total.count || paired[i])
			continue;

		const s64 comparison = name_queues__take(&lacking, all[i].name, likeness_length(&all[i], likeness));

		if (comparison < 0)
			continue;

		u32_vec *members = &pairing->comparisons.items[comparison].series;

		if (likeness != SAME_NAME)
			pr_warning("comparing the event '%s' of %s with '%s' of %s.", all[members->items[0]].name,
			           pairing->inputs[0], all[i].name, pairing->inputs[input]);
		vec_push(members, i);
		paired[i] = true;
	}
	name_queues__free(&lacking);
}

static void warn_about_unpaired(const struct pairing *pairing, const struct series *series)
{
	pr_warning("the event '%s' of %s is left out: %s has no samples of it.", series->name,
	           pairing->inputs[series->input], series->input ? pairing->inputs[0] : "the other side");
}

static int pair_input(struct pairing *pairing, u32 input, struct error *err)
{
	const struct profile *profile = pairing->profile;
	auto_free bool *paired = xcalloc(profile->series.count, sizeof(bool));

	pair_alike(pairing, input, SAME_NAME, paired);
	pair_alike(pairing, input, SAME_BUT_MODIFIERS, paired);
	if (count_sampled_events(profile, 0) == 1 && count_sampled_events(profile, input) == 1)
		pair_alike(pairing, input, ONLY_EVENTS, paired);
	if (!memchr(paired, true, profile->series.count))
		return error__set(err, "%s and %s have no sampled event in common. Record both with the same -e.",
		                  pairing->inputs[0], pairing->inputs[input]);
	for (u32 i = 0; i < profile->series.count; i++) {
		if (profile->series.items[i].input == input && profile->series.items[i].total.count && !paired[i])
			warn_about_unpaired(pairing, &profile->series.items[i]);
	}
	return 0;
}

static void drop_lone_events(struct pairing *pairing)
{
	size_t kept = 0;

	vec_for_each(comparison, &pairing->comparisons) {
		if (comparison->series.count > 1) {
			pairing->comparisons.items[kept++] = *comparison;
		} else {
			warn_about_unpaired(pairing, &pairing->profile->series.items[comparison->series.items[0]]);
			vec_free(&comparison->series);
		}
	}
	pairing->comparisons.count = kept;
}

int pairing__match_events(struct pairing *pairing, struct error *err)
{
	const struct profile *profile = pairing->profile;

	for (u32 input = 0; input < pairing->input_count; input++) {
		if (!count_sampled_events(profile, input))
			return error__set(err, "%s has no samples to compare. %s.", pairing->inputs[input],
			                  profile->options.filter->time || profile->options.filter->cpus
			                          ? "Widen --time or --cpu"
			                          : "Record for longer");
	}
	for (u32 i = 0; i < profile->series.count; i++) {
		if (!profile->series.items[i].input && profile->series.items[i].total.count) {
			vec_push(&pairing->comparisons, (struct comparison){ 0 });
			vec_push(&vec_last(&pairing->comparisons)->series, i);
		}
	}
	for (u32 input = 1; input < pairing->input_count; input++) {
		if (pair_input(pairing, input, err))
			return -1;
	}
	drop_lone_events(pairing);
	return 0;
}

bool series__have_one_unit(const struct series *a, const struct series *b)
{
	const char *ends = a->is_tracepoint ? "/" : ":/";
	const size_t length = strcspn(a->name, ends);

	return (a->is_clock && b->is_clock) || (strcspn(b->name, ends) == length && !strncmp(a->name, b->name, length));
}

void pairing__free(struct pairing *pairing)
{
	vec_for_each(comparison, &pairing->comparisons)
		vec_free(&comparison->series);
	vec_free(&pairing->comparisons);
	vec_free(&pairing->renamed);
	hashmap__free(&pairing->dso_aliases);
}
