/* Chooses the events and works out their times. timehist-lines.c prints them, and summary.c sums them up. */
#include "util/cmd/sched/summary.h"
#include "util/cmd/sched/views.h"
#include "util/sys/id-set.h"

struct timehist {
	const struct timehist_options *options;
	struct scheduler scheduler;
	struct sample_filter filter;
	int_vec priorities;
	struct timehist_lines lines;
	struct summary summary;
	bool sums, has_header;
};

static inline bool allows(const int_vec *ids, int id)
{
	return likely(!ids->count) || id_set__contains(ids, id);
}

static inline bool selects_task(const struct timehist *timehist, const struct sched_task *task)
{
	return allows(&timehist->filter.pids, task->pid == -1 ? task->tid : task->pid) &&
	       allows(&timehist->filter.tids, task->tid);
}

static inline bool selects_priority(const struct timehist *timehist, const struct sched_event *event)
{
	return likely(!timehist->priorities.count) ||
	       id_set__contains(&timehist->priorities, (int)field__number(event->format->task.prio, event->sample));
}

static inline void see_turn(struct timehist *timehist, const struct sched_event *event, u64 start, u64 end,
                            bool is_selected)
{
	const struct timehist_options *options = timehist->options;
	const struct turn *turn = &event->task->turn;
	const bool is_idle = sched_task__is_idle(event->task);
	const struct turn_times times = {
		.end = end,
		.wait = time_since(turn->left_at, turn->started_at),
		.delay = time_since(turn->ready_at, turn->started_at),
		.run = time_since(start, end),
		.pre_migration = time_since(turn->ready_at, turn->migrated_at),
	};

	if (event->note)
		summary_note__add_turn(event->note, event, &times, is_selected);
	else if (timehist->sums)
		summary__add_turn(&timehist->summary, event, &times, is_selected);
	if (options->summary_only || !is_selected)
		return;
	if (!options->idle_only || is_idle)
		timehist_lines__put_switch(&timehist->lines, event, &times);
	else if (sched_task__is_idle(event->next))
		timehist_lines__put_switch(&timehist->lines, event, &(struct turn_times){ .end = end });
}

/* For an event that is seen ahead, it changes only the draft and the note. */
static void see_switch(void *context, const struct sched_event *event)
{
	struct timehist *timehist = context;

	if (!allows(&timehist->filter.cpus, (int)event->cpu))
		return;

	const bool is_selected = selects_task(timehist, event->task) && selects_priority(timehist, event);
	const u64 start = event->task->turn.started_at ?: event->time;

	if (likely(!timehist->filter.times.count))
		see_turn(timehist, event, start, event->time, is_selected);
	vec_for_each(range, &timehist->filter.times) {
		if (start <= range->last && event->time >= range->first)
			see_turn(timehist, event, MAX(start, range->first), MIN(event->time, range->last), is_selected);
	}
	if (timehist->sums && !event->note)
		summary__see_switch(&timehist->summary, event, is_selected);
}

static __attribute__((noinline)) void see_note(struct timehist *timehist, const struct sched_event *event)
{
	const struct timehist_options *options = timehist->options;
	const bool is_migration = event->kind == SCHED_EVENT_MIGRATION;

	if (!sample_filter__covers(&timehist->filter, event->sample) || !selects_priority(timehist, event))
		return;
	if (is_migration)
		summary__add_migration(&timehist->summary, event->task);
	if (!options->summary_only && (!is_migration || options->migrations) &&
	    (selects_task(timehist, event->task) || selects_task(timehist, event->current)))
		timehist_lines__put_note(&timehist->lines, event);
}

/* Not before the first event: in a recording without a count of CPUs, that gives the strip its width. */
static void put_header_once(struct timehist *timehist, struct outbuf *draft)
{
	if (!timehist->has_header && !timehist->options->summary_only)
		timehist_lines__put_header(&timehist->lines, draft);
	timehist->has_header = true;
}

