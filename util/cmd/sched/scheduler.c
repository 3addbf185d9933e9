#include "util/cmd/sched/scheduler.h"

#include <stdio.h>

#include "util/cmd/sched/partial.h"

/* In common_flags: a hard or a soft interrupt. */
#define INTERRUPT_FLAGS 0x18

static struct sched_task *new_task(struct scheduler *scheduler, s32 tid)
{
	struct sched_task *task = arena__alloc(&scheduler->arena, sizeof(*task));
	char placeholder[16];

	snprintf(placeholder, sizeof(placeholder), ":%d", tid);
	*task = (struct sched_task){
		.index = (u32)scheduler->tasks.count,
		.tid = tid,
		.pid = tid ? -1 : 0,
		.parent = -1,
		.comm = interner__string(&scheduler->comms, tid ? placeholder : "swapper"),
	};
	vec_push(&scheduler->tasks, task);
	return task;
}

static __attribute__((noinline)) struct sched_task *task_by_id(struct scheduler *scheduler, s32 tid)
{
	union hashmap_value *slot = hashmap__slot(&scheduler->by_tid, (u32)tid, 0);

	if (!slot->pointer)
		slot->pointer = new_task(scheduler, tid);
	return scheduler->recent[(u32)tid % RECENT_TASKS] = slot->pointer;
}

/* Each CPU has an idle task of its own, and all have the id 0. */
static inline struct sched_task *task_on(struct scheduler *scheduler, struct sched_cpu *cpu, s32 tid)
{
	struct sched_task *known = tid ? scheduler->recent[(u32)tid % RECENT_TASKS] : cpu->idle;

	if (likely(known && known->tid == tid && !known->has_reused_id))
		return known;
	if (!tid)
		return cpu->idle = new_task(scheduler, 0);
	return cpu->current && cpu->current->tid == tid && !cpu->current->exited ? cpu->current
	                                                                         : task_by_id(scheduler, tid);
}

/* Payloads name the tasks that COMM records miss. Those records may have a longer form, as they do for kworkers. */
static __attribute__((noinline)) void take_name(struct scheduler *scheduler, struct sched_task *task,
                                                const struct tracepoint_field *field, const struct sample *sample)
{
	size_t length;
	const char *name = field__text(field, sample, &length);

	if (!sched_task__is_idle(task) && strncmp(task->comm, name, length) != 0)
		task->comm = interner__bytes(&scheduler->comms, interner__add(&scheduler->comms, name, length));
}

static inline void check_name(struct scheduler *scheduler, struct sched_task *task, u64 hash,
                              const struct task_fields *fields, const struct sample *sample)
{
	if (likely(hash && hash == task->payload_name))
		return;
	task->payload_name = hash;
	take_name(scheduler, task, fields->comm, sample);
}

static void lose_task(const struct scheduler *scheduler, struct sched_task *task, u64 time)
{
	if (scheduler->observer.lose && scheduler->decoder.has[SCHED_EVENT_SWITCH] && !sched_task__is_idle(task))
		scheduler->observer.lose(scheduler->observer.context, task, time);
	sched_task__end_turn(task, '?', 0);
}

static inline void start_turn(const struct scheduler *scheduler, u32 number, struct sched_task *task, u64 time)
{
	struct sched_cpu *cpu = &scheduler->cpus.items[number];

	if (unlikely(task->running))
		lose_task(scheduler, task, task->seen_at);
	sched_task__start_turn(task, number, time);
	cpu->switched_at = time;
	cpu->current = task;
}

