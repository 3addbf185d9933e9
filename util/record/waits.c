#include "util/record/waits.h"

#include "util/record/run-delays.h"

/* An open wait is written in slices, which grow with its age: a kill loses little, and idle threads cost little. */
#define SHORTEST_SLICE_NS (500 * NSEC_PER_MSEC)
#define SLICES_PER_AGE 16
#define SLICE_CHECK_NS (100 * NSEC_PER_MSEC)

struct held_wait {
	struct held_sample sample; /* empty while the thread runs */
	u64 start, end;            /* of what is not written yet */
};

struct waiting_thread {
	struct held_wait open;
	bool is_runnable, has_exited, knows_delay;
	bool is_new;                 /* it has not run yet, and may be a child that the events do not follow */
	u64 since;                   /* when the open wait began */
	u64 woken_by;                /* /proc showed it runnable at this time, although it left its CPU blocked */
	VEC(struct held_wait) ended; /* blocked ones, since the last note */
	u64 run_delay;               /* what the next note would say if those had all run as soon as they were woken */
};

static struct waiting_thread *thread_of(struct waits *waits, s32 tid)
{
	union hashmap_value *slot = hashmap__slot(&waits->by_thread, (u32)tid, 0);

	return slot->pointer = slot->pointer ?: xcalloc(1, sizeof(struct waiting_thread));
}

static void waiting_thread__delete(struct waiting_thread *thread)
{
	vec_for_each(wait, &thread->ended)
		outbuf__free(&wait->sample.record);
	vec_free(&thread->ended);
	outbuf__free(&thread->open.sample.record);
	free(thread);
}

void waits__free(struct waits *waits)
{
	hashmap_for_each(entry, &waits->by_thread)
		waiting_thread__delete(entry->value.pointer);
	hashmap__free(&waits->by_thread);
}

static struct held_sample *open_wait(struct waiting_thread *thread, u64 time, bool is_runnable)
{
	thread->since = thread->open.start = time;
	thread->is_runnable = is_runnable;
	thread->is_new = false;
	thread->woken_by = 0;
	thread->open.sample.record.size = 0;
	thread->open.sample.verdict = (struct stack_verdict){ 0 };
	return &thread->open.sample;
}

struct held_sample *waits__begin(struct waits *waits, s32 tid, u64 time)
{
	return open_wait(thread_of(waits, tid), time, false);
}

/* A new thread waits for its first turn, and has no stack yet. */
static void begin_life(struct waits *waits, const struct task_record *fork, struct sample trailer)
{
	const struct evsel *evsel = waits->evsel;
	struct waiting_thread *thread = thread_of(waits, (s32)fork->tid);
	struct held_sample *sample = open_wait(thread, trailer.time, true);
	struct outbuf *out = &sample->record;
	const u64 type = evsel->attr.sample_type;
	const u32 task[] = { fork->pid, fork->tid };
	const bool has_dumps = type & PERF_SAMPLE_STACK_USER;

	thread->is_new = thread->knows_delay = true;
	thread->has_exited = false;
	thread->run_delay = 0;
	sample->verdict.is_checked = has_dumps;
	record__begin(out, PERF_RECORD_SAMPLE, 0);
	outbuf__put_u64(out, evsel->ids.items[0]);
	outbuf__put_u64(out, 0);
	outbuf__put(out, task, sizeof(task));
	outbuf__put_u64(out, 0);
	if (type & PERF_SAMPLE_CPU)
		outbuf__put_u64(out, (u32)trailer.cpu);

	/* The period, and an empty chain, register set and dump. */
	outbuf__fill(out, 0, (s64)sizeof(u64) * (1 + !!(type & PERF_SAMPLE_CALLCHAIN) + 2 * has_dumps));
	record__end(out, 0);
}

static void store_u64(char *at, u64 value)
{
	memcpy(at, &value, sizeof(value));
}

