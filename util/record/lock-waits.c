#include "util/record/lock-waits.h"

#include <errno.h>
#include <linux/futex.h>

#include "util/record/futex-kinds.h"

/* Beyond those that the kernel gives to its events. */
#define FIRST_OWN_ID BIT(62)

#define COMMAND_BITS 0x7f
#define MOST_REMEMBERED_WORDS 65536

#define FIXED_FIELDS                                                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |              \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum lock_event {
	LOCK_WAIT,
	LOCK_RELEASE,
	IDLE_WAIT,
	LOCK_EVENT_COUNT,
};

static const char *const event_names[LOCK_EVENT_COUNT] = { LOCK_WAIT_EVENT, LOCK_RELEASE_EVENT, IDLE_WAIT_EVENT };

/* A sample of those, up to its chain. The payload and the stack's other fields follow that. */
struct lock_sample {
	struct record header;
	u64 id, ip;
	s32 pid, tid;
	u64 time, address;
	u32 cpu, reserved;
	u64 period, chain_length;
} PACKED;

/* Takes the place of the tracepoint's payload. */
struct futex_call {
	struct futex_key key;
	u64 lock;
	enum {
		CALL_OTHER,
		CALL_WAITS,
		CALL_WAKES,
		CALL_HANDS_OVER, /* it does not say whether it woke anybody */
	} step : 8;
	enum futex_kind kind : 8;
	bool is_guess, marks_its_mutex;
};

struct calling_thread {
	struct futex_call call;
	struct outbuf sample; /* empty between calls */
	struct stack_verdict verdict;
	u64 since;
	u64 caused, overdue; /* of a release; see struct contended_word */

	/* The locks for which its next sleep would go on with a wait; see follow_attempt(). */
	u64 marked_mutex, polled_lock;
	bool goes_on;
};

/* Each moment of a wait is laid on the next release, if that wakes somebody or the waiter has given up meanwhile. */
struct contended_word {
	u64 lock;
	enum futex_kind kind;
	u64 waiters, counted_until, released_at;
	u64 waited;  /* by those who still wait, since the last release */
	u64 overdue; /* by those who gave up */
};

struct lock_waits {
	const struct evsel *calls, *returns, *events[LOCK_EVENT_COUNT];
	const struct tracepoint_field *word, *operation, *value, *result;
	struct record_totals *totals;
	VEC(struct hashmap) memos; /* by worker */
	struct hashmap threads, words;
	struct hashmap no_mutexes; /* words that were slept on with values that no mutex has */
};

static const struct evsel *find_event(const struct evlist *evlist, const char *name)
{
	evlist_for_each(evsel, evlist) {
		if (!strcmp(evsel->name, name))
			return evsel;
	}
	return NULL;
}

const struct evsel *evlist__futex_calls(const struct evlist *evlist)
{
	return find_event(evlist, FUTEX_RETURN_EVENT) ? find_event(evlist, FUTEX_CALL_EVENT) : NULL;
}

int lock_waits__add_events(struct evlist *evlist, const struct sampling *sampling, struct error *err)
{
	const struct evsel *calls = evlist__futex_calls(evlist);

	if (!calls)
		return 0;
	if (calls->attr.write_backward || sampling->gets_disabled || !calls->attr.use_clockid)
		return error__set(err,
		                  "waits for locks are timed while recording, so leave out --overwrite and --control.");
	if ((calls->attr.sample_type & ~(u64)STACK_FIELDS) != FIXED_FIELDS || !evsel__has_stacks(calls) ||
	    calls->attr.exclude_callchain_user > sampling->keep_dumps)
		return error__set(err,
		                  "waits for locks need times and user stacks, and take no other fields. Leave out the "
		                  "options that change those.");
	for (enum lock_event i = 0; i < LOCK_EVENT_COUNT; i++) {
		struct evsel *evsel = evlist__add(evlist);

		evsel->name = xstrdup(event_names[i]);
		evsel->attr = calls->attr;
		evsel->attr.type = PERF_TYPE_SOFTWARE;
		evsel->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		evsel->attr.sample_type |= PERF_SAMPLE_ADDR;
		evsel__compute_layout(evsel);
		evlist__add_id(evlist, evsel, FIRST_OWN_ID + i);
	}
	return 0;
}

struct lock_waits *lock_waits__new(const struct session *session, struct record_totals *totals)
{
	const struct evlist *evlist = &session->header->evlist;

