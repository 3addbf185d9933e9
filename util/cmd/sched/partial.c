#include "util/cmd/sched/partial.h"

#define UNKNOWN_PID INT64_MIN
#define BATCHES_OF_REST 15

static __attribute__((noinline)) struct partial_task *find_task(struct sched_partial *partial, u32 cpu, s32 tid)
{
	union hashmap_value *slot = hashmap__slot(&partial->by_tid, (u32)tid, tid ? 0 : cpu);

	if (!slot->pointer) {
		struct partial_task *task = slot->pointer = arena__alloc(&partial->arena, sizeof(*task));

		*task = (struct partial_task){ .task = { .tid = tid, .cpu = cpu }, .pid = UNKNOWN_PID };
		vec_push(&partial->tasks, task);
	}
	return *(tid ? &partial->recent[(u32)tid % RECENT_TASKS] : &partial->cpus.items[cpu].idle) = slot->pointer;
}

static inline struct partial_task *task_on(struct sched_partial *partial, u32 cpu, s32 tid)
{
	struct partial_task *known = tid ? partial->recent[(u32)tid % RECENT_TASKS] : partial->cpus.items[cpu].idle;

	return likely(known && known->task.tid == tid) ? known : find_task(partial, cpu, tid);
}

static inline struct sched_step *add_step(struct sched_partial *partial, enum sched_step_kind kind)
{
	struct sched_step *step = vec_extend(&partial->steps);

	step->kind = kind;
	step->drafted = partial->drafts.size;
	return step;
}

static inline struct sched_digest *add_digest(struct sched_partial *partial)
{
	struct sched_step *last = partial->steps.count ? vec_last(&partial->steps) : NULL;
	struct sched_digest *digest = vec_extend(&partial->digests);

	if (last && last->kind == STEP_DIGESTS && last->drafted == partial->drafts.size)
		last->digests++;
	else
		add_step(partial, STEP_DIGESTS)->digests = 1;
	prefetch_for_writing(digest + 48);
	return digest;
}

static inline void change(struct sched_partial *partial, struct partial_task *task)
{
	if (likely(task->has_changed))
		return;
	task->has_changed = true;
	task->task.index = (u32)partial->changes.count;
	(void)vec_extend(&partial->changes);
	outbuf__fill(&partial->notes, 0, (s64)partial->note_size);
}

/* That of a running task also tells the model of its CPU. */
static void hand_over(struct sched_partial *partial, struct partial_task *task)
{
	if (!task || !task->has_changed)
		return;
	partial->changes.items[task->task.index] = *task;
	add_step(partial, STEP_TASK)->change = task->task.index;
	task->has_changed = false;
	task->task.sums = (struct task_sums){ 0 };
}

/* For one that the model is about to change in a way that is not known here. */
static void forget(struct sched_partial *partial, struct partial_task *task)
{
	if (!task)
		return;
	hand_over(partial, task);
	if (task->task.running)
		partial->cpus.items[task->task.cpu].current = NULL;
	*task = (struct partial_task){ .task = { .tid = task->task.tid, .cpu = task->task.cpu }, .pid = UNKNOWN_PID };
}

static inline void start_turn(struct partial_cpu *cpu, const struct sched_digest *digest, struct partial_task *task)
{
	sched_task__start_turn(&task->task, digest->cpu, digest->time);
	cpu->current = task;
}

static inline char state_of(struct sched_partial *partial, const struct sched_digest *digest,
                            const struct sample *sample)
{
	return sched_digest__state(digest, &partial->letters, &partial->scheduler->decoder, sample);
}

/* `leaving` is NULL if it was not known to be on the CPU. Its id may then be one that a later task has taken. */
static void learn_switch(struct sched_partial *partial, const struct sched_digest *digest, char state,
                         struct partial_task *leaving, struct partial_task *next)
{
	if (leaving && !is_exit_state(state)) {
		leaving->task.payload_name = digest->name;
		leaving->knows_turn = true;
		sched_task__end_turn(&leaving->task, state, digest->time);
	} else {
		forget(partial, leaving);
	}
	if (next->task.running)
		forget(partial, next);
	next->task.payload_name = digest->next_name;
	start_turn(&partial->cpus.items[digest->cpu], digest, next);
}

