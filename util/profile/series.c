#include "util/profile/series.h"

#include "util/base/text.h"
#include "util/event/call-time.h"
#include "util/profile/name-queues.h"

static u32 add_series(struct profile *profile, const struct evsel *evsel, const char *name, u32 input, bool is_weighted)
{
	const u32 index = (u32)profile->series.count;

	/* A group stays one only if its members are neighbours. */
	u32 leader = evsel->leader->index < profile->series_of_event.count
	                     ? profile->series_of_event.items[evsel->leader->index]
	                     : index;

	if (leader != index && leader + profile->series.items[leader].group_size != index)
		leader = index;
	vec_push(&profile->series, (struct series){ .name = xstrdup(name),
	                                            .input = input,
	                                            .leader = leader,
	                                            .group_name = evsel->group_name ? xstrdup(evsel->group_name) : NULL,
	                                            .is_tracepoint = evsel->attr.type == PERF_TYPE_TRACEPOINT,
	                                            .is_clock = evsel__is_clock(evsel),
	                                            .is_call_time = evsel__is_call_time(evsel),
	                                            .is_dummy = evsel__is_dummy(evsel),
	                                            .is_off_cpu = evsel__is_off_cpu(evsel),
	                                            .is_heap = evsel__is_heap(evsel),
	                                            .is_lock_time = evsel__is_lock_time(evsel),
	                                            .config = evsel->attr.config,
	                                            .frequency = evsel->attr.freq ? evsel->attr.sample_freq : 0,
	                                            .period = evsel->attr.freq ? 0 : evsel->attr.sample_period });
	if (is_weighted)
		vec_last(&profile->series)->frequency = vec_last(&profile->series)->period = 0;
	profile->series.items[leader].group_size++;
	return index;
}

/* "cycles:P" for "cpu_atom/cycles/P". NULL unless the name starts with the PMU of a kind of core. */
static char *name_on_any_core(const char *name)
{
	static const char *const cores[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');

	if (open == close || !starts_with_any(name, cores, ARRAY_SIZE(cores)))
		return NULL;
	return xasprintf("%.*s%s%s", (int)(close - open - 1), open + 1, close[1] && close[1] != ':' ? ":" : "",
	                 close + 1);
}

/* An event that was opened on several kinds of core. */
struct core_event {
	const char *name;
	u32 evsels;
	u32 series; /* plus one */
};

/* The n-th "cpu_core/X/" goes with the n-th "cpu_atom/X/". Fills `events`, and gives the place of each evsel's. */
static void find_core_events(const struct evlist *evlist, struct interner *names, struct core_event *events,
                             u32 *places)
{
	struct hashmap repeats = { 0 }, firsts = { 0 };

	evlist_for_each(evsel, evlist) {
		auto_free char *shared = name_on_any_core(evsel->name);
		const char *name = interner__string(names, shared ?: evsel->name);
		const u64 repeat =
			++hashmap__slot(&repeats, (uintptr_t)interner__string(names, evsel->name), 0)->number;
		union hashmap_value *first = hashmap__slot(&firsts, (uintptr_t)name, repeat << 1 | !shared);

		first->number = first->number ?: evsel->index + 1;
		places[evsel->index] = (u32)first->number - 1;
		events[first->number - 1].name = name;
		events[first->number - 1].evsels++;
	}
	hashmap__free(&repeats);
	hashmap__free(&firsts);
}

void profile__map_events(struct profile *profile, const struct session *session, u32 input)
{
	const struct evlist *evlist = &session->header->evlist;
	auto_free struct core_event *events = xcalloc(evlist->evsels.count + 1, sizeof(*events));
	auto_free u32 *places = xcalloc(evlist->evsels.count + 1, sizeof(*places));
	struct name_queues earlier = { 0 };
	struct interner names = { 0 };

	vec_for_each(series, &profile->series) {
		if (series->input == input)
			name_queues__add(&earlier, series->name, strlen(series->name),
			                 (u32)(series - profile->series.items));
	}
	find_core_events(evlist, &names, events, places);
	profile->series_of_event.count = 0;
	evlist_for_each(evsel, evlist) {
		struct core_event *event = &events[places[evsel->index]];
		const struct tracepoint_field *weight = session__weight_field(session, evsel);
		auto_free char *weighted = weight ? xasprintf("%s/weight=%s/", evsel->name, weight->name) : NULL;
		const char *name = weighted ?: event->evsels > 1 ? event->name : evsel->name;

		if (!event->series) {
			const s64 known = name_queues__take(&earlier, name, strlen(name));

			event->series = 1 + (known >= 0 ? (u32)known : add_series(profile, evsel, name, input, weight));
		}
		profile->series.items[event->series - 1].spans_pmus |= event->evsels > 1;
		for (int i = 0; profile->options.fields && i < profile->options.fields->count; i++) {
			if (field_keys__find(profile->options.fields, KEY_FIRST_FIELD + (enum key_id)i, session, evsel))
				profile->series.items[event->series - 1].field_keys |= BIT(i);
		}
		vec_push(&profile->series_of_event, event->series - 1);
		profile->has_stacks |= evsel__has_stacks(evsel);
	}
	name_queues__free(&earlier);
	interner__free(&names);
}
