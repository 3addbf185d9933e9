/* From the profile's contexts to threads. */
#include "util/export/build.h"

struct numbered_track {
	struct flame_track track;
	u32 context;
};

static int compare_tracks(const void *left, const void *right)
{
	const struct flame_track *a = left, *b = right;
	int order = strcmp(a->comm, b->comm);

	order = order ? order : COMPARE(a->pid, b->pid);
	order = order ? order : COMPARE(a->tid, b->tid);
	order = order ? order : COMPARE(a->event, b->event);
	return order ? order : COMPARE(a->is_baseline, b->is_baseline);
}

/* The one name that only this side has, or NULL. Names are interned. */
static const char *lone_name(const struct hashmap *names, bool in_baseline)
{
	const char *lone = NULL;

	hashmap_for_each(entry, names) {
		if (entry->key2 != in_baseline || hashmap__get(names, entry->key, !in_baseline).number)
			continue;
		if (lone)
			return NULL;
		lone = entry->value.pointer;
	}
	return lone;
}

/* Two builds of a program often have different names, and would then share no stack. */
static void pair_renamed_thread(struct numbered_track *all, size_t count)
{
	struct hashmap names = { 0 };

	for (size_t i = 0; i < count; i++)
		hashmap__slot(&names, (uintptr_t)all[i].track.comm, all[i].track.is_baseline)->number =
			(uintptr_t)all[i].track.comm;

	const char *old = lone_name(&names, true), *new = lone_name(&names, false);

	hashmap__free(&names);
	if (!old || !new)
		return;
	pr_info("Comparing the thread '%s' with '%s' of the baseline.", new, old);
	for (size_t i = 0; i < count; i++)
		all[i].track.comm = all[i].track.comm == old ? new : all[i].track.comm;
}

void flame__list_tracks(struct flame *flame, const struct series_use *uses, u32 *track_of)
{
	const struct profile *profile = flame->profile;
	VEC(struct numbered_track) all = { 0 };

	for (u32 context = 0; context < profile->all.contexts.values.count; context++) {
		const struct series_use *use = &uses[profile__context(profile, context)[0]];
		const struct flame_track track = {
			.comm = (const char *)(uintptr_t)profile__context_value(profile, context, KEY_COMM),
			.pid = (s32)profile__context_value(profile, context, KEY_TGID),
			.tid = (s32)profile__context_value(profile, context, KEY_TID),
			.event = use->event,
			.is_baseline = use->is_baseline,
		};

		track_of[context] = UINT32_MAX;
		if (use->event != NO_EVENT)
			vec_push(&all, (struct numbered_track){ track, context });
	}
	pair_renamed_thread(all.items, all.count);
	vec_sort(&all, compare_tracks);
	vec_for_each(each, &all) {
		if (!flame->tracks.count || compare_tracks(vec_last(&flame->tracks), &each->track))
			vec_push(&flame->tracks, each->track);
		track_of[each->context] = (u32)flame->tracks.count - 1;
	}
	vec_free(&all);
}