static int start(void *context, const struct session *session, struct error *err)
{
	struct timehist *timehist = context;

	return sample_filter__init(&timehist->filter, &timehist->options->filter, session->header, err);
}

static void see(void *context, const struct sched_event *event)
{
	struct timehist *timehist = context;

	if (unlikely(!timehist->has_header))
		put_header_once(timehist, event->out);
	if (event->kind == SCHED_EVENT_SWITCH)
		see_switch(timehist, event);
	else if (event->kind == SCHED_EVENT_MIGRATION || event->kind == SCHED_EVENT_WAKEUP)
		see_note(timehist, event);
}

static const void *take_note(void *context, const struct sched_task *task, const void *note)
{
	struct timehist *timehist = context;

	if (note)
		summary__add_note(&timehist->summary, task, note);
	return timehist_lines__label(&timehist->lines, task);
}

static void format_draft(const void *context, struct cursor draft, struct outbuf *text)
{
	timehist_lines__format(((const struct timehist *)context)->options, draft, text);
}

static int report(struct timehist *timehist, struct session *session, struct outbuf *out, struct error *err)
{
	const struct timehist_options *options = timehist->options;
	const struct observer_ahead ahead = { see_switch, take_note, timehist_lines__put_drafts,
		                              timehist->sums ? sizeof(struct summary_note) : 0 };

	/* Only the model knows what a CPU last went idle from, a task's process, and the number of CPUs so far. It also
	 * has to see each wake-up that is shown. */
	const bool needs_model = (timehist->sums && options->idle_only) || options->filter.pids ||
	                         options->cpu_visual || options->wakeups;
	const struct sched_observer observer = {
		.context = timehist,
		.see = see,
		.start = start,
		.format_draft = format_draft,
		.ahead = needs_model ? NULL : &ahead,
		.ignored_kinds = BIT(SCHED_EVENT_RUNTIME) | (options->wakeups ? 0 : BIT(SCHED_EVENT_WAKEUP)) |
		                 (options->migrations || timehist->sums ? 0 : BIT(SCHED_EVENT_MIGRATION)),
	};
	const bool *has = timehist->scheduler.decoder.has;
	auto_outbuf struct outbuf draft = { 0 };

	if (summary__check_keys(options->style.sort, err) ||
	    (options->priorities && id_set__parse(&timehist->priorities, options->priorities, "priorities", err)) ||
	    scheduler__run(&timehist->scheduler, session, &observer, err))
		return -1;
	put_header_once(timehist, &draft);
	format_draft(timehist, cursor__over(draft.data, draft.size, false), out);
	if (options->wakeups && !has[SCHED_EVENT_WAKEUP])
		pr_warning("%s has no wake-ups to show. Record sched:sched_waking too.", session->name);
	if ((options->migrations || options->pre_migrations) && !has[SCHED_EVENT_MIGRATION])
		pr_warning("%s has no migrations to show. Record sched:sched_migrate_task too.", session->name);
	if (timehist->sums)
		summary__format(&timehist->summary, out);
	return outbuf__flush(out, STDOUT_FILENO, err);
}

int timehist__report(struct session *session, const struct timehist_options *options, struct error *err)
{
	struct timehist timehist = {
		.options = options,
		.lines = { .options = options, .scheduler = &timehist.scheduler },
		.summary = { .options = options,
		             .scheduler = &timehist.scheduler,
		             .shown_cpus = &timehist.filter.cpus },
		.sums = options->summary_only || options->with_summary,
	};
	auto_outbuf struct outbuf out = { 0 };
	const int result = report(&timehist, session, &out, err);

	summary__free(&timehist.summary);
	timehist_lines__free(&timehist.lines);
	vec_free(&timehist.priorities);
	sample_filter__free(&timehist.filter);
	scheduler__free(&timehist.scheduler);
	return result;
}
