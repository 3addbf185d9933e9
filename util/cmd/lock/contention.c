#include "util/cmd/lock/contention.h"

#include "util/base/text.h"

enum lock_verdict {
	FRAME_TAKES_LOCKS = 1,
	FRAME_WANTED = 2,
};

/* In the flags of lock_acquire. Such a lock counts as taken at once. */
#define LOCKDEP_TRY_OR_READ 3

#define UNKNOWN_LOCK_FLAGS 0x80000000U

static struct contention_decoder make_decoder(const struct tracepoint *tracepoint)
{
	static const char *const names[] = { "lock:contention_begin", "lock:contention_end", RELEASE_EVENT,
		                             "lock:lock_acquire",     "lock:lock_contended", "lock:lock_acquired" };
	const int index = find_word(tracepoint ? tracepoint__name(tracepoint) : "", names, ARRAY_SIZE(names));

	return (struct contention_decoder){
		.step = (enum lock_step)(LOCK_BEGIN + index),
		.address = tracepoint__field(tracepoint, "lock_addr") ?: tracepoint__field(tracepoint, "lockdep_addr"),
		.flags = tracepoint__field(tracepoint, "flags"),
		.name = tracepoint__field(tracepoint, "name"),
	};
}

static const struct evsel *find_step(const struct session *session, enum lock_step step)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if (make_decoder(session__tracepoint(session, evsel)).step == step)
			return evsel;
	}
	return NULL;
}

static bool has_lockdep(const struct session *session)
{
	return find_step(session, LOCK_ACQUIRE) && find_step(session, LOCK_CONTENDED) &&
	       find_step(session, LOCK_ACQUIRED);
}

/* Only lockdep counts acquisitions, and only the other events know a lock's type. */
static bool uses_lockdep(const struct contention *contention, const struct session *session)
{
	return has_lockdep(session) && (contention->options->counts_acquisitions || !find_step(session, LOCK_BEGIN));
}

static bool needs_stacks(const struct contention *contention)
{
	return contention->rows.grouping == LOCKS_BY_CALLER || contention->rows.grouping == LOCKS_BY_STACK ||
	       contention->options->stack_functions.count;
}

static u8 judge(const struct frame *frame, const void *options)
{
	return (frame->symbol && is_lock_function(frame->symbol->raw_name) ? FRAME_TAKES_LOCKS : 0) |
	       (lock_options__wants_function(options, frame->symbol) ? FRAME_WANTED : 0);
}

/* Fills contention->stack from the lock's caller outwards. Returns whether the stack passes the filter. */
static bool read_stack(struct contention *contention, struct worker *worker, const struct event *event,
                       const struct sample *sample)
{
	const struct lock_options *options = contention->options;
	bool wanted = !options->stack_functions.count;
	int index = -1;

	stack_for_each_frame(each, worker->resolver, event->task, event->evsel, sample, 0) {
		if (each.frame->cpumode != PERF_RECORD_MISC_KERNEL)
			break;

		const u8 verdict = frame__verdict(each.frame, judge, options);
		const size_t depth = contention->stack.count;

		index++;
		wanted |= verdict & FRAME_WANTED;

		/* The first frame holds the tracepoint, so it is the lock's own even without a name. */
		if (depth ? depth < (size_t)options->max_stack
		          : index >= MAX(options->stack_skip, 1) && !(verdict & FRAME_TAKES_LOCKS))
			vec_push(&contention->stack, (struct stack_entry){ each.address, each.frame });
	}
	return wanted;
}

/* A recording maps only the kernel's code, so what lies in no map is sought among the kernel's own data. */
static const struct frame *lock_frame(struct contention *contention, struct worker *worker, const struct event *event,
                                      u64 address)
{
	const struct chain_entry entry = { .ip = address, .cpumode = PERF_RECORD_MISC_KERNEL };
	const struct frame_address in_kernel = { worker->session->machine.kernel, address };
	union hashmap_value *known = hashmap__slot(&contention->lock_frames, address, 0);

	if (!known->pointer)
		known->pointer = maps__find(&event->task->kernel_maps, address)
		                         ? resolver__frame(worker->resolver, event->task, entry, 0)
		                         : resolver__new_frame(worker->resolver, in_kernel, entry);
	return known->pointer;
}

