#include "util/cmd/lock/contention.h"

#include "util/base/text.h"

enum lock_verdict {
	FRAME_TAKES_LOCKS = 1,
	FRAME_WANTED = 2,
};

static struct contention_decoder make_decoder(const struct tracepoint *tracepoint)
{
	const char *name = tracepoint ? tracepoint__name(tracepoint) : "";

	return (struct contention_decoder){
		.kind = !strcmp(name, "lock:contention_begin") ? CONTENTION_BEGIN
		        : !strcmp(name, "lock:contention_end") ? CONTENTION_END
		                                               : CONTENTION_OTHER,
		.address = tracepoint__field(tracepoint, "lock_addr"),
		.flags = tracepoint__field(tracepoint, "flags"),
	};
}

static bool needs_stacks(const struct contention_options *options)
{
	return options->grouping == CONTENTION_BY_CALLER || options->grouping == CONTENTION_BY_STACK ||
	       options->stack_functions.count;
}

static u8 judge(const struct frame *frame, const void *context)
{
	const struct contention_options *options = context;
	u8 verdict = frame->symbol && is_lock_function(frame->symbol->raw_name) ? FRAME_TAKES_LOCKS : 0;

	vec_for_each(part, &options->stack_functions)
		verdict |= frame->symbol && strstr(symbol__name(frame->symbol), *part) ? FRAME_WANTED : 0;
	return verdict;
}