/* Leaves the event to the model, and keeps only what is certain after it. */
static __attribute__((noinline)) void put_off(struct sched_partial *partial, const struct evsel *evsel,
                                              const struct sample *sample)
{
	struct sched_digest digest;

	sched_decoder__digest(&partial->scheduler->decoder, evsel, sample, &digest);

	const bool is_switch = digest.kind == SCHED_EVENT_SWITCH;
	struct partial_task *own = task_on(partial, digest.cpu, digest.own_tid);
	struct partial_task *task = task_on(partial, digest.cpu, digest.tid);
	struct partial_task *next = is_switch ? task_on(partial, digest.cpu, digest.next_tid) : NULL;
	const bool is_odd = is_switch && (task != own || next == own);
	const bool is_certain = partial->cpus.items[digest.cpu].current == own && !is_odd;

	hand_over(partial, own);
	hand_over(partial, task);
	hand_over(partial, next);
	if (is_certain) {
		own->task.seen_at = digest.time;
		own->pid = digest.has_own_pid ? digest.pid : own->pid;
	} else {
		forget(partial, partial->cpus.items[digest.cpu].current);
		forget(partial, own);
		forget(partial, task);
	}
	*add_digest(partial) = digest;
	if (is_odd) {
		forget(partial, next);
	} else if (is_switch) {
		learn_switch(partial, &digest, state_of(partial, &digest, sample), is_certain ? own : NULL, next);
	} else if (is_certain && digest.kind != SCHED_EVENT_RUNTIME) {
		task->task.payload_name = digest.name;
		sched_task__see_move(&task->task, digest.kind, digest.time);
	} else if (!task->task.running) {
		task->task.payload_name = 0;
	}
}

static inline bool keeps_name(const struct partial_task *task, u64 hash)
{
	return hash && hash == task->task.payload_name;
}

static __attribute__((noinline)) void show_switch(struct sched_partial *partial, const struct sched_format *format,
                                                  const struct sample *sample, struct sched_task *leaving,
                                                  struct sched_task *next, char state)
{
	const struct scheduler *scheduler = partial->scheduler;
	const struct sched_event event = {
		.kind = SCHED_EVENT_SWITCH,
		.time = sample->time,
		.cpu = (u32)sample->cpu,
		.current = leaving,
		.task = leaving,
		.next = next,
		.state = state,
		.format = format,
		.sample = sample,
		.out = &partial->drafts,
		.note = sched_partial__note(partial, leaving->index),
	};

	scheduler->observer.ahead->see_switch(scheduler->observer.context, &event);
}

static inline __attribute__((always_inline)) bool follow_switch(struct sched_partial *partial, struct partial_cpu *cpu,
                                                                const struct sched_format *format,
                                                                const struct sample *sample,
                                                                const struct sched_digest *digest)
{
	struct partial_task *leaving = cpu->current, *next = task_on(partial, digest->cpu, digest->next_tid);
	const char state = state_of(partial, digest, sample);

	if (unlikely(digest->tid != digest->own_tid || !leaving->knows_turn || !next->knows_turn ||
	             next->task.running || !keeps_name(leaving, digest->name) || !keeps_name(next, digest->next_name) ||
	             is_exit_state(state)))
		return false;
	change(partial, leaving);
	change(partial, next);
	leaving->task.seen_at = digest->time;
	partial->switches++;
	start_turn(cpu, digest, next);
	scheduler__sum_switch(partial->scheduler, digest->cpu, &leaving->task, &next->task);
	if (partial->scheduler->observer.ahead)
		show_switch(partial, format, sample, &leaving->task, &next->task, state);
	sched_task__end_turn(&leaving->task, state, digest->time);
	return true;
}

static inline __attribute__((always_inline)) bool follow_other(struct sched_partial *partial,
                                                               enum sched_event_kind kind, struct partial_task *own,
                                                               const struct sched_digest *digest)
{
	struct partial_task *task = digest->tid == digest->own_tid ? own : task_on(partial, digest->cpu, digest->tid);

	if (unlikely(!(partial->scheduler->observer.ignored_kinds >> kind & 1)))
		return false;
	if (kind == SCHED_EVENT_RUNTIME) {
		if (unlikely(!task->task.running))
			return false;
		scheduler__sum_runtime(partial->scheduler, digest, &task->task);
	} else {
		if (unlikely(kind == SCHED_EVENT_FORK || !(task->knows_turn || task->task.running) ||
		             !keeps_name(task, digest->name)))
			return false;
		sched_task__see_move(&task->task, kind, digest->time);
	}
	change(partial, task);
	change(partial, own);
	own->task.seen_at = digest->time;
	return true;
}

static inline __attribute__((always_inline)) bool follow_usual(struct sched_partial *partial,
                                                               enum sched_event_kind kind,
                                                               const struct sched_format *format,
                                                               const struct sample *sample)
{
	struct partial_cpu *cpu = vec_item_for(&partial->cpus, sample->cpu);
	struct partial_task *own = cpu->current;
	struct sched_digest digest;

	if (unlikely(!sched_format__digest_usual(format, kind, sample, &digest) || !own ||
	             own->task.tid != digest.own_tid || (own->pid != digest.pid && digest.has_own_pid)))
		return false;
	return kind == SCHED_EVENT_SWITCH ? follow_switch(partial, cpu, format, sample, &digest)
	                                  : follow_other(partial, kind, own, &digest);
}