/* What the functions that handle one sample share. */
struct lock_moment {
	struct contention *contention;
	const struct contention_decoder *decoder;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	u64 address;
	u32 type;
};

/* Free it. */
static char *lock_name(const struct lock_moment *at)
{
	size_t length;
	const char *text = field__text(at->decoder->name, at->sample, &length);
	const struct symbol *symbol =
		length ? NULL : lock_frame(at->contention, at->worker, at->event, at->address)->symbol;

	return symbol ? xstrdup(symbol__name(symbol)) : xstrndup(text, length);
}

static void put_entry(const struct stack_entry *entry, struct outbuf *out)
{
	if (entry->frame->symbol) {
		outbuf__put_name(out, symbol__name(entry->frame->symbol));
		outbuf__printf(out, "+0x%x", entry->frame->symbol_offset);
	} else {
		outbuf__printf(out, "0x%" PRIx64, entry->ip);
	}
}

static void describe_callers(struct contention *contention, struct lock_row *row)
{
	auto_outbuf struct outbuf text = { 0 };

	if (contention->stack.count)
		put_entry(contention->stack.items, &text);
	row->name = text.size ? lock_rows__keep(&contention->rows, &text) : "Unknown";
	vec_for_each(entry, &contention->stack) {
		if (contention->options->is_csv)
			outbuf__printf(&text, "%s0x%" PRIx64 " ", text.size ? ": " : "", entry->ip);
		else
			outbuf__printf(&text, "\n\t\t\t0x%" PRIx64 "  ", entry->ip);
		put_entry(entry, &text);
	}
	row->stacks = lock_rows__keep(&contention->rows, &text);
}

static union hashmap_value *row_place(const struct lock_moment *at)
{
	struct contention *contention = at->contention;
	const struct stack_entry *stack = contention->stack.items;
	const size_t depth = contention->stack.count;
	auto_free char *name = contention->rows.grouping == LOCKS_BY_NAME ? lock_name(at) : NULL;

	switch (contention->rows.grouping) {
	case LOCKS_BY_THREAD:
		return hashmap__slot(&contention->row_places, (u32)at->sample->tid, 0);
	case LOCKS_BY_ADDRESS:
		return hashmap__slot(&contention->row_places, at->address, 0);
	case LOCKS_BY_CGROUP:
		return hashmap__slot(&contention->row_places, at->sample->cgroup, 0);
	case LOCKS_BY_STACK:
		return hashmap__slot(&contention->row_places, depth ? hash_bytes(stack, depth * sizeof(*stack)) : 0,
		                     at->type);
	case LOCKS_BY_CALLER:
		return hashmap__slot(&contention->row_places, depth ? stack->ip : 0, at->type);
	default:
		return hashmap__slot(&contention->row_places, name ? hash_bytes(name, strlen(name)) : 0, 0);
	}
}

/* With owners, a wait is in the row of the unknown ones until its end tells better. */
static u32 row_of(const struct lock_moment *at)
{
	struct lock_rows *rows = &at->contention->rows;
	union hashmap_value *place = row_place(at);

	if (place->number)
		return (u32)place->number - 1;

	struct lock_row row = {
		.type = lock_type__name(at->type), .address = at->address, .id = -1, .name = "Unknown"
	};

	if (rows->grouping == LOCKS_BY_THREAD) {
		row.id = at->event->task->tid;
		row.name = lock_rows__escape(rows, at->event->task->comm);
	} else if (rows->grouping == LOCKS_BY_ADDRESS || rows->grouping == LOCKS_BY_NAME) {
		auto_free char *name = lock_name(at);

		row.name = lock_rows__escape(rows, name);
	} else if (rows->grouping == LOCKS_BY_CGROUP) {
		row.name = lock_rows__escape(rows,
		                             session__cgroup(at->worker->session, at->event, at->sample) ?: "Unknown");
	} else if (rows->grouping != LOCKS_BY_OWNER) {
		describe_callers(at->contention, &row);
	}
	vec_push(&rows->all, row);
	place->number = rows->all.count;
	return (u32)place->number - 1;
}

