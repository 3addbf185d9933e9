/* Which series are one event, in what unit, and which events are drawn. */
#include "util/base/text.h"
#include "util/cmd/flame/flame.h"
#include "util/profile/pairing.h"

static u32 find_event(const struct flame *flame, const char *name)
{
	for (u32 i = 0; i < flame->events.count; i++) {
		if (!strcmp(flame->events.items[i].name, name))
			return i;
	}
	return NO_EVENT;
}

static u32 add_event(struct flame *flame, const struct series *series)
{
	vec_push(&flame->events, (struct flame_event){ .name = series->name,
	                                               .is_off_cpu = series->is_off_cpu,
	                                               .is_time = true,
	                                               .can_merge = !series->is_off_cpu });
	return (u32)flame->events.count - 1;
}

static void gather_by_name(struct flame *flame, struct series_use *uses)
{
	auto_interner struct interner names = { 0 };

	for (u32 i = 0; i < flame->profile->series.count; i++) {
		const struct series *series = &flame->profile->series.items[i];

		if (!series->total.count)
			continue;
		uses[i].event = interner__add(&names, series->name, strlen(series->name));
		if (uses[i].event == flame->events.count)
			add_event(flame, series);
	}
}

static int gather_as_diff_does(struct flame *flame, const struct flame_request *request, const struct dsos *dsos,
                               struct series_use *uses, struct error *err)
{
	const string_vec *inputs = &request->inputs;
	const u32 count = 1 + (u32)MAX(inputs->count, (size_t)1);
	auto_free const char **paths = xcalloc(count, sizeof(*paths));
	auto_struct(pairing) pairing = { .profile = flame->profile, .inputs = paths, .input_count = count };

	paths[0] = request->baseline;
	for (u32 i = 1; i < count; i++)
		paths[i] = inputs->count ? inputs->items[i - 1] : "the recording";

	const int result = pairing__match_events(&pairing, err);

	if (!result)
		pairing__match_names(&pairing, dsos);
	vec_for_each(comparison, &pairing.comparisons) {
		const u32 event = add_event(flame, &flame->profile->series.items[*vec_last(&comparison->series)]);

		vec_for_each(series, &comparison->series)
			uses[*series] = (struct series_use){ event, .is_baseline = series == comparison->series.items };
	}
	return result;
}

static bool records_waits(const struct profile *profile)
{
	vec_for_each(series, &profile->series) {
		if (series->is_off_cpu)
			return true;
	}
	return false;
}

/* Next to waits, even if there happened to be none, an event that was sampled by frequency stands for time as well. */
static void choose_units(struct flame *flame, const struct flame_request *request, struct series_use *uses)
{
	const struct profile *profile = flame->profile;
	const bool has_waits = request->off_cpu != TRISTATE_OFF && records_waits(profile);

	for (u32 i = 0; i < profile->series.count; i++) {
		const struct series *series = &profile->series.items[i];

		if (uses[i].event != NO_EVENT && !series__counts_time(series) && !(has_waits && series->frequency))
			flame->events.items[uses[i].event].is_time = false;
	}
	for (u32 i = 0; i < profile->series.count; i++) {
		const struct series *series = &profile->series.items[i];

		if (uses[i].event != NO_EVENT && flame->events.items[uses[i].event].is_time &&
		    !series__counts_time(series))
			uses[i].ns_per_sample = series__interval(series);
	}
	vec_for_each(event, &flame->events)
		event->can_merge &= flame->waits != NO_EVENT && event->is_time;
}

static void list_events(const struct flame *flame, struct outbuf *out)
{
	vec_for_each(event, &flame->events)
		outbuf__printf(out, "%s%s", event == flame->events.items ? "" : ", ", event->name);
}

