/* Finds the baseline's events in the other recordings. */
#include "util/hist/diff.h"

#define MODIFIER_LETTERS "ukhpPGHSDIWeb"

enum likeness {
	SAME_NAME,
	SAME_BUT_MODIFIERS,
	ONLY_EVENTS,
	LIKENESS_COUNT,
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

static bool are_alike(const struct profile *profile, const struct series *a, const struct series *b,
                      enum likeness likeness)
{
	if (likeness == SAME_NAME)
		return !strcmp(a->name, b->name);
	if (likeness == ONLY_EVENTS)
		return count_sampled_events(profile, a->input) == 1 && count_sampled_events(profile, b->input) == 1;

	const size_t length = length_without_modifiers(a);

	return length == length_without_modifiers(b) && !memcmp(a->name, b->name, length);
}

static bool add_to_comparison(struct diff *diff, u32 index, enum likeness likeness)
{
	const struct series *all = diff->profile->series.items, *series = &all[index];

	vec_for_each(comparison, &diff->comparisons) {
		const struct series *base = &all[comparison->series.items[0]];

		if (all[*vec_last(&comparison->series)].input == series->input ||
		    !are_alike(diff->profile, base, series, likeness))
			continue;
		if (likeness != SAME_NAME)
			pr_warning("comparing the event '%s' of %s with '%s' of %s.", base->name,
			           diff->request->inputs[0], series->name, diff->request->inputs[series->input]);
		vec_push(&comparison->series, index);
		return true;
	}
	return false;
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
	bool any = false;

	for (enum likeness likeness = SAME_NAME; likeness < LIKENESS_COUNT; likeness++) {
		for (u32 i = 0; i < profile->series.count; i++) {
			if (profile->series.items[i].input == input && profile->series.items[i].total.count &&
			    !paired[i])
				paired[i] = add_to_comparison(diff, i, likeness);
			any |= paired[i];
		}
	}
	if (!any)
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