static u32 row_of_owner(struct contention *contention, const struct lock_release *release)
{
	union hashmap_value *place = hashmap__slot(&contention->row_places, (u32)release->tid, 1);

	if (!place->number) {
		const char *name = lock_rows__escape(&contention->rows, release->comm);

		vec_push(&contention->rows.all, (struct lock_row){ .id = release->tid, .name = name });
		place->number = contention->rows.all.count;
	}
	return (u32)place->number - 1;
}

/* The idle threads of all CPUs have the id 0. */
static u64 waiter_of(const struct sample *sample)
{
	return sample->tid ? (u32)sample->tid : BIT(32) | (u32)sample->cpu;
}

static struct wait *open_wait(const struct lock_moment *at)
{
	const u64 place = hashmap__get(&at->contention->wait_places, waiter_of(at->sample), at->address).number;

	return place ? &at->contention->waits.items[place - 1] : NULL;
}

static bool is_wanted(const struct lock_moment *at)
{
	struct contention *contention = at->contention;
	const struct lock_options *options = contention->options;
	auto_free char *name = options->locks.count ? lock_name(at) : NULL;

	contention->stack.count = 0;
	return (lock_types__is_all(options->types) || (options->types.kernel & BIT(at->type))) &&
	       lock_options__wants_lock(options, at->address, name) &&
	       (!needs_stacks(contention) || read_stack(contention, at->worker, at->event, at->sample));
}

static void begin_wait(const struct lock_moment *at, u64 since)
{
	struct contention *contention = at->contention;

	if ((lock_type__begins_repeatedly(at->type) && open_wait(at)) || !is_wanted(at))
		return;

	const u32 row = row_of(at);
	union hashmap_value *wait = hashmap__slot(&contention->wait_places, waiter_of(at->sample), at->address);

	if (!wait->number && contention->spare_waits.count)
		wait->number = contention->spare_waits.items[--contention->spare_waits.count];
	if (!wait->number) {
		vec_push(&contention->waits, (struct wait){ 0 });
		wait->number = contention->waits.count;
	}
	contention->waits.items[wait->number - 1] = (struct wait){ .since = since, .row = row };
}

static void end_wait(const struct lock_moment *at)
{
	struct contention *contention = at->contention;
	const struct wait *wait = open_wait(at);

	if (!wait)
		return;

	const struct lock_release *release = hashmap__get(&contention->releases, at->address, 0).pointer;
	const u32 index = release && release->time >= wait->since ? row_of_owner(contention, release) : wait->row;
	struct lock_row *row = &contention->rows.all.items[index];

	row->acquired += !wait->is_counted;
	if (wait->since)
		accumulator__add(&row->waits, at->sample->time - MIN(wait->since, at->sample->time));
	hashmap__remove(&contention->wait_places, waiter_of(at->sample), at->address);
	vec_push(&contention->spare_waits, (u32)(wait - contention->waits.items) + 1);
}

static void note_release(const struct lock_moment *at)
{
	union hashmap_value *slot = hashmap__slot(&at->contention->releases, at->address, 0);

	slot->pointer = slot->pointer ?: arena__alloc(&at->contention->rows.texts, sizeof(struct lock_release));
	*(struct lock_release *)slot->pointer =
		(struct lock_release){ at->sample->time, at->event->task->tid, at->event->task->comm };
}

static void follow_lockdep(const struct lock_moment *at)
{
	if (at->decoder->step == LOCK_ACQUIRE)
		begin_wait(at, 0);

	struct wait *wait = open_wait(at);

	if (!wait)
		return;
	if (at->decoder->step == LOCK_ACQUIRED) {
		end_wait(at);
	} else if (at->decoder->step == LOCK_CONTENDED) {
		wait->since = at->sample->time;
	} else if (field__number(at->decoder->flags, at->sample) & LOCKDEP_TRY_OR_READ) {
		at->contention->rows.all.items[wait->row].acquired++;
		wait->is_counted = true;
	}
}