/* "cycles" also finds "cycles:u". */
static int choose_named(struct flame *flame, const char *name, struct error *err)
{
	auto_outbuf struct outbuf known = { 0 };

	flame->event = find_event(flame, name);
	for (u32 i = 0; flame->event == NO_EVENT && i < flame->events.count; i++) {
		const char *rest = after_prefix(flame->events.items[i].name, name);

		if (rest && (*rest == ':' || *rest == '/'))
			flame->event = i;
	}
	if (flame->event != NO_EVENT)
		return 0;
	list_events(flame, &known);
	if (!strcmp(name, HEAP_LIVE_EVENT) && find_event(flame, HEAP_ALLOCATED_EVENT) != NO_EVENT)
		return error__set(err, "there is nothing to draw: every sampled block had been freed. See -e %s.",
		                  HEAP_ALLOCATED_EVENT);
	error__format(err, 0, "there are no samples of the event '%s'. Choose from: %s.", name, outbuf__string(&known));
	return error__finish(err, "%s", starts_with(name, "heap-") ? " Or record with --heap." : "");
}

static void choose_first(struct flame *flame, const struct flame_request *request)
{
	size_t candidates = 0;

	flame->event = NO_EVENT;
	for (u32 i = 0; i < flame->events.count; i++) {
		const struct flame_event *event = &flame->events.items[i];

		if (event->is_off_cpu)
			continue;
		candidates++;
		if (flame->event == NO_EVENT || (event->can_merge && !flame->events.items[flame->event].can_merge))
			flame->event = i;
	}
	if (candidates > 1 && !request->format->is_interactive) {
		auto_outbuf struct outbuf known = { 0 };

		list_events(flame, &known);
		pr_info("Drawing %s. -e chooses from: %s.", flame->events.items[flame->event].name,
		        outbuf__string(&known));
	}
}

static int choose_drawn(struct flame *flame, const struct flame_request *request, struct error *err)
{
	if (!request->event)
		choose_first(flame, request);
	else if (choose_named(flame, request->event, err))
		return -1;
	if (flame->event == flame->waits)
		flame->event = NO_EVENT;
	if (flame->event == NO_EVENT || flame->waits == NO_EVENT || flame->events.items[flame->event].can_merge)
		return 0;
	if (request->off_cpu == TRISTATE_ON)
		return error__set(err,
		                  "%s was not sampled by frequency, so it cannot be drawn as time next to the waits. "
		                  "Record cpu-clock, or use -F.",
		                  flame->events.items[flame->event].name);
	pr_warning("the waits are left out, because %s was not sampled by frequency and so is not a time. -e %s draws "
	           "them.",
	           flame->events.items[flame->event].name, flame->events.items[flame->waits].name);
	flame->waits = NO_EVENT;
	return 0;
}

/* A series without samples becomes no event. */
static int obey_off_cpu(struct flame *flame, const struct flame_request *request, struct error *err)
{
	vec_for_each(series, &flame->profile->series) {
		if (series->is_off_cpu && request->off_cpu == TRISTATE_OFF)
			series->total = (struct weight){ 0 };
	}
	if (request->off_cpu == TRISTATE_ON && !records_waits(flame->profile))
		return error__set(err, "the recording has no off-CPU time. Record with --off-cpu.");
	return 0;
}

int flame__choose_events(struct flame *flame, const struct flame_request *request, const struct dsos *dsos,
                         struct series_use *uses, struct error *err)
{
	for (u32 i = 0; i < flame->profile->series.count; i++)
		uses[i].event = NO_EVENT;
	if (obey_off_cpu(flame, request, err))
		return -1;
	if (!request->baseline)
		gather_by_name(flame, uses);
	else if (gather_as_diff_does(flame, request, dsos, uses, err))
		return -1;
	if (!flame->events.count)
		return error__set(err, "there are no samples to draw. %s.",
		                  request->filter.time || request->filter.cpus ? "Widen --time or --cpu"
		                                                               : "Record for longer");
	flame->waits = NO_EVENT;
	for (u32 i = 0; i < flame->events.count; i++)
		flame->waits = flame->events.items[i].is_off_cpu ? i : flame->waits;
	choose_units(flame, request, uses);
	return choose_drawn(flame, request, err);
}