	if (!evlist__futex_calls(evlist))
		return NULL;

	struct lock_waits *self = xcalloc(1, sizeof(*self));

	self->calls = evlist__futex_calls(evlist);
	self->returns = find_event(evlist, FUTEX_RETURN_EVENT);
	for (enum lock_event i = 0; i < LOCK_EVENT_COUNT; i++)
		self->events[i] = find_event(evlist, event_names[i]);
	self->word = tracepoint__field(session__tracepoint(session, self->calls), "uaddr");
	self->operation = tracepoint__field(session__tracepoint(session, self->calls), "op");
	self->value = tracepoint__field(session__tracepoint(session, self->calls), "val");
	self->result = tracepoint__field(session__tracepoint(session, self->returns), "ret");
	self->totals = totals;
	vec_grow_zeroed(&self->memos, (size_t)session->threads);
	return self;
}

static void forget_calls(struct lock_waits *self)
{
	hashmap_for_each(entry, &self->threads) {
		outbuf__free(&((struct calling_thread *)entry->value.pointer)->sample);
		free(entry->value.pointer);
	}
	hashmap_for_each(entry, &self->words)
		free(entry->value.pointer);
	hashmap__free(&self->threads);
	hashmap__free(&self->words);
}

void lock_waits__delete(struct lock_waits *self)
{
	if (!self)
		return;
	forget_calls(self);
	vec_for_each(memos, &self->memos)
		hashmap__free(memos);
	vec_free(&self->memos);
	hashmap__free(&self->no_mutexes);
	free(self);
}

bool lock_waits__owns(const struct lock_waits *self, const struct evsel *evsel)
{
	return evsel == self->calls || evsel == self->returns;
}

static struct futex_call describe_call(struct lock_waits *self, struct worker *worker, const struct event *event,
                                       const struct sample *sample)
{
	struct futex_wait wait = { .word = field__number(self->word, sample),
		                   .command = field__number(self->operation, sample) & COMMAND_BITS,
		                   .value = (u32)field__number(self->value, sample) };
	const struct futex_key key = futex_key__of(event->task, wait.word);

	switch (wait.command) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		futex_wait__classify(&wait, &self->memos.items[worker->index], worker->resolver, event, sample);
		return (struct futex_call){ key,
			                    wait.lock,
			                    .step = CALL_WAITS,
			                    .kind = wait.kind,
			                    .is_guess = wait.is_guess,
			                    .marks_its_mutex = wait.marks_its_mutex };
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
		return (struct futex_call){ key, .step = CALL_WAKES };
	default:
		return (struct futex_call){ key,
			                    .step = wait.command == FUTEX_UNLOCK_PI ? CALL_HANDS_OVER : CALL_OTHER };
	}
}

/* `sample` is that of the last record in `out`. */
static void insert_caller(struct outbuf *out, size_t start, const struct sample *sample, u32 index, u64 caller)
{
	const size_t chain = (size_t)((const char *)sample->chain - out->data), at = chain + index * sizeof(u64);
	const u64 length = sample->chain_length + 1;

	outbuf__put_u64(out, 0);
	memmove(out->data + at + sizeof(u64), out->data + at, out->size - at - sizeof(u64));
	memcpy(out->data + at, &caller, sizeof(caller));
	memcpy(out->data + chain - sizeof(length), &length, sizeof(length));
	record__end(out, start);
}

void lock_waits__prepare(struct lock_waits *self, struct worker *worker, const struct event *event, size_t start)
{
	u8 *record = (u8 *)worker->out->data + start;
	struct sample sample;

	if (event->evsel != self->calls || !sample__parse(&sample, event->evsel, (const struct record *)record) ||
	    sample.raw_size < sizeof(struct futex_call))
		return;

	const struct futex_call call = describe_call(self, worker, event, &sample);
	u32 index = 0;
	const u64 caller = call.step == CALL_OTHER ? 0
	                                           : find_vanished_caller(&self->memos.items[worker->index],
	                                                                  worker->resolver, event, &sample, &index);

	memcpy(record + (sample.raw - record), &call, sizeof(call));
	if (caller && worker->out->size - start + sizeof(caller) <= RECORD_MAX_SIZE)
		insert_caller(worker->out, start, &sample, index, caller);
}