/* A task is on a CPU without a switch to it: the recording has just begun, lost events, or follows only some tasks. */
static __attribute__((noinline)) void infer_switch(const struct scheduler *scheduler, struct sched_cpu *cpu,
                                                   const struct sched_event *event)
{
	struct sched_task *task = event->current, *displaced = cpu->current;
	const bool is_charged = event->kind == SCHED_EVENT_RUNTIME && event->task == task;
	const u64 ran = is_charged ? event->runtime : 0;
	u64 earliest = MAX(cpu->switched_at, MAX(task->seen_at, task->turn.ready_at));

	if (displaced && displaced->running && displaced->cpu == event->cpu) {
		earliest = MAX(earliest, displaced->seen_at);
		lose_task(scheduler, displaced, displaced->seen_at);
	}
	cpu->inferred_switches++;
	start_turn(scheduler, event->cpu, task,
	           displaced || task->seen_at ? MAX(earliest, event->time - MIN(ran, event->time)) : 0);
}

static inline __attribute__((always_inline)) void see_switch(struct scheduler *scheduler, struct sched_cpu *cpu,
                                                             const struct sched_digest *digest,
                                                             struct sched_event *event)
{
	check_name(scheduler, event->task, digest->name, &event->format->task, event->sample);
	event->next = task_on(scheduler, cpu, digest->next_tid);
	check_name(scheduler, event->next, digest->next_name, &event->format->next, event->sample);
	event->state = sched_digest__state(digest, &scheduler->letters, &scheduler->decoder, event->sample);
	scheduler->switches++;

	/* Events are turned on and off one by one, so only a gap between two switches is a fault. */
	scheduler->missed_switches += cpu->has_switched ? cpu->inferred_switches : 0;
	cpu->inferred_switches = 0;
	cpu->has_switched = true;
	start_turn(scheduler, event->cpu, event->next, event->time);
	scheduler__sum_switch(scheduler, event->cpu, event->task, event->next);
	if (scheduler->observer.see)
		scheduler->observer.see(scheduler->observer.context, event);
	sched_task__end_turn(event->task, event->state, event->time);
	event->task->exited |= is_exit_state(event->state);
}

static inline __attribute__((always_inline)) void
apply_to_task(struct scheduler *scheduler, const struct sched_digest *digest, struct sched_event *event)
{
	const enum sched_event_kind kind = digest->kind;
	struct sched_task *task = event->task;

	/* Run time is charged often, and a switch soon names the task. */
	if (kind != SCHED_EVENT_RUNTIME || !task->turn.started_at)
		check_name(scheduler, task, digest->name, &event->format->task, event->sample);
	if (kind == SCHED_EVENT_RUNTIME)
		scheduler__sum_runtime(scheduler, digest, task);
	if (kind == SCHED_EVENT_FORK && task->parent == -1)
		task->parent = event->current->tid;
	event->makes_ready = sched_task__see_move(task, kind, event->time);
	event->in_interrupt = sched_task__is_idle(event->current) || (digest->value & INTERRUPT_FLAGS);
}

/* The event has its format, its sample and where that came from. */
static inline __attribute__((always_inline)) void follow(struct scheduler *scheduler, const struct sched_digest *digest,
                                                         struct sched_event *event)
{
	const enum sched_event_kind kind = digest->kind;
	struct sched_cpu *cpu = vec_item_for(&scheduler->cpus, digest->cpu);
	struct sched_task *current =
		likely(cpu->current && cpu->current->tid == digest->own_tid && !cpu->current->exited)
			? cpu->current
			: task_on(scheduler, cpu, digest->own_tid);

	event->kind = kind;
	event->time = digest->time;
	event->cpu = digest->cpu;
	event->runtime = digest->value;
	event->current = current;
	if (likely(kind != SCHED_EVENT_OTHER))
		event->task = digest->tid == digest->own_tid ? current : task_on(scheduler, cpu, digest->tid);
	if (unlikely(current->pid != digest->pid) && digest->has_own_pid)
		current->pid = digest->pid;
	if (unlikely(cpu->current != current || !current->running || current->cpu != event->cpu))
		infer_switch(scheduler, cpu, event);
	current->seen_at = event->time;
	if (unlikely(event->time <= scheduler->first_time - 1))
		scheduler->first_time = event->time;
	scheduler->last_time = MAX(scheduler->last_time, event->time);

