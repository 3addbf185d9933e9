/*
 * Puts the events of metrics in groups. A metric's events count at the same times if they fit the PMU together, and
 * metrics share a group if they fit together. The kernel is asked what fits: only the driver knows its constraints.
 */
#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/capture/open.h"
#include "util/cmd/stat/metric-choice.h"
#include "util/event-parse/events.h"
#include "util/event-parse/names.h"
#include "util/sys/id-set.h"

/* More than any PMU has, with Intel's fixed counters and fields. */
#define MAX_GROUP_SIZE 40

struct event_group {
	const struct pmu *core; /* NULL for a single event of another PMU */
	s64 leader;             /* if one has to be, or -1 */
	int_vec events;         /* a set, with the leader */
};

struct grouping {
	const struct metric_choice *choice;
	const struct metric_binder *binder;
	const struct metric_event *events;
	bool has_watchdog;
	VEC(struct event_group) groups;
	struct hashmap homes; /* by metric and event: its group, from 1 */
};

static void add_event(const struct grouping *grouping, struct event_group *group, int event)
{
	group->core = grouping->events[event].core;
	group->leader = MAX(group->leader, grouping->events[event].leader);
	id_set__add(&group->events, event);
	if (grouping->events[event].leader >= 0)
		id_set__add(&group->events, (int)grouping->events[event].leader);
}

/* The leader comes first, and the others keep their order. */
static int member_at(const struct event_group *group, size_t index)
{
	if (group->leader < 0)
		return group->events.items[index];
	if (!index)
		return (int)group->leader;
	return group->events.items[index - (group->events.items[index - 1] < group->leader)];
}

/* Arm's driver counts a disabled leader only if it is to start at an exec. */
static bool try_member(struct evsel *evsel, int_vec *fds)
{
	evsel->attr.exclude_kernel = evsel->attr.exclude_hv = 1;
	evsel->attr.disabled = evsel->attr.enable_on_exec = !fds->count;

	const int fd = open_event(evsel, 0, -1, fds->count ? fds->items[0] : -1, 0);

	if (fd >= 0)
		vec_push(fds, fd);
	return fd >= 0;
}

/* The kernel accepts a group that needs the NMI watchdog's counter too, and then never runs it. */
static bool fits(const struct grouping *grouping, const struct event_group *group)
{
	struct evsel cycles = { .name = "the watchdog's cycles" };
	auto_close_all int_vec fds = { 0 };

	if (group->events.count > MAX_GROUP_SIZE)
		return false;
	for (size_t i = 0; i < group->events.count; i++) {
		struct evsel member = *evlist__at(&grouping->events[member_at(group, i)].evsels, 0);

		if (!try_member(&member, &fds))
			return false;
	}
	if (grouping->binder->set->cores.count > 1)
		builtin_event__bind(&cycles.attr, group->core);
	return !grouping->has_watchdog || try_member(&cycles, &fds);
}

static size_t count_lacking(const struct event_group *group, const struct event_group *part)
{
	size_t lacking = 0;

	vec_for_each(event, &part->events)
		lacking += !id_set__contains(&group->events, *event);
	return lacking;
}

/* The group that lacks the fewest of these events, and of those the smallest; or NULL. */
static struct event_group *find_nearest(const struct grouping *grouping, const struct event_group *part)
{
	struct event_group *nearest = NULL;
	size_t least = SIZE_MAX;

	if (part->core && grouping->choice->no_merge)
		return NULL;
	vec_for_each(group, &grouping->groups) {
		const size_t distance = count_lacking(group, part) * 2 * MAX_GROUP_SIZE + group->events.count;

		if (group->core == part->core && distance < least &&
		    (group->leader == part->leader || group->leader < 0 || part->leader < 0)) {
			nearest = group;
			least = distance;
		}
	}
	return nearest;
}

static bool grow(const struct grouping *grouping, struct event_group *group, const struct event_group *part)
{
	struct event_group both = { .leader = -1 };

	if (!part->core || (grouping->choice->no_group && (group->leader < 0 || part->leader < 0)))
		return false;
	vec_for_each(event, &group->events)
		add_event(grouping, &both, *event);
	vec_for_each(event, &part->events)
		add_event(grouping, &both, *event);

	const bool grows = fits(grouping, &both);

	vec_free(grows ? &group->events : &both.events);
	if (grows)
		*group = both;
	return grows;
}

/* Finds the events a group, unless they are to be tried first and do not fit. */
static bool place(struct grouping *grouping, size_t metric, const struct event_group *part, bool is_to_be_tried)
{
	struct event_group *home = find_nearest(grouping, part);

	if (!home || (count_lacking(home, part) && !grow(grouping, home, part))) {
		if (is_to_be_tried && part->events.count > 1 && !fits(grouping, part))
			return false;
		vec_push(&grouping->groups, (struct event_group){ .leader = -1 });
		home = vec_last(&grouping->groups);
		vec_for_each(event, &part->events)
			add_event(grouping, home, *event);
	}
	vec_for_each(event, &part->events)
		hashmap__slot(&grouping->homes, metric, (u64)*event)->number = (u64)(home - grouping->groups.items) + 1;
	return true;
}

