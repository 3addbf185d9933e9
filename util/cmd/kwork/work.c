#include "util/cmd/kwork/work.h"

#include "util/base/text.h"
#include "util/sys/id-set.h"

static const char *const class_names[WORK_CLASS_COUNT] = { "irq", "softirq", "workqueue" };
static const char *const id_fields[WORK_CLASS_COUNT] = { "irq", "vec", "work" };

/* By class and step. Nothing tells when a device raised its interrupt. */
static const char *const tracepoints[WORK_CLASS_COUNT][WORK_STEP_COUNT] = {
	{ NULL, "irq:irq_handler_entry", "irq:irq_handler_exit" },
	{ "irq:softirq_raise", "irq:softirq_entry", "irq:softirq_exit" },
	{ "workqueue:workqueue_activate_work", "workqueue:workqueue_execute_start", "workqueue:workqueue_execute_end" },
};

struct work_format {
	bool is_known;
	enum work_class class;
	enum work_step step;
	const struct tracepoint *tracepoint; /* NULL for other events */
	const struct tracepoint_field *id, *name, *function, *thread;
};

/* What the functions that handle one sample share. */
struct work_moment {
	struct work_tracker *tracker;
	const struct work_format *format;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	u64 id;
};

int work_classes__parse(u32 *classes, const char *list, struct error *err)
{
	auto_strings string_vec names = { 0 };
	bool valid = true;

	split_list(&names, list, ", ");
	vec_for_each(name, &names) {
		const int class = find_word(*name, class_names, WORK_CLASS_COUNT);

		valid &= class >= 0;
		*classes |= class < 0 ? 0 : (u32)BIT(class);
	}
	return valid && names.count ? 0
	                            : error__set(err,
	                                         "-k expects irq, softirq or workqueue, not '%s'. For tasks, use "
	                                         "'perf sched'.",
	                                         list);
}

static bool is_chosen(u32 classes, enum work_class class)
{
	return !classes || (classes & BIT(class));
}

void work_classes__put_events(u32 classes, struct outbuf *out)
{
	for (enum work_class class = 0; class < WORK_CLASS_COUNT; class ++) {
		for (enum work_step step = 0; step < WORK_STEP_COUNT && is_chosen(classes, class); step++) {
			if (tracepoints[class][step])
				outbuf__printf(out, "%s%s", out->size ? "," : "", tracepoints[class][step]);
		}
	}
}

static struct work_format describe(const struct work_options *options, const struct session *session,
                                   const struct evsel *evsel)
{
	const struct tracepoint *tracepoint = session__tracepoint(session, evsel);

	for (enum work_class class = 0; class < WORK_CLASS_COUNT && tracepoint; class ++) {
		for (enum work_step step = 0; step < WORK_STEP_COUNT && is_chosen(options->classes, class); step++) {
			if (!strcmp(tracepoint__name(tracepoint), tracepoints[class][step] ?: ""))
				return (struct work_format){ true,
					                     class,
					                     step,
					                     tracepoint,
					                     .id = tracepoint__field(tracepoint, id_fields[class]),
					                     .name = tracepoint__field(tracepoint, "name"),
					                     .function = tracepoint__field(tracepoint, "function"),
					                     .thread = tracepoint__field(tracepoint, "common_pid") };
		}
	}
	return (struct work_format){ .is_known = true };
}

static void find_vector(void *context, const struct value_name *value)
{
	struct value_name *wanted = context;

	if (value->value == wanted->value)
		wanted->name = value->name;
}

/* Free it. */
static char *name_of(const struct work_moment *at)
{
	const struct work_format *format = at->format;
	struct value_name vector = { .value = at->id, .name = "" };
	size_t length;

	if (format->class == WORK_IRQ) {
		const char *text = field__text(format->name, at->sample, &length);

		return xstrndup(text, length);
	}
	if (format->class == WORK_SOFTIRQ) {
		tracepoint__visit_value_names(format->tracepoint, find_vector, &vector);
		return xstrdup(vector.name);
	}

	const struct chain_entry entry = { field__number(format->function, at->sample), PERF_RECORD_MISC_KERNEL, false,
		                           0 };
	const struct symbol *function = resolver__frame(at->worker->resolver, at->event->task, entry, 0)->symbol;

	return function ? xstrdup(symbol__name(function)) : xasprintf("0x%" PRIx64, at->id);
}