	if (kind == SCHED_EVENT_SWITCH) {
		see_switch(scheduler, cpu, digest, event);
		return;
	}
	if (likely(kind != SCHED_EVENT_OTHER))
		apply_to_task(scheduler, digest, event);
	if (!(scheduler->observer.ignored_kinds >> kind & 1))
		scheduler->observer.see(scheduler->observer.context, event);
}

static int load_formats(struct scheduler *scheduler, const struct session *session, struct error *err)
{
	const struct sched_observer *observer = &scheduler->observer;

	vec_grow_zeroed(&scheduler->cpus, MIN(header__cpu_count(session->header), SCHED_MAX_CPUS));
	if (sched_decoder__load(&scheduler->decoder, session, err))
		return -1;
	if (!scheduler->decoder.has[SCHED_EVENT_SWITCH] && !observer->wants_other_events)
		return error__set(err, "%s has no sched:sched_switch events. Make it with 'perf sched record'.",
		                  session->name);
	if (scheduler->started || !observer->start)
		return 0;
	scheduler->started = true;
	return observer->start(observer->context, session, err);
}

static void prepare(void *context, struct worker *worker)
{
	struct error err;

	if (load_formats(context, worker->session, &err))
		session__stop(worker->session, &err);
}

static void see_sample(void *context, struct worker *worker, const struct event *source, const struct sample *sample)
{
	struct scheduler *scheduler = context;
	struct sched_digest digest;

	if (unlikely(source->evsel->index >= scheduler->decoder.formats.count)) {
		prepare(scheduler, worker);
		if (session__is_stopped(worker->session))
			return;
	}
	if (!scheduler__follows(scheduler, source->evsel))
		return;
	if (unlikely(!sample__suits_sched(sample))) {
		worker->malformed++;
		return;
	}

	struct sched_event event = {
		.format = &scheduler->decoder.formats.items[source->evsel->index],
		.sample = sample,
		.view = source->task,
		.worker = worker,
		.out = worker->out,
	};

	sched_decoder__digest(&scheduler->decoder, source->evsel, sample, &digest);
	follow(scheduler, &digest, &event);
}

/* Returns the model's own task. */
static struct sched_task *take_over(struct scheduler *scheduler, const struct partial_task *change)
{
	const struct sched_task *known = &change->task;
	struct sched_cpu *cpu = &scheduler->cpus.items[known->cpu];
	struct sched_task *task = known->tid ? task_by_id(scheduler, known->tid) : cpu->idle;

	task_sums__add(&task->sums, known->sums);
	task->seen_at = known->seen_at;
	if (!change->knows_turn)
		return task;
	task->turn = known->turn;
	task->running = known->running;
	task->cpu = known->cpu;
	if (task->running) {
		cpu->current = task;
		cpu->switched_at = task->turn.started_at;
	}
	return task;
}

static void see_digests(struct scheduler *scheduler, struct worker *worker, const struct sched_digest *digests,
                        size_t count)
{
	struct sample *sample = &scheduler->digested;
	struct sched_event event = { .sample = sample, .worker = worker, .out = worker->out };

	for (const struct sched_digest *digest = digests; digest < digests + count; digest++) {
		prefetch(digest + 32);
		sample->time = digest->time;
		sample->cpu = digest->cpu;
		sample->raw = digest->payload;
		sample->raw_size = digest->payload_size;
		event.format = &scheduler->decoder.formats.items[digest->format];
		follow(scheduler, digest, &event);
	}
}