/* Its id, time, address, period and payload are filled in when it is written. */
static void hold_sample(struct outbuf *held, const struct record *record, const struct sample *sample)
{
	const struct lock_sample head = { .header = *record,
		                          .ip = sample->ip,
		                          .pid = sample->pid,
		                          .tid = sample->tid,
		                          .cpu = (u32)sample->cpu,
		                          .chain_length = sample->chain_length };

	outbuf__put(held, &head, sizeof(head));
	outbuf__put(held, sample->chain, sample->chain_length * sizeof(u64));
	outbuf__put_u32(held, sizeof(struct lock_payload));
	outbuf__fill(held, 0, sizeof(struct lock_payload));
	outbuf__put(held, (const u8 *)record + sample->user_regs_offset, record->size - sample->user_regs_offset);
}

static void put_sample(struct lock_waits *self, const struct calling_thread *thread, enum lock_event event, u64 time,
                       u64 period, bool is_unfinished, struct outbuf *out)
{
	const size_t start = out->size;
	const struct lock_payload payload = { .kind = thread->call.kind,
		                              .is_unfinished = is_unfinished,
		                              .goes_on = thread->goes_on };

	if (!period)
		return;
	outbuf__put(out, thread->sample.data, thread->sample.size);
	record__end(out, start);

	struct lock_sample *sample = (struct lock_sample *)(out->data + start);

	sample->id = FIRST_OWN_ID + event;
	sample->time = time;
	sample->address = thread->call.lock;
	sample->period = period;
	memcpy((u8 *)(sample + 1) + sample->chain_length * sizeof(u64) + sizeof(u32), &payload, sizeof(payload));
	record_totals__add_sample(self->totals, time, thread->verdict, self->events[event]);
}

static void put_wait(struct lock_waits *self, const struct calling_thread *thread, u64 time, bool is_unfinished,
                     struct outbuf *out)
{
	put_sample(self, thread, futex_kind__is_lock(thread->call.kind) ? LOCK_WAIT : IDLE_WAIT, time,
	           time - MIN(time, thread->since), is_unfinished, out);
}

/* NULL when nobody has waited for it as for a lock. */
static struct contended_word *word_at(const struct lock_waits *self, struct futex_key key, u64 time)
{
	struct contended_word *word = hashmap__get(&self->words, key.space, key.offset).pointer;

	if (word && time > word->counted_until) {
		word->waited += word->waiters * (time - word->counted_until);
		word->counted_until = time;
	}
	return word;
}

static void drop_if_settled(struct lock_waits *self, struct futex_key key, struct contended_word *word)
{
	if (word->waiters || word->overdue)
		return;
	hashmap__remove(&self->words, key.space, key.offset);
	free(word);
}

/* In a program without symbols, the counter of a condition passes a mutex's value on its way up. */
static void check_guess(struct lock_waits *self, struct futex_call *call)
{
	if (call->is_guess && hashmap__get(&self->no_mutexes, call->key.space, call->key.offset).number)
		call->kind = FUTEX_KIND_OTHER;
	if (call->kind != FUTEX_KIND_OTHER)
		return;
	if (self->no_mutexes.count >= MOST_REMEMBERED_WORDS)
		hashmap__free(&self->no_mutexes);
	hashmap__slot(&self->no_mutexes, call->key.space, call->key.offset)->number = 1;
}

static void begin_wait(struct lock_waits *self, struct calling_thread *thread)
{
	struct futex_call *call = &thread->call;

	check_guess(self, call);
	if (!futex_kind__is_lock(call->kind))
		return;

	struct contended_word *word = word_at(self, call->key, thread->since);

	if (!word) {
		word = xmemdup(&(struct contended_word){ .counted_until = thread->since }, sizeof(*word));
		hashmap__slot(&self->words, call->key.space, call->key.offset)->pointer = word;
	}
	word->lock = call->lock;
	word->kind = call->kind;
	word->waiters++;
}

static void end_wait(struct lock_waits *self, const struct calling_thread *thread, u64 time, bool gave_up)
{
	struct contended_word *word =
		futex_kind__is_lock(thread->call.kind) ? word_at(self, thread->call.key, time) : NULL;

	if (!word)
		return;

	const u64 own = MIN(word->waited, time - MIN(time, MAX(thread->since, word->released_at)));

	word->waited -= own;
	word->overdue += gave_up ? own : 0;
	word->waiters--;
	drop_if_settled(self, thread->call.key, word);
}