/* Devices may share an interrupt, and a work item's memory is used again for others. */
static const struct work *work_of(const struct work_moment *at)
{
	struct work_tracker *tracker = at->tracker;
	const enum work_class class = at->format->class;
	size_t length;
	const char *text = field__text(at->format->name, at->sample, &length);
	const u64 handler = length ? hash_bytes(text, length) : field__number(at->format->function, at->sample);
	union hashmap_value *slot =
		hashmap__slot(&tracker->works, hash_pair(at->id, handler), (u64)(u32)at->sample->cpu << 2 | class);

	if (likely(slot->pointer))
		return slot->pointer;

	auto_free char *name = name_of(at);
	auto_free char *label = class == WORK_QUEUED ? xasprintf("(w)%s", name)
	                                             : xasprintf("%s%s:%" PRIu64, class ? "(s)" : "", name, at->id);
	const char *wanted = tracker->options->name;
	const struct work work = {
		.class = class,
		.cpu = (u32)at->sample->cpu,
		.index = tracker->work_count++,
		.id = at->id,
		.label = arena__strdup(&tracker->arena, label),
		.is_wanted = (!wanted || !strcmp(wanted, name) || !strcmp(wanted, label)) &&
		             (!tracker->filter.cpus.count || id_set__contains(&tracker->filter.cpus, at->sample->cpu)),
	};

	return slot->pointer = arena__memdup(&tracker->arena, &work, sizeof(work));
}

/* A soft interrupt runs where it was raised, and queued work anywhere. */
static u64 raising_place(const struct work_moment *at)
{
	return at->format->class == WORK_QUEUED ? UINT64_MAX : (u64)(u32)at->sample->cpu << 2 | at->format->class;
}

/* A soft interrupt is pending from its first raise. Work is queued again only after it was cancelled. */
static void on_raise(const struct work_moment *at)
{
	union hashmap_value *since = hashmap__slot(&at->tracker->raised, at->id, raising_place(at));

	if (!since->number || at->format->class == WORK_QUEUED)
		since->number = at->sample->time;
}

/* Interrupts of different numbers may nest. A worker may sleep, and wake on another CPU. */
static struct work_run *run_of(const struct work_moment *at)
{
	const bool is_queued = at->format->class == WORK_QUEUED;
	union hashmap_value *slot =
		hashmap__slot(&at->tracker->running, is_queued ? field__number(at->format->thread, at->sample) : at->id,
	                      raising_place(at));

	return slot->pointer = slot->pointer ?: xcalloc(1, sizeof(struct work_run));
}

static void put_callers(const struct work_moment *at, struct outbuf *out)
{
	int shown = 0;

	stack_for_each(each, at->worker->resolver, at->event->task, at->event->evsel, at->sample, 0) {
		if (shown == at->tracker->options->max_stack)
			break;
		outbuf__put_name_between(out, shown++ ? " <- " : "",
		                         each.function ? symbol__name(each.function) : "[unknown]", "");
	}
}

static void drop_run(struct work_tracker *tracker, struct work_run *run)
{
	tracker->lone_entries += run->work && run->work->is_wanted;
	run->work = NULL;
}

static void on_entry(const struct work_moment *at, bool is_covered)
{
	struct work_tracker *tracker = at->tracker;
	struct work_run *run = run_of(at);

	drop_run(tracker, run);
	run->work = is_covered ? work_of(at) : NULL;
	run->raised_at = hashmap__get(&tracker->raised, at->id, raising_place(at)).number;
	run->entered_at = at->sample->time;
	run->callers.size = 0;
	if (run->raised_at)
		hashmap__remove(&tracker->raised, at->id, raising_place(at));
	if (run->work && run->work->is_wanted && tracker->options->max_stack)
		put_callers(at, &run->callers);
}

static void on_exit_of_work(const struct work_moment *at)
{
	struct work_tracker *tracker = at->tracker;
	struct work_run *run = run_of(at);

	if (!run->work || run->work->id != at->id) {
		drop_run(tracker, run);
		tracker->lone_exits += !tracker->options->name && sample_filter__covers(&tracker->filter, at->sample);
		return;
	}
	run->left_at = MAX(at->sample->time, run->entered_at);
	if (run->work->is_wanted)
		tracker->see(tracker->context, run, at->worker->out);
	run->work = NULL;
}

