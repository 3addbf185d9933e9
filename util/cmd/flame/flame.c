#include "util/cmd/flame/flame.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "util/base/text.h"

static int check_writable(const char *path, struct error *err)
{
	auto_free char *real_path = realpath(path, NULL) ?: xstrdup(path);
	struct stat status;
	const bool exists = !stat(path, &status), needs_folder = !exists || S_ISREG(status.st_mode);

	if (exists && S_ISDIR(status.st_mode))
		return error__set(err, "%s is a directory. Choose another file with -o.", path);
	if ((access(path, W_OK) && errno != ENOENT) || (needs_folder && access(dirname(real_path), W_OK | X_OK))) {
		error__format_errno(err, "cannot write %s", path);
		error__append(err, ". Choose another file with -o.");
		return -1;
	}
	return 0;
}

int flame_request__check_output(struct flame_request *request, struct error *err)
{
	static const struct flame_format *const formats[] = { &html_format, &svg_format, &folded_format };

	request->format = &folded_format;
	if (!strcmp(request->output, "-"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		request->format = formats[i];
		if (ends_with(request->output, formats[i]->ending))
			return check_writable(request->output, err);
	}
	return error__set(err, "the ending of -o picks the form, and '%s' has none of .html, .svg and .folded.",
	                  request->output);
}

static struct profile *new_profile(const struct flame_request *request)
{
	const bool has_threads = request->format->is_interactive && !request->baseline;

	return profile__new(&(struct profile_options){
		.keys = { { KEY_COMM, KEY_TGID, KEY_TID }, has_threads ? 3 : 1 },
		.stacks = true,
		.names_blockers = true,
		.inlines = !request->no_inlines,
		.pools_unnamed = !request->filter.symbols,
		.timeline = has_threads ? TIMELINE_BOUNDED : TIMELINE_NONE,
		.granularity = has_threads ? BY_INSTRUCTION : BY_FUNCTION,
		.lone_leaves = has_threads,
		.filter = &request->filter,
	});
}

static int read_recording(struct flame *flame, struct analysis *analysis, const char *path, u32 input,
                          struct error *err)
{
	auto_ptr(session) session = analysis__open(analysis, path, err);
	struct stat status;

	if (!session)
		return -1;
	flame->is_of_stream |=
		!strcmp(session->name, "stdin") || stat(session->name, &status) || !S_ISREG(status.st_mode);
	return profile__add_session(flame->profile, session, input, err);
}

/* Each is an input of its own, because equally named events may have been sampled at different rates. */
static int read_recordings(struct flame *flame, const struct flame_request *request, struct analysis *analysis,
                           struct error *err)
{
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

static int check_samples(const struct flame *flame, const struct flame_request *request, struct error *err)
{
	bool has_samples[2] = { false, !flame->is_diff };

	vec_for_each(cell, &flame->cells) {
		const struct flame_track *track = &flame->tracks.items[cell->track];

		has_samples[track->is_baseline] |= flame__draws(flame, track);
	}
	if (!has_samples[0])
		return error__set(err, "there is nothing to draw: %s.",
		                  filter_options__any(&request->filter) ? "no sample passes the filters. Widen them"
		                                                        : "the samples have no weight. Record with -P");
	return has_samples[1] ? 0
	                      : error__set(err, "no sample of %s passes the filters. Widen them.", request->baseline);
}

/* The caller deletes flame->profile, even on failure. */
static int build_flame(struct flame *flame, const struct flame_request *request, struct analysis *analysis,
                       struct error *err)
{
	flame->profile = new_profile(request);
	flame->is_diff = request->baseline;
	flame->has_sites = request->format->is_interactive;
	flame->judges_shares = request->page.shares;
	flame->embeds_source = request->page.source;

	/* A comparison goes by names, because a new build may inline a function, or hold it in another binary. */
	flame->by_name = request->baseline || request->format->has_only_names;
	if (read_recordings(flame, request, analysis, err))
		return -1;

	auto_free struct series_use *uses = xcalloc(flame->profile->series.count, sizeof(*uses));

	if (flame__choose_events(flame, request, &analysis->dsos, uses, err))
		return -1;
	flame__build(flame, uses, &(struct zoom){ 0 });
	if (check_samples(flame, request, err))
		return -1;
	if (flame->has_sites && !flame->is_diff)
		flame__add_listings(flame);
	return 0;
}

/* Reads the recordings again, without their warnings. A view in which no sample passes the filters is left out. */
static void add_view(struct flame *first, struct flame *other, const struct flame_request *request,
                     struct analysis *analysis)
{
	const int verbose = log_level.verbose;
	struct error ignored;

	log_level.verbose = verbose > 0 ? verbose : -1;
	analysis->session.resolver.view = other->view;
	if (!build_flame(other, request, analysis, &ignored)) {
		other->next_view = first->next_view;
		first->next_view = other;
	}
	analysis->session.resolver.view = VIEW_DEFAULT;
	log_level.verbose = verbose;
}

int flame_request__run(const struct flame_request *request, struct analysis *analysis, struct profile **profile,
                       struct error *err)
{
	struct flame flames[] = { { .view = VIEW_DEFAULT }, { .view = VIEW_NATIVE }, { .view = VIEW_LANGUAGE } };
	auto_struct(destination) to = { .fd = -1 };
	bool failed = build_flame(flames, request, analysis, err) || destination__open(&to, request->output, true, err);
	const bool offers_views =
		flames->has_sites && !flames->is_of_stream && analysis->session.resolver.view == VIEW_DEFAULT;

	*profile = flames->profile;
	for (size_t i = 1; !failed && i < ARRAY_SIZE(flames); i++) {
		if (offers_views && flame__differs_in(flames, flames[i].view))
			add_view(flames, &flames[i], request, analysis);
	}
	if (!failed) {
		request->format->write(flames, &to);
		failed = destination__publish(&to);
	}
	for (size_t i = 0; i < ARRAY_SIZE(flames); i++) {
		profile__delete(i ? flames[i].profile : NULL);
		flame__free(&flames[i]);
	}
	return -failed;
}