/* Fills contention->stack from the lock's caller outwards. Returns whether the stack passes the filter. */
static bool read_stack(struct contention *contention, struct worker *worker, const struct event *event,
                       const struct sample *sample)
{
	const struct contention_options *options = contention->options;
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

static bool is_wanted_lock(struct contention *contention, struct worker *worker, const struct event *event, u64 address)
{
	const struct contention_options *options = contention->options;
	const struct symbol *symbol =
		options->locks.count ? lock_frame(contention, worker, event, address)->symbol : NULL;
	bool wanted = !options->locks.count;

	vec_for_each(lock, &options->locks) {
		char *end;

		wanted |= (strtoull(*lock, &end, 16) == address && !*end) ||
		          (symbol && !strcmp(symbol__name(symbol), *lock));
	}
	return wanted;
}

static union hashmap_value *row_place(struct contention *contention, const struct sample *sample, u64 address, u32 type)
{
	const struct stack_entry *stack = contention->stack.items;
	const size_t depth = contention->stack.count;

	switch (contention->options->grouping) {
	case CONTENTION_BY_THREAD:
		return hashmap__slot(&contention->row_places, (u32)sample->tid, 0);
	case CONTENTION_BY_LOCK:
		return hashmap__slot(&contention->row_places, address, 0);
	case CONTENTION_BY_STACK:
		return hashmap__slot(&contention->row_places, depth ? hash_bytes(stack, depth * sizeof(*stack)) : 0,
		                     type);
	default:
		return hashmap__slot(&contention->row_places, depth ? stack->ip : 0, type);
	}
}

static void add_row(struct contention *contention, struct worker *worker, const struct event *event, u64 address,
                    u32 type)
{
	const struct stack_entry *stack = contention->stack.items;
	const size_t depth = contention->stack.count;
	const bool by_lock = contention->options->grouping == CONTENTION_BY_LOCK;

	vec_push(&contention->rows,
	         (struct contention_row){
			 .type = type,
			 .tid = event->task->tid,
			 .comm = event->task->comm,
			 .lock = { address, by_lock ? lock_frame(contention, worker, event, address) : NULL },
			 .caller = depth ? *stack : (struct stack_entry){ 0 },
			 .stack = arena__memdup(&contention->arena, stack, depth * sizeof(*stack)),
			 .depth = (u32)depth,
		 });
}

/* The idle threads of all CPUs have the id 0. */
static u64 waiter_of(const struct sample *sample)
{
	return sample->tid ? (u32)sample->tid : BIT(32) | (u32)sample->cpu;
}

static void begin_wait(struct contention *contention, const struct contention_decoder *decoder, struct worker *worker,
                       const struct event *event, const struct sample *sample)
{
	const struct contention_options *options = contention->options;
	const u64 address = field__number(decoder->address, sample);
	const u32 type = lock_type__of_flags((u32)field__number(decoder->flags, sample));

	contention->stack.count = 0;
	if ((lock_type__begins_repeatedly(type) &&
	     hashmap__get(&contention->wait_places, waiter_of(sample), address).number) ||
	    (options->types && !(options->types & BIT(type))) || !is_wanted_lock(contention, worker, event, address) ||
	    (needs_stacks(options) && !read_stack(contention, worker, event, sample)))
		return;

	union hashmap_value *row = row_place(contention, sample, address, type);
	union hashmap_value *wait = hashmap__slot(&contention->wait_places, waiter_of(sample), address);

	if (!row->number) {
		add_row(contention, worker, event, address, type);
		row->number = contention->rows.count;
	}
	if (!wait->number && contention->spare_waits.count)
		wait->number = contention->spare_waits.items[--contention->spare_waits.count];
	if (!wait->number) {
		vec_push(&contention->waits, (struct wait){ 0 });
		wait->number = contention->waits.count;
	}
	contention->waits.items[wait->number - 1] = (struct wait){ sample->time, (u32)row->number - 1 };
}

static void end_wait(struct contention *contention, u64 address, const struct sample *sample)
{
	const u32 place = (u32)hashmap__get(&contention->wait_places, waiter_of(sample), address).number;

	if (!place)
		return;

	const struct wait *wait = &contention->waits.items[place - 1];

	accumulator__add(&contention->rows.items[wait->row].waits, sample->time - MIN(wait->since, sample->time));
	hashmap__remove(&contention->wait_places, waiter_of(sample), address);
	vec_push(&contention->spare_waits, place);
}

static void consume(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct contention *contention = context;
	struct contention_decoder *decoder = vec_item_for(&contention->decoders, event->evsel->index);

	if (unlikely(decoder->kind == CONTENTION_UNDECIDED))
		*decoder = make_decoder(session__tracepoint(worker->session, event->evsel));
	if (decoder->kind == CONTENTION_BEGIN)
		begin_wait(contention, decoder, worker, event, sample);
	else if (decoder->kind == CONTENTION_END)
		end_wait(contention, field__number(decoder->address, sample), sample);
}

/* A wait whose end was lost would otherwise last until the end of a later one. */
static void notice_loss(void *context, UNUSED struct worker *worker, const struct event *event,
                        UNUSED const struct sample *sample)
{
	struct contention *contention = context;

	if (event->record->type != PERF_RECORD_LOST)
		return;
	hashmap__free(&contention->wait_places);
	contention->waits.count = contention->spare_waits.count = 0;
}

struct consumer contention__consumer(struct contention *contention)
{
	return (struct consumer){ .context = contention, .sample = consume, .record = notice_loss, .ordered = true };
}

int contention__check_events(const struct contention *contention, const struct session *session, struct error *err)
{
	const struct evsel *begin = NULL;
	bool has_end = false;

	evlist_for_each(evsel, &session->header->evlist) {
		const struct contention_decoder decoder = make_decoder(session__tracepoint(session, evsel));

		begin = decoder.kind == CONTENTION_BEGIN ? evsel : begin;
		has_end |= decoder.kind == CONTENTION_END;
	}
	if (!begin || !has_end)
		return error__set(err,
		                  "%s lacks lock:contention_begin and lock:contention_end. Use 'perf lock record'.",
		                  session->name);
	if (needs_stacks(contention->options) && !evsel__has_stacks(begin))
		return error__set(err, "%s has no call chains. Use 'perf lock record', or group by -t or -l.",
		                  session->name);
	return 0;
}

void contention__free(struct contention *contention)
{
	vec_free(&contention->rows);
	vec_free(&contention->decoders);
	hashmap__free(&contention->row_places);
	hashmap__free(&contention->lock_frames);
	hashmap__free(&contention->wait_places);
	vec_free(&contention->waits);
	vec_free(&contention->spare_waits);
	vec_free(&contention->stack);
	arena__free(&contention->arena);
}