static inline __attribute__((always_inline)) bool follow(void *context, const struct evsel *evsel,
                                                         const struct sample *sample)
{
	struct sched_partial *partial = context;
	const struct sched_format *format = &partial->scheduler->decoder.formats.items[evsel->index];
	const enum sched_event_kind kind = format->kind;

	if (unlikely(kind == SCHED_EVENT_OTHER))
		return true;
	if (unlikely(!sample__suits_sched(sample)))
		return false;
	partial->last_time = sample->time;
	if (unlikely(!(kind == SCHED_EVENT_RUNTIME  ? follow_usual(partial, SCHED_EVENT_RUNTIME, format, sample)
	               : kind == SCHED_EVENT_SWITCH ? follow_usual(partial, SCHED_EVENT_SWITCH, format, sample)
	                                            : follow_usual(partial, kind, format, sample))))
		put_off(partial, evsel, sample);
	return true;
}

static inline __attribute__((always_inline)) bool only_digest(void *context, const struct evsel *evsel,
                                                              const struct sample *sample)
{
	struct sched_partial *partial = context;

	if (!scheduler__follows(partial->scheduler, evsel))
		return true;
	if (unlikely(!sample__suits_sched(sample)))
		return false;
	sched_decoder__digest(&partial->scheduler->decoder, evsel, sample, add_digest(partial));
	return true;
}

size_t sched_partial__reduce(void *context, struct worker *worker, const struct queued_record *records, size_t count)
{
	struct sched_partial *partial = context;

	count = partial->follows ? reduce_each(follow, partial, worker, records, count)
	                         : reduce_each(only_digest, partial, worker, records, count);
	partial->samples += count;
	return count;
}

/* One by one, since each sample with a stack comes here, and the tables may be large. */
static void forget_all(struct sched_partial *partial)
{
	vec_for_each(task, &partial->tasks) {
		const struct sched_task *known = &(*task)->task;

		hand_over(partial, *task);
		hashmap__remove(&partial->by_tid, (u32)known->tid, known->tid ? 0 : known->cpu);
		partial->recent[(u32)known->tid % RECENT_TASKS] = NULL;
	}
	partial->tasks.count = partial->cpus.count = 0;
	arena__reset(&partial->arena);
}

void sched_partial__add_event(void *context, UNUSED struct worker *worker, const struct event *event)
{
	struct sched_partial *partial = context;

	if (event__changes_task(event))
		forget(partial, hashmap__get(&partial->by_tid, (u32)event->task->tid, 0).pointer);
	else if (event->record->type != PERF_RECORD_SAMPLE)
		return;
	else if (scheduler__follows(partial->scheduler, event->evsel))
		forget_all(partial);
	add_step(partial, STEP_EVENT)->event = event;
}

void *sched_partial__begin(void *scheduler, void *context)
{
	const struct sched_observer *observer = &((const struct scheduler *)scheduler)->observer;
	const struct observer_ahead *ahead = observer->ahead;
	struct sched_partial *partial = context ?: xcalloc(1, sizeof(*partial));

	partial->scheduler = scheduler;
	partial->note_size = ahead ? ahead->note_size : 0;
	partial->steps.count = partial->digests.count = partial->changes.count = partial->drafts.size =
		partial->notes.size = 0;
	partial->samples = partial->switches = partial->last_time = 0;
	partial->follows = (ahead || !observer->see) && !partial->rest;
	partial->rest -= partial->rest > 0;
	return partial;
}

/* A switch changes its tasks, so no draft comes after the last step. */
void sched_partial__end(void *context)
{
	struct sched_partial *partial = context;

	forget_all(partial);
	vec_reserve(&partial->labels, partial->changes.count);

	/* As in a recording of only some tasks. Handing one over costs about as much as four samples. */
	if (partial->follows && partial->digests.count + 4 * partial->changes.count > partial->samples)
		partial->rest = BATCHES_OF_REST;
}

void sched_partial__free(void *context)
{
	struct sched_partial *partial = context;

	vec_free(&partial->steps);
	vec_free(&partial->digests);
	vec_free(&partial->changes);
	vec_free(&partial->labels);
	outbuf__free(&partial->notes);
	outbuf__free(&partial->drafts);
	vec_free(&partial->cpus);
	vec_free(&partial->tasks);
	hashmap__free(&partial->by_tid);
	arena__free(&partial->arena);
	state_letters__free(&partial->letters);
	free(partial);
}