static void consume(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct contention *contention = context;
	struct contention_decoder *decoder = vec_item_for(&contention->decoders, event->evsel->index);

	if (unlikely(decoder->step == LOCK_UNDECIDED)) {
		*decoder = make_decoder(session__tracepoint(worker->session, event->evsel));
		if (uses_lockdep(contention, worker->session) != (decoder->step >= LOCK_ACQUIRE))
			decoder->step = LOCK_OTHER;
	}

	const u32 flags = decoder->step == LOCK_BEGIN ? (u32)field__number(decoder->flags, sample) : UNKNOWN_LOCK_FLAGS;
	const struct lock_moment at = { contention,
		                        decoder,
		                        worker,
		                        event,
		                        sample,
		                        field__number(decoder->address, sample),
		                        lock_type__of_flags(flags) };

	if (decoder->step == LOCK_BEGIN)
		begin_wait(&at, sample->time);
	else if (decoder->step == LOCK_END)
		end_wait(&at);
	else if (decoder->step == LOCK_RELEASED && contention->rows.grouping == LOCKS_BY_OWNER)
		note_release(&at);
	else if (decoder->step >= LOCK_ACQUIRE)
		follow_lockdep(&at);
}

static void see_record(void *context, UNUSED struct worker *worker, const struct event *event,
                       UNUSED const struct sample *sample)
{
	struct contention *contention = context;
	const bool by_owner = contention->rows.grouping == LOCKS_BY_OWNER;

	if (event->record->type == PERF_RECORD_COMM && (by_owner || contention->rows.grouping == LOCKS_BY_THREAD))
		lock_rows__rename(&contention->rows,
		                  hashmap__get(&contention->row_places, (u32)event->task->tid, by_owner).number,
		                  event->task->comm);
	if (event->record->type != PERF_RECORD_LOST)
		return;

	/* A wait whose end was lost would otherwise last until the end of a later one. */
	hashmap__free(&contention->wait_places);
	contention->waits.count = contention->spare_waits.count = 0;
}

struct consumer contention__consumer(struct contention *contention)
{
	return (struct consumer){ .context = contention, .sample = consume, .record = see_record, .ordered = true };
}

int contention__check_events(const struct contention *contention, const struct session *session, struct error *err)
{
	const struct evsel *begin = find_step(session, uses_lockdep(contention, session) ? LOCK_ACQUIRE : LOCK_BEGIN);

	if (!begin || (!has_lockdep(session) && !find_step(session, LOCK_END)))
		return error__set(err,
		                  "%s lacks lock:contention_begin and lock:contention_end. Use 'perf lock record'.",
		                  session->name);
	if (needs_stacks(contention) && !evsel__has_stacks(begin))
		return error__set(err, "%s has no call chains. Use 'perf lock record', or group by -t or -l.",
		                  session->name);
	if (contention->rows.grouping == LOCKS_BY_OWNER && !find_step(session, LOCK_RELEASED))
		return error__set(
			err, "%s does not say who released the locks. Use 'perf lock record -e " RELEASE_EVENT "'.",
			session->name);
	if (contention->rows.grouping == LOCKS_BY_CGROUP && !(begin->attr.sample_type & PERF_SAMPLE_CGROUP))
		return error__set(err, "%s has no cgroups. Use 'perf lock record --all-cgroups'.", session->name);
	return 0;
}

void contention__free(struct contention *contention)
{
	lock_rows__free(&contention->rows);
	vec_free(&contention->decoders);
	hashmap__free(&contention->row_places);
	hashmap__free(&contention->lock_frames);
	hashmap__free(&contention->wait_places);
	hashmap__free(&contention->releases);
	vec_free(&contention->waits);
	vec_free(&contention->spare_waits);
	vec_free(&contention->stack);
}