enum closeness {
	SAME_CORE,
	SAME_LEADER,
	ALONE
};

/* Places an event with those of the metric that are so close to it. */
static bool place_with(struct grouping *grouping, size_t metric, const int_vec *events, int event,
                       enum closeness closeness)
{
	const struct metric_event *own = &grouping->events[event];
	struct event_group part = { .leader = -1 };

	add_event(grouping, &part, event);
	vec_for_each(each, events) {
		const struct metric_event *other = &grouping->events[*each];

		if (closeness != ALONE && other->core == own->core &&
		    (closeness == SAME_CORE || other->leader == own->leader))
			add_event(grouping, &part, *each);
	}

	const bool is_placed = place(grouping, metric, &part, closeness == SAME_CORE);

	vec_free(&part.events);
	return is_placed;
}

static void list_events(const struct planned_metric *metric, int_vec *events)
{
	vec_for_each(step, &metric->steps) {
		if (formula_step__reads_events(step))
			id_set__add(events, (int)step->a);
	}
}

static void place_metric(struct grouping *grouping, size_t number, const struct planned_metric *metric)
{
	auto_vec int_vec events = { 0 };
	const struct pmu *too_small = NULL;

	list_events(metric, &events);
	vec_for_each(event, &events) {
		const struct metric_event *own = &grouping->events[*event];

		if (hashmap__get(&grouping->homes, number, (u64)*event).number)
			continue;
		if (own->core && own->core != too_small && !grouping->choice->no_group &&
		    place_with(grouping, number, &events, *event, SAME_CORE))
			continue;
		too_small = own->core ?: too_small;
		place_with(grouping, number, &events, *event, own->leader < 0 ? ALONE : SAME_LEADER);
	}
}

/* Fills `indexes`, by group and event, with those of the first evsels, from 1. */
static void add_groups(const struct grouping *grouping, struct evlist *evlist, struct hashmap *indexes)
{
	vec_for_each(group, &grouping->groups) {
		const size_t first = evlist->evsels.count;

		for (size_t i = 0; i < group->events.count; i++) {
			const int event = member_at(group, i);

			hashmap__slot(indexes, (u64)(group - grouping->groups.items) + 1, (u64)event)->number =
				evlist->evsels.count + 1;
			evlist_for_each(evsel, &grouping->events[event].evsels)
				evlist__add_copy(evlist, evsel, &evsel->cpus);
		}
		if (group->core)
			evlist__set_group(evlist, first, group->events.count, NULL);
	}
}

/* A metric stands in the row of its first event that has none yet. One without events gets the elapsed time's. */
static void choose_row(struct planned_metric *metric, struct evlist *evlist, struct hashmap *taken)
{
	struct error impossible;
	s64 row = -1;

	vec_for_each(step, &metric->steps) {
		if (formula_step__reads_events(step) &&
		    (row < 0 || (hashmap__get(taken, (u64)row, 0).number && !hashmap__get(taken, step->a, 0).number)))
			row = step->a;
	}
	if (row < 0 && (!evlist->evsels.count || (*vec_last(&evlist->evsels))->counting.tool != TOOL_DURATION_TIME))
		parse_events(evlist, tool_event_names[TOOL_DURATION_TIME], &impossible);
	metric->event = (u32)(row < 0 ? evlist->evsels.count - 1 : (size_t)row);
	hashmap__slot(taken, metric->event, 0)->number = 1;
}

void metric_choice__group(const struct metric_choice *choice, const struct metric_binder *binder,
                          struct planned_metric *metrics, size_t count, struct evlist *evlist)
{
	auto_free char *watchdog = read_linef("/proc/sys/kernel/nmi_watchdog");
	struct grouping grouping = { choice, binder, binder->events.all.items,
		                     .has_watchdog = watchdog && *watchdog == '1' };
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));
	auto_hashmap struct hashmap indexes = { 0 }, taken = { 0 };

	/* The largest come first, so that smaller ones find their events in a group. */
	for (size_t i = 0; i < count; i++) {
		auto_vec int_vec events = { 0 };

		list_events(&metrics[i], &events);
		order[i] = (struct keyed){ ~(u64)events.count, i };
	}
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		place_metric(&grouping, order[i].value, &metrics[order[i].value]);
	add_groups(&grouping, evlist, &indexes);
	for (size_t i = 0; i < count; i++) {
		vec_for_each(step, &metrics[i].steps) {
			if (formula_step__reads_events(step))
				step->a = (u32)hashmap__get(&indexes, hashmap__get(&grouping.homes, i, step->a).number,
				                            step->a)
				                  .number -
				          1;
		}
		choose_row(&metrics[i], evlist, &taken);
	}
	vec_for_each(group, &grouping.groups)
		vec_free(&group->events);
	vec_free(&grouping.groups);
	hashmap__free(&grouping.homes);
}
