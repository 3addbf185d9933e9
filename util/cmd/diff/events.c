/* Finds the baseline's events in the other recordings. */
#include "util/cmd/diff/diff.h"
#include "util/profile/name-queues.h"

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
static void pair_alike(struct diff *diff, u32 input, enum likeness likeness, bool *paired)
{
	const struct series *all = diff->profile->series.items;
	struct name_queues lacking = { 0 };

	for (u32 i = 0; i < diff->comparisons.count; i++) {
		const u32_vec *members = &diff->comparisons.items[i].series;
		const struct series *base = &all[members->items[0]];

		if (all[*vec_last(members)].input != input)
			name_queues__add(&lacking, base->name, likeness_length(base, likeness), i);
	}
	for (u32 i = 0; i < diff->profile->series.count; i++) {
		if (all[i].input != input || !all[i].total.count || paired[i])
			continue;

		const s64 comparison = name_queues__take(&lacking, all[i].name, likeness_length(&all[i], likeness));

		if (comparison < 0)
			continue;

		u32_vec *members = &diff->comparisons.items[comparison].series;

		if (likeness != SAME_NAME)
			pr_warning("comparing the event '%s' of %s with '%s' of %s.", all[members->items[0]].name,
			           diff->request->inputs[0], all[i].name, diff->request->inputs[input]);
		vec_push(members, i);
		paired[i] = true;
	}
	name_queues__free(&lacking);
}

static void warn_about_unpaired(const struct diff *diff, const struct series *series)
{
	pr_warning("the event '%s' of %s is left out: %s has no samples of it.", series->name,
	           diff->request->inputs[series->input], series->input ? diff->request->inputs[0] : "the other side");
}

static int pair_input(struct diff *diff, u32 input, struct error *err)
{
	const struct profile *profile = diff->profile;
	auto_free bool *paired = xcalloc(profile->series.count, sizeof(bool));

	pair_alike(diff, input, SAME_NAME, paired);
	pair_alike(diff, input, SAME_BUT_MODIFIERS, paired);
	if (count_sampled_events(profile, 0) == 1 && count_sampled_events(profile, input) == 1)
		pair_alike(diff, input, ONLY_EVENTS, paired);
	if (!memchr(paired, true, profile->series.count))
		return error__set(err, "%s and %s have no sampled event in common. Record both with the same -e.",
		                  diff->request->inputs[0], diff->request->inputs[input]);
	for (u32 i = 0; i < profile->series.count; i++) {
		if (profile->series.items[i].input == input && profile->series.items[i].total.count && !paired[i])
			warn_about_unpaired(diff, &profile->series.items[i]);
	}
	return 0;
}

static void drop_lone_events(struct diff *diff)
{
	size_t kept = 0;

	vec_for_each(comparison, &diff->comparisons) {
		if (comparison->series.count > 1) {
			diff->comparisons.items[kept++] = *comparison;
		} else {
			warn_about_unpaired(diff, &diff->profile->series.items[comparison->series.items[0]]);
			vec_free(&comparison->series);
		}
	}
	diff->comparisons.count = kept;
}

int diff__pair_events(struct diff *diff, struct error *err)
{
	const struct diff_request *request = diff->request;
	const struct profile *profile = diff->profile;

	for (u32 input = 0; input < request->input_count; input++) {
		if (!count_sampled_events(profile, input))
			return error__set(err, "%s has no samples to compare. %s.", request->inputs[input],
			                  request->filter.time || request->filter.cpus ? "Widen --time or --cpu"
			                                                               : "Record for longer");
	}
	for (u32 i = 0; i < profile->series.count; i++) {
		if (!profile->series.items[i].input && profile->series.items[i].total.count) {
			vec_push(&diff->comparisons, (struct comparison){ 0 });
			vec_push(&vec_last(&diff->comparisons)->series, i);
		}
	}
	for (u32 input = 1; input < request->input_count; input++) {
		if (pair_input(diff, input, err))
			return -1;
	}
	drop_lone_events(diff);
	return 0;
}
