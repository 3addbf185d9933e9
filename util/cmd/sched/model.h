/* The rules of the model that both scheduler.c and the workers' partial.c follow. */
#pragma once

#include "util/cmd/sched/scheduler.h"
#include "util/sys/id-set.h"

static inline bool scheduler__follows(const struct scheduler *scheduler, const struct evsel *evsel)
{
	const struct sched_format *format = &scheduler->decoder.formats.items[evsel->index];

	return format->kind != SCHED_EVENT_OTHER || (format->tracepoint && scheduler->observer.wants_other_events);
}

static inline bool event__changes_task(const struct event *event)
{
	const u32 type = event->record->type;

	return (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
	       event->task->tid > 0;
}

static inline void sched_task__start_turn(struct sched_task *task, u32 cpu, u64 time)
{
	task->turn.started_at = task->seen_at = time;
	task->running = true;
	task->cpu = cpu;
}

static inline void sched_task__end_turn(struct sched_task *task, char state, u64 time)
{
	task->turn = (struct turn){ .left_at = time, .ready_at = state == 'R' ? time : 0, .left_state = state };
	task->running = false;
}

/* For a wake-up or a migration. Returns whether that made it ready. */
static inline bool sched_task__see_move(struct sched_task *task, enum sched_event_kind kind, u64 time)
{
	const bool makes_ready = kind == SCHED_EVENT_WAKEUP && !task->running && !task->turn.ready_at;

	if (makes_ready)
		task->turn.ready_at = time;
	if (kind == SCHED_EVENT_MIGRATION && !task->running)
		task->turn.migrated_at = time;
	return makes_ready;
}

static inline bool scheduler__sums(const struct scheduler *scheduler, u32 cpu)
{
	return likely(!scheduler->observer.summed_cpus) || id_set__contains(scheduler->observer.summed_cpus, (int)cpu);
}

static inline void scheduler__sum_runtime(const struct scheduler *scheduler, const struct sched_digest *digest,
                                          struct sched_task *task)
{
	if (scheduler__sums(scheduler, digest->cpu))
		task->sums.runtime += digest->value;
}

/* Once the next task's turn has started, and before the other's ends. */
static inline void scheduler__sum_switch(const struct scheduler *scheduler, u32 cpu, struct sched_task *leaving,
                                         struct sched_task *next)
{
	const u64 time = next->turn.started_at, delay = time_since(next->turn.ready_at, time);

	if (!scheduler__sums(scheduler, cpu))
		return;
	if (unlikely(!scheduler->decoder.has[SCHED_EVENT_RUNTIME]))
		leaving->sums.runtime += time_since(leaving->turn.started_at, time);
	if (next->turn.ready_at)
		task_sums__add(&next->sums, (struct task_sums){ 0, 1, delay, delay, time });
}