static void begin_release(struct lock_waits *self, struct calling_thread *thread)
{
	struct contended_word *word = word_at(self, thread->call.key, thread->since);

	thread->caused = thread->overdue = 0;
	if (!word)
		return;
	thread->call.lock = word->lock;
	thread->call.kind = word->kind;
	thread->caused = word->waited;
	thread->overdue = word->overdue;
	word->waited = word->overdue = 0;
	word->released_at = thread->since;
	drop_if_settled(self, thread->call.key, word);
}

/*
 * A thread may sleep many times for one lock. Had it got a marked mutex in between, it would have made a call to
 * release it. Those who wait for a monitor or the GIL look at it now and then, and never give up.
 */
static void follow_attempt(struct calling_thread *thread, s32 result)
{
	const struct futex_call *call = &thread->call;
	const bool has_slept = thread->goes_on || result != -EAGAIN;

	thread->marked_mutex = call->marks_its_mutex && has_slept && result != -ETIMEDOUT ? call->lock : 0;
	if (call->step == CALL_WAITS && (call->kind == FUTEX_KIND_MONITOR || call->kind == FUTEX_KIND_GIL))
		thread->polled_lock = result == -ETIMEDOUT ? call->lock : 0;
}

/* EAGAIN says that the word had changed, so that the thread never slept. */
static void end_call(struct lock_waits *self, struct calling_thread *thread, u64 time, s32 result, struct outbuf *out)
{
	const bool woke = thread->call.step == CALL_HANDS_OVER ? !result : result > 0;

	if (!thread->sample.size)
		return;
	if (thread->call.step == CALL_WAITS)
		end_wait(self, thread, time, result && result != -EAGAIN);
	if (thread->call.step != CALL_WAITS)
		put_sample(self, thread, LOCK_RELEASE, time, thread->overdue + (woke ? thread->caused : 0), false, out);
	else if (result != -EAGAIN)
		put_wait(self, thread, time, false, out);
	follow_attempt(thread, result);
	thread->sample.size = 0;
}

void lock_waits__take(struct lock_waits *self, const struct evsel *evsel, const struct record *prepared,
                      struct stack_verdict verdict, struct outbuf *out)
{
	struct sample sample;

	if (!sample__parse(&sample, evsel, prepared))
		return;

	union hashmap_value *slot = hashmap__slot(&self->threads, (u32)sample.tid, 0);
	struct calling_thread *thread = slot->pointer = slot->pointer ?: xcalloc(1, sizeof(*thread));
	const bool returns = evsel == self->returns;

	/* A call whose return went missing counts for nothing. */
	end_call(self, thread, sample.time, returns ? (s32)field__number(self->result, &sample) : -EAGAIN, out);
	if (returns || sample.raw_size < sizeof(thread->call))
		return;
	memcpy(&thread->call, sample.raw, sizeof(thread->call));
	if (thread->call.step == CALL_OTHER)
		return;
	thread->goes_on = thread->call.step == CALL_WAITS &&
	                  (thread->call.lock == thread->marked_mutex || thread->call.lock == thread->polled_lock);
	thread->verdict = verdict;
	thread->since = sample.time;
	hold_sample(&thread->sample, prepared, &sample);
	(thread->call.step == CALL_WAITS ? begin_wait : begin_release)(self, thread);
}

void lock_waits__follow(struct lock_waits *self, const struct record *record, struct outbuf *out)
{
	const struct task_record *task = (const void *)record;
	struct calling_thread *thread =
		record->type == PERF_RECORD_EXIT ? hashmap__get(&self->threads, task->tid, 0).pointer : NULL;

	/* A wait whose end was lost would otherwise last until the end of a later one. */
	if (record->type == PERF_RECORD_LOST)
		forget_calls(self);
	if (!thread)
		return;
	end_call(self, thread, task->time, -EINTR, out);
	hashmap__remove(&self->threads, task->tid, 0);
	outbuf__free(&thread->sample);
	free(thread);
}

void lock_waits__end_file(struct lock_waits *self, u64 wall_time_ns, struct outbuf *out)
{
	const u64 now = clock_ns(CLOCK_REALTIME),
		  time = clock_ns(self->calls->attr.clockid) - (now - MIN(now, wall_time_ns));

	hashmap_for_each(entry, &self->threads) {
		struct calling_thread *thread = entry->value.pointer;

		if (!thread->sample.size || thread->call.step != CALL_WAITS)
			continue;
		put_wait(self, thread, time, true, out);
		thread->since = MAX(thread->since, time);
	}
}
