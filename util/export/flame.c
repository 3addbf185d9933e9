#include "util/export/build.h"

static int read_recording(struct flame *flame, struct analysis *analysis, const char *path, u32 input,
                          struct error *err)
{
	struct session *session = analysis__open(analysis, path, err);
	struct progress progress;

	if (!session)
		return -1;
	progress__start(&progress, "Reading samples");

	const int result = profile__add_session(flame->profile, session, input, &progress, err);

	session__delete(session);
	return result;
}

/* Each is an input of its own, because equally named events may have been sampled at different rates. */
static int read_recordings(struct flame *flame, struct analysis *analysis, struct error *err)
{
	const struct flame_request *request = flame->request;
	struct profile_options options = {
		.stacks = true,
		.inlines = !request->no_inlines,
		.marks_cuts = true,
		.pools_unnamed = !request->filter.symbols,
		.timeline = request->form == FLAME_HTML && !request->baseline,
		.filter = &request->filter,
	};

	key_list__add(&options.keys, KEY_COMM);
	if (request->form == FLAME_HTML && !request->baseline) {
		key_list__add(&options.keys, KEY_TGID);
		key_list__add(&options.keys, KEY_TID);
	}
	flame->profile = profile__new(&options);
	if (request->baseline && read_recording(flame, analysis, request->baseline, 0, err))
		return -1;
	for (u32 i = 0; i < MAX(request->inputs.count, (size_t)1); i++) {
		if (read_recording(flame, analysis, request->inputs.count ? request->inputs.items[i] : NULL, i + 1,
		                   err))
			return -1;
	}
	profile__finish(flame->profile);
	return 0;
}

static bool is_drawn(const struct flame *flame, const struct flame_track *track)
{
	return track->event == flame->event || track->event == flame->waits;
}

static bool has_samples(const struct flame *flame, bool of_baseline)
{
	vec_for_each(cell, &flame->cells) {
		const struct flame_track *track = &flame->tracks.items[cell->track];

		if (track->is_baseline == of_baseline && is_drawn(flame, track))
			return true;
	}
	return false;
}

int flame__load(struct flame *flame, const struct flame_request *request, struct analysis *analysis, struct error *err)
{
	*flame = (struct flame){ .request = request };
	if (read_recordings(flame, analysis, err))
		return -1;

	auto_free struct series_use *uses = xcalloc(flame->profile->series.count, sizeof(*uses));

	if (flame__choose_events(flame, &analysis->dsos, uses, err))
		return -1;
	flame__build_tree(flame, uses);
	if (!has_samples(flame, false))
		return error__set(err, "there is nothing to draw: %s.",
		                  filter_options__any(&request->filter) ? "no sample passes the filters. Widen them"
		                                                        : "the samples have no weight. Record with -P");
	if (request->baseline && !has_samples(flame, true))
		return error__set(err, "no sample of %s passes the filters. Widen them.", request->baseline);
	return 0;
}

void flame__free(struct flame *flame)
{
	profile__delete(flame->profile);
	interner__free(&flame->names);
	vec_free(&flame->frames);
	vec_free(&flame->nodes);
	vec_free(&flame->events);
	vec_free(&flame->tracks);
	vec_free(&flame->cells);
}

struct flame_sum *flame__own_sums(const struct flame *flame)
{
	struct flame_sum *sums = xcalloc(flame->nodes.count, sizeof(*sums));

	vec_for_each(cell, &flame->cells) {
		const struct flame_track *track = &flame->tracks.items[cell->track];
		struct flame_sum *sum = &sums[cell->node];

		if (!is_drawn(flame, track))
			continue;
		*(track->is_baseline ? &sum->baseline : &sum->value) += cell->weight.period;
		if (track->event == flame->waits)
			*(track->is_baseline ? &sum->baseline_waiting : &sum->waiting) += cell->weight.period;
	}
	return sums;
}

struct flame_sum *flame__total_sums(const struct flame *flame)
{
	struct flame_sum *sums = flame__own_sums(flame);

	for (size_t node = flame->nodes.count; --node;) {
		struct flame_sum *parent = &sums[flame->nodes.items[node].parent];

		parent->value += sums[node].value;
		parent->waiting += sums[node].waiting;
		parent->baseline += sums[node].baseline;
		parent->baseline_waiting += sums[node].baseline_waiting;
	}
	return sums;
}

const char *flame__busiest_name(const struct flame *flame)
{
	auto_free struct flame_sum *sums = flame__total_sums(flame);
	size_t busiest = 1;

	for (size_t node = 1; node < flame->nodes.count; node++)
		busiest = sums[node].value > sums[busiest].value ? node : busiest;
	return flame->frames.items[flame->nodes.items[busiest].frame].name;
}
