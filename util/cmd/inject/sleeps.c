#include "util/cmd/inject/sleeps.h"

#include "util/base/text.h"

#define SWITCH_EVENT "sched:sched_switch"
#define STAT_EVENTS "sched:sched_stat_"
#define EXIT_EVENT "sched:sched_process_exit"

#define NEEDED_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

struct last_switch {
	const struct evsel *evsel;
	struct outbuf record;
};

int sleeps__check(const struct evlist *evlist, struct error *err)
{
	bool has_switches = false, has_stats = false;

	evlist_for_each(evsel, evlist) {
		if (starts_with(evsel->name, SWITCH_EVENT) &&
		    (evsel->attr.sample_type & NEEDED_FIELDS) != NEEDED_FIELDS)
			return error__set(err,
			                  "-s needs the time and period of " SWITCH_EVENT ". Record with -T and -P.");
		has_switches |= starts_with(evsel->name, SWITCH_EVENT);
		has_stats |= starts_with(evsel->name, STAT_EVENTS);
	}
	return has_switches && has_stats ? 0
	                                 : error__set(err, "-s has nothing to merge. Record with -g -e " SWITCH_EVENT
	                                                   "," STAT_EVENTS "sleep," EXIT_EVENT ".");
}

static void last_switch__delete(struct last_switch *last)
{
	if (last)
		outbuf__free(&last->record);
	free(last);
}

static void put_switch(struct last_switch *last, const struct sample *stat, struct outbuf *out)
{
	memcpy(last->record.data + last->evsel->time_offset, &stat->time, sizeof(u64));
	memcpy(last->record.data + last->evsel->sample_min_size - sizeof(u64), &stat->period, sizeof(u64));
	outbuf__put(out, last->record.data, last->record.size);
}

bool sleeps__take(struct sleeps *sleeps, const struct session *session, const struct event *event,
                  const struct sample *sample, struct outbuf *out)
{
	const char *name = event->evsel->name;

	if (starts_with(name, SWITCH_EVENT)) {
		union hashmap_value *slot = hashmap__slot(&sleeps->switches, (u32)sample->tid, 0);
		struct last_switch *last = slot->pointer = slot->pointer ?: xcalloc(1, sizeof(*last));

		last->evsel = event->evsel;
		last->record.size = 0;
		outbuf__put(&last->record, event->record, event->record->size);
	} else if (starts_with(name, EXIT_EVENT)) {
		last_switch__delete(hashmap__get(&sleeps->switches, (u32)sample->tid, 0).pointer);
		hashmap__remove(&sleeps->switches, (u32)sample->tid, 0);
	} else if (starts_with(name, STAT_EVENTS)) {
		const struct tracepoint_field *pid =
			tracepoint__field(session__tracepoint(session, event->evsel), "pid");
		struct last_switch *last = hashmap__get(&sleeps->switches, (u32)field__number(pid, sample), 0).pointer;

		if (pid && last)
			put_switch(last, sample, out);
		sleeps->merged += pid && last;
	} else {
		return false;
	}
	return true;
}

void sleeps__free(struct sleeps *sleeps)
{
	hashmap_for_each(entry, &sleeps->switches)
		last_switch__delete(entry->value.pointer);
	hashmap__free(&sleeps->switches);
}