static void put_with_marker(const struct evsel *evsel, const struct outbuf *record, struct outbuf *out)
{
	const u64 marker[] = { (u64)PERF_CONTEXT_KERNEL, RUNNABLE_MARKER_ADDRESS };
	const size_t start = out->size;
	size_t at = evsel->sample_min_size;

	outbuf__put(out, record->data, at);
	if (evsel->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		const u64 length = load_u64(record->data + at);

		/* In a record that a dump fills, the marker takes the place of the innermost frame. */
		const u64 replaced = record->size + sizeof(marker) > RECORD_MAX_SIZE
		                             ? MIN(length, ARRAY_SIZE(marker))
		                             : length && load_u64(record->data + at + sizeof(u64)) == marker[0];
		const size_t added = record->size + sizeof(marker) > RECORD_MAX_SIZE ? replaced : ARRAY_SIZE(marker);

		outbuf__put_u64(out, length - replaced + added);
		outbuf__put(out, marker, added * sizeof(u64));
		at += (1 + replaced) * sizeof(u64);
	}
	outbuf__put(out, record->data + at, record->size - at);
	record__end(out, start);
	((struct record *)(out->data + start))->misc = PERF_RECORD_MISC_KERNEL;
	store_u64(out->data + start + evsel->ip_offset, RUNNABLE_MARKER_ADDRESS);
}

/* Writes the wait up to `time`, from where it then goes on. */
static void put_slice(struct waits *waits, struct held_wait *wait, u64 time, bool is_runnable)
{
	const struct outbuf *record = &wait->sample.record;
	const size_t start = waits->out->size;

	if (!record->size || time <= wait->start)
		return;
	if (is_runnable)
		put_with_marker(waits->evsel, record, waits->out);
	else
		outbuf__put(waits->out, record->data, record->size);
	store_u64(waits->out->data + start + waits->evsel->time_offset, time);
	store_u64(waits->out->data + start + waits->evsel->sample_min_size - sizeof(u64), time - wait->start);
	record_totals__add_sample(waits->totals, time, wait->sample.verdict, waits->evsel);
	wait->start = time;
}

static void end_blocked_part(struct waiting_thread *thread, u64 time)
{
	struct held_wait ended = { .sample.verdict = thread->open.sample.verdict,
		                   .start = thread->open.start,
		                   .end = time };

	if (time <= ended.start)
		return;
	outbuf__put(&ended.sample.record, thread->open.sample.record.data, thread->open.sample.record.size);
	vec_push(&thread->ended, ended);
	thread->open.start = time;
}

/* Taking the sample was still running time. */
static void switch_out(struct waiting_thread *thread, u64 time, bool is_preempted)
{
	thread->since = thread->open.start = MAX(time, thread->open.start);
	thread->is_runnable = is_preempted;
}

static void switch_in(struct waits *waits, struct waiting_thread *thread, u64 time)
{
	if (waits->paused)
		thread->open.start = time;
	if (!thread->open.sample.record.size)
		return;
	if (thread->is_runnable) {
		put_slice(waits, &thread->open, time, true);
		thread->run_delay += MAX(time, thread->since) - thread->since;
	} else {
		end_blocked_part(thread, time);
	}
	thread->open.sample.record.size = 0;
}

/* Writes the ended waits, which were runnable for `delay` together. Each that is long enough gets the same share. */
static void settle(struct waits *waits, struct waiting_thread *thread, u64 delay)
{
	double weights = 0;

	vec_for_each(wait, &thread->ended)
		weights += (double)MIN(wait->end - wait->start, delay);
	vec_for_each(wait, &thread->ended) {
		const u64 most = MIN(wait->end - wait->start, delay);
		const u64 share = most ? MIN(most, (u64)((double)delay * (double)most / weights)) : 0;

		put_slice(waits, wait, wait->end - share, false);
		put_slice(waits, wait, wait->end, true);
		outbuf__free(&wait->sample.record);
	}
	thread->ended.count = 0;
}