static void join(void *context, struct worker *worker)
{
	struct sched_partial *partial = context;
	struct scheduler *scheduler = partial->scheduler;
	const struct observer_ahead *ahead = scheduler->observer.ahead;
	size_t drafted = 0, digested = 0;

	vec_for_each(step, &partial->steps) {
		if (ahead && step->drafted > drafted)
			ahead->put_drafts(cursor__over(partial->drafts.data + drafted, step->drafted - drafted, false),
			                  partial->labels.items, worker->out);
		drafted = step->drafted;
		if (step->kind == STEP_DIGESTS) {
			see_digests(scheduler, worker, partial->digests.items + digested, step->digests);
			digested += step->digests;
		} else if (step->kind == STEP_TASK) {
			const struct sched_task *task = take_over(scheduler, &partial->changes.items[step->change]);

			partial->labels.items[step->change] =
				ahead ? ahead->take_note(scheduler->observer.context, task,
			                                 sched_partial__note(partial, step->change))
				      : NULL;
		} else {
			worker__consume(worker, step->event, 1);
		}
	}
	scheduler->switches += partial->switches;
	scheduler->last_time = MAX(scheduler->last_time, partial->last_time);
}

static void see_record(void *context, UNUSED struct worker *worker, const struct event *source,
                       UNUSED const struct sample *sample)
{
	struct scheduler *scheduler = context;
	const u32 type = source->record->type;
	const struct task_view *view = source->task;

	if (!event__changes_task(source))
		return;

	const bool reuses_id = type == PERF_RECORD_FORK && hashmap__get(&scheduler->by_tid, (u32)view->tid, 0).pointer;

	if (reuses_id)
		hashmap__remove(&scheduler->by_tid, (u32)view->tid, 0);

	struct sched_task *task = task_by_id(scheduler, view->tid);

	task->has_reused_id |= reuses_id;
	task->pid = view->pid;
	task->payload_name = 0;
	task->exited = type == PERF_RECORD_EXIT;
	if (type == PERF_RECORD_FORK)
		task->parent = (s32)((const struct task_record *)source->record)->ptid;
	if (type != PERF_RECORD_EXIT)
		task->comm = interner__string(&scheduler->comms, view->comm);
}

static void format_draft(const void *context, struct cursor draft, struct outbuf *text)
{
	const struct sched_observer *observer = &((const struct scheduler *)context)->observer;

	observer->format_draft(observer->context, draft, text);
}

int scheduler__run(struct scheduler *scheduler, struct session *session, const struct sched_observer *observer,
                   struct error *err)
{
	static const struct reducer reducer = {
		prepare, sched_partial__begin, sched_partial__reduce, sched_partial__add_event, sched_partial__end,
		join,    sched_partial__free
	};
	const struct consumer consumer = { scheduler,
		                           see_sample,
		                           see_record,
		                           .ordered = true,
		                           .reducer = &reducer,
		                           .format_draft = observer->format_draft ? format_draft : NULL,
		                           .ignores_rounds = true };

	scheduler->observer = *observer;
	scheduler->observer.ignored_kinds |= observer->see ? 0 : SCHED_ALL_KINDS;
	if (session__run(session, &consumer, err))
		return -1;
	if (!scheduler->decoder.formats.count && load_formats(scheduler, session, err))
		return -1;

	/* Where switches are missing, a task that was not seen to leave may well have left. */
	vec_for_each(task, &scheduler->tasks) {
		if ((*task)->running)
			lose_task(scheduler, *task,
			          scheduler->missed_switches || (*task)->exited ? (*task)->seen_at
			                                                        : scheduler->last_time);
	}
	if (scheduler->missed_switches)
		pr_warning("%s lacks at least %" PRIu64 " of %" PRIu64 " switches, so some times are estimates. "
		           "Record all tasks, and lose no events.",
		           session->name, scheduler->missed_switches, scheduler->missed_switches + scheduler->switches);
	return 0;
}

void scheduler__free(struct scheduler *scheduler)
{
	vec_free(&scheduler->tasks);
	vec_free(&scheduler->cpus);
	sched_decoder__free(&scheduler->decoder);
	state_letters__free(&scheduler->letters);
	hashmap__free(&scheduler->by_tid);
	interner__free(&scheduler->comms);
	arena__free(&scheduler->arena);
}