static bool is_in_time(const struct sample_filter *filter, u64 time)
{
	vec_for_each(range, &filter->times) {
		if (time >= range->first && time <= range->last)
			return true;
	}
	return !filter->times.count;
}

static int start(struct work_tracker *tracker, const struct session *session, struct error *err)
{
	const u64 needed = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	bool has[WORK_CLASS_COUNT][WORK_STEP_COUNT] = { 0 }, has_pair = false;

	tracker->started = true;
	evlist_for_each(evsel, &session->header->evlist) {
		const struct work_format format = describe(tracker->options, session, evsel);

		has[format.class][format.step] |= format.tracepoint && (evsel->attr.sample_type & needed) == needed;
		has_pair |= has[format.class][WORK_ENTERED] && has[format.class][WORK_LEFT];
	}
	if (!has_pair)
		return error__set(err, "%s has no entries and exits of %s. Make it with 'perf kwork record'.",
		                  session->name,
		                  tracker->options->classes ? "what -k names" : "interrupts or queued work");
	if (tracker->follows_tasks && tracker->options->needs_delays)
		return error__set(
			err,
			"%s follows only some tasks, so it cannot show delays. Make it with 'perf kwork record', "
			"without -p, -t or -u.",
			session->name);
	return sample_filter__init(&tracker->filter, &tracker->options->filter, session->header, err);
}

static void see_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct work_tracker *tracker = context;
	struct work_format *format = vec_item_for(&tracker->formats, event->evsel->index);

	if (unlikely(!tracker->started) && (tracker->failed = start(tracker, worker->session, &tracker->error)))
		session__stop(worker->session, NULL);
	if (unlikely(!format->is_known))
		*format = describe(tracker->options, worker->session, event->evsel);
	if (!format->tracepoint || tracker->failed || !sample->time)
		return;

	const struct work_moment at = { tracker, format, worker, event, sample, field__number(format->id, sample) };
	const bool is_covered = is_in_time(&tracker->filter, sample->time);

	tracker->events++;
	if (is_covered && format->step != WORK_RAISED) {
		tracker->first_time = tracker->first_time ?: sample->time;
		tracker->last_time = MAX(tracker->last_time, sample->time);
	}
	if (format->step == WORK_RAISED && tracker->follows_tasks)
		return;
	if (format->step == WORK_RAISED)
		on_raise(&at);
	else if (format->step == WORK_ENTERED)
		on_entry(&at, is_covered);
	else if (is_covered)
		on_exit_of_work(&at);
	else
		drop_run(tracker, run_of(&at));
}

static void drop_runs(struct work_tracker *tracker)
{
	hashmap_for_each(entry, &tracker->running)
		drop_run(tracker, entry->value.pointer);
	hashmap__free(&tracker->raised);
}

static bool is_index_of_tasks(const struct record *record)
{
	const size_t first = sizeof(*record) + sizeof(u64);

	return record->size >= first + sizeof(struct id_index_entry) &&
	       (s32)load_u64((const u8 *)record + first + offsetof(struct id_index_entry, tid)) > 0;
}

static void see_record(void *context, UNUSED struct worker *worker, const struct event *event,
                       UNUSED const struct sample *sample)
{
	struct work_tracker *tracker = context;

	/* What has lost its end would otherwise last until the end of a later run. */
	if (event->record->type == PERF_RECORD_LOST)
		drop_runs(tracker);
	else if (event->record->type == RECORD_ID_INDEX)
		tracker->follows_tasks |= is_index_of_tasks(event->record);
}

struct consumer work_tracker__consumer(struct work_tracker *tracker)
{
	return (struct consumer){ tracker, see_sample, see_record, .ordered = true, .ignores_rounds = true };
}

int work_tracker__finish(struct work_tracker *tracker, const struct session *session, struct error *err)
{
	drop_runs(tracker);
	if (!tracker->failed)
		return tracker->started ? 0 : start(tracker, session, err);
	*err = tracker->error;
	return -1;
}

void work_tracker__free(struct work_tracker *tracker)
{
	hashmap_for_each(entry, &tracker->running) {
		outbuf__free(&((struct work_run *)entry->value.pointer)->callers);
		free(entry->value.pointer);
	}
	hashmap__free(&tracker->running);
	hashmap__free(&tracker->raised);
	hashmap__free(&tracker->works);
	vec_free(&tracker->formats);
	sample_filter__free(&tracker->filter);
	arena__free(&tracker->arena);
}