static void take_delay(struct waits *waits, struct waiting_thread *thread, u64 run_delay)
{
	/* When a thread is moved between CPUs, the sum gains a part of its open wait. That belongs to a later note. */
	const bool is_early =
		thread->knows_delay && !thread->ended.count && thread->open.sample.record.size && !thread->is_runnable;

	settle(waits, thread, thread->knows_delay && run_delay > thread->run_delay ? run_delay - thread->run_delay : 0);
	if (!is_early)
		thread->run_delay = run_delay;
	thread->knows_delay = true;
}

/* What is written as blocked stays so. A thread that has been woken therefore waits for its note, or the next slice. */
static void slice_open_wait(struct waits *waits, s32 tid, struct waiting_thread *thread, u64 time, bool is_last)
{
	if (!thread->is_runnable && thread->woken_by && thread->woken_by < time) {
		end_blocked_part(thread, thread->woken_by);
		thread->since = thread->woken_by;
		thread->is_runnable = true;
	}
	if (!thread->is_runnable && !is_last && thread_is_runnable(tid))
		thread->woken_by = thread->woken_by ?: clock_ns(waits->evsel->attr.clockid);
	else
		put_slice(waits, &thread->open, time, thread->is_runnable);
}

static void end_round(struct waits *waits, u64 flags, u64 time)
{
	const bool was_paused = waits->paused, is_last = flags & (ROUND_PAUSED | ROUND_ENDS_FILE);

	waits->paused = flags & ROUND_PAUSED;
	if (!is_last && !was_paused && time < waits->next_slices_time)
		return;
	waits->next_slices_time = time + SLICE_CHECK_NS;
	hashmap_for_each(entry, &waits->by_thread) {
		struct waiting_thread *thread = entry->value.pointer;
		const struct held_wait *wait = &thread->open;

		if (wait->sample.record.size && time > wait->start && !thread->is_new) {
			const u64 slice = MAX((u64)SHORTEST_SLICE_NS, (time - thread->since) / SLICES_PER_AGE);

			if (was_paused)
				thread->open.start = time;
			else if (is_last || time - wait->start >= slice)
				slice_open_wait(waits, (s32)entry->key, thread, time, is_last);
		}
		if (is_last)
			settle(waits, thread, 0);
	}
}

void waits__follow(struct waits *waits, const struct record *record, const struct sample *trailer)
{
	const struct delay_note *note = (const void *)record;
	const struct task_record *task = (const void *)record;
	const bool is_note = record->type == RECORD_DELAY_NOTE, is_exit = record->type == PERF_RECORD_EXIT;

	if (record->type == PERF_RECORD_FORK && trailer->time && !waits->paused && !waits->evsel->cgroup)
		begin_life(waits, task, *trailer);
	if (is_note && !note->tid)
		end_round(waits, note->flags, trailer->time);
	if (!is_note && !is_exit && !record__is_switch(record))
		return;

	const s32 tid = is_note ? (s32)note->tid : is_exit ? (s32)task->tid : trailer->tid;
	struct waiting_thread *thread = is_note && (note->flags & ROUND_FIRST)
	                                        ? thread_of(waits, tid)
	                                        : hashmap__get(&waits->by_thread, (u32)tid, 0).pointer;

	if (!thread)
		return;
	if (is_note)
		take_delay(waits, thread, note->run_delay);
	else if (is_exit)
		thread->has_exited = true;
	else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		switch_out(thread, trailer->time, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	else
		switch_in(waits, thread, trailer->time);
	if (thread->has_exited && !thread->ended.count) {
		hashmap__remove(&waits->by_thread, (u32)tid, 0);
		waiting_thread__delete(thread);
	}
}

u64 waits__oldest_held(const struct waits *waits)
{
	u64 oldest = UINT64_MAX;

	hashmap_for_each(entry, &waits->by_thread) {
		const struct waiting_thread *thread = entry->value.pointer;

		if (thread->ended.count)
			oldest = MIN(oldest, thread->ended.items[0].start);
	}
	return oldest;
}
