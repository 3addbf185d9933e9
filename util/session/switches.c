/* --switch-on and --switch-off: only the samples between two events are passed on. */
#include "util/base/text.h"
#include "util/session/pipeline.h"

enum {
	TURNS_ON = 1,
	TURNS_OFF = 2,
};

/* "cycles" also finds "cycles:u" and "cycles/period=1000/". */
static bool is_named(const struct evsel *evsel, const char *name)
{
	const char *rest = after_prefix(evsel->name ?: "", name);

	return rest && (!*rest || *rest == '/' ||
	                (*rest == ':' && (evsel->attr.type != PERF_TYPE_TRACEPOINT || strchr(name, ':'))));
}

static int mark_events(struct session *session, const char *option, const char *name, u32 role, struct error *err)
{
	auto_outbuf struct outbuf known = { 0 };
	bool found = !name;

	evlist_for_each(evsel, &session->header->evlist) {
		if (name && is_named(evsel, name)) {
			*vec_item_for(&session->pipeline->switches.roles, evsel->index) |= role;
			found = true;
		}
		if (!evsel__is_dummy(evsel) && evsel->name)
			outbuf__put_name_between(&known, known.size ? ", " : "", evsel->name, "");
	}
	return found ? 0
	             : error__set(err, "%s names '%s', which is not sampled. Add it with -e, or choose from: %s.",
	                          option, name, outbuf__string(&known));
}

void switches__find_events(struct session *session)
{
	const struct session_options *options = &session->options;
	struct switches *switches = &session->pipeline->switches;
	struct error err;

	if (switches->knows_events)
		return;
	switches->knows_events = true;
	switches->is_on = !options->switch_on;
	if (mark_events(session, "--switch-on", options->switch_on, TURNS_ON, &err) ||
	    mark_events(session, "--switch-off", options->switch_off, TURNS_OFF, &err))
		session__stop(session, &err);
}

static bool passes(struct session *session, const struct evsel *evsel)
{
	struct switches *switches = &session->pipeline->switches;

	switches__find_events(session);
	if (!(*vec_item_for(&switches->roles, evsel->index) & (switches->is_on ? TURNS_OFF : TURNS_ON)))
		return switches->is_on && !session->pipeline->failed;
	switches->is_on = !switches->is_on;
	return session->options.shows_switches;
}

void deliver_switched_records(void *session, const struct queued_record *records, size_t count)
{
	for (const struct queued_record *queued = records; queued < records + count; queued++) {
		if (queued->type != PERF_RECORD_SAMPLE || passes(session, queued->evsel))
			deliver_records(session, queued, 1);
		else
			chunk__put(queued->chunk);
	}
}
