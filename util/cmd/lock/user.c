#include "util/cmd/lock/user.h"

#include "util/base/text.h"
#include "util/record/futex-kinds.h"
#include "util/record/lock-waits.h"
#include "util/resolve/variables.h"
#include "util/symbol/shorten.h"

#define USUAL_STACKS 3

/* For a lock that -L leaves out. */
#define NO_ROW UINT32_MAX

struct stack_share {
	u32 row, stack;
	bool is_release;
	u64 time;
};

/* What the functions that handle one sample share. */
struct futex_moment {
	struct user_locks *self;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	enum futex_kind kind;
};

static void put_function(const struct stack_iterator *each, bool with_line, struct outbuf *out)
{
	auto_outbuf struct outbuf name = { 0 };

	format_frame_name(each->frame->dso, each->function, &name);
	shorten_name(&name, 0);
	outbuf__put_name(out, outbuf__string(&name));
	if (with_line && each->file && each->line) {
		outbuf__put_name_between(out, " (", path_basename(each->file), ":");
		outbuf__printf(out, "%u)", each->line);
	}
}

/* A runtime's own threads, such as its compilers, have no other frames to show. */
static bool runs_managed_code(const struct futex_moment *at)
{
	stack_for_each_frame(each, at->worker->resolver, at->event->task, at->event->evsel, at->sample, 0) {
		if (frame_kinds[each.frame->kind].category == CATEGORY_JIT)
			return true;
	}
	return false;
}

/* "inner (file:line) <- outer". Returns whether it passes -S. */
static bool put_stack(const struct futex_moment *at, bool skips_locking, struct outbuf *out)
{
	const struct lock_options *options = at->self->options;
	bool wanted = !options->stack_functions.count;
	const bool skips_runtime = runs_managed_code(at);
	int skipped = 0, shown = 0;

	stack_for_each(each, at->worker->resolver, at->event->task, at->event->evsel, at->sample,
	               STACK_INLINES | STACK_MARKED) {
		const bool is_locking = each.frame->cpumode == PERF_RECORD_MISC_KERNEL ||
		                        is_locking_code(each.frame, each.function) ||
		                        (skips_runtime && is_runtime(each.frame->dso));

		wanted |= lock_options__wants_function(options, each.function);
		if ((skips_locking &&
		     (shown ? is_locking && !options->all_stacks : is_locking || each.kind == FRAME_CUT)) ||
		    (!shown && skipped++ < options->stack_skip) || shown > options->max_stack)
			continue;
		outbuf__puts(out, shown ? " <- " : "");
		if (shown++ < options->max_stack)
			put_function(&each, shown == 1, out);
		else
			outbuf__puts(out, "...");
	}
	return wanted;
}

/* Its number, doubled, plus one if it passes -S. */
static u64 find_stack(const struct futex_moment *at)
{
	u64 hash = 0;

	stack_for_each_frame(each, at->worker->resolver, at->event->task, at->event->evsel, at->sample, STACK_MARKED)
		hash = hash_pair(hash, (uintptr_t)each.frame);

	union hashmap_value *known = hashmap__slot(&at->self->stack_numbers, hash, 0);

	if (!known->number) {
		auto_outbuf struct outbuf text = { 0 };
		const bool wanted = put_stack(at, true, &text);

		if (!text.size)
			put_stack(at, false, &text);
		known->number =
			1 + 2 * (u64)interner__add(&at->self->stacks, outbuf__string(&text), text.size) + wanted;
	}
	return known->number - 1;
}

static u32 add_lock(const struct futex_moment *at)
{
	struct lock_rows *rows = &at->self->rows;
	const u64 address = lock_address__is_stand_in(at->sample->addr) ? 0 : at->sample->addr;
	u64 offset;
	const struct symbol *variable = maps__find_variable(&at->event->task->maps, address, &offset);
	auto_outbuf struct outbuf name = { 0 };

	if (!lock_options__wants_lock(at->self->options, address, variable ? symbol__name(variable) : NULL))
		return NO_ROW;
	if (variable)
		put_variable(variable, offset, &name);
	vec_push(&rows->all, (struct lock_row){ .address = address,
	                                        .id = at->sample->pid,
	                                        .type = futex_kind_names[at->kind],
	                                        .name = lock_rows__keep(rows, &name),
	                                        .is_idle = !futex_kind__is_lock(at->kind) });
	return (u32)rows->all.count - 1;
}

static u32 row_of_lock(const struct futex_moment *at)
{
	const struct futex_key key = futex_key__of(at->event->task, at->sample->addr);
	union hashmap_value *place = hashmap__slot(&at->self->lock_places, hash_pair(key.space, at->kind), key.offset);

	if (!place->number)
		place->number = 1 + (u64)add_lock(at);
	return (u32)(place->number - 1);
}

static u32 row_of_thread(const struct futex_moment *at)
{
	struct lock_rows *rows = &at->self->rows;
	union hashmap_value *place = hashmap__slot(&at->self->thread_places, (u32)at->sample->tid, 0);

	if (!place->number) {
		const char *name = lock_rows__escape(rows, at->event->task->comm);

		vec_push(&rows->all, (struct lock_row){ .id = at->sample->tid, .name = name });
		place->number = rows->all.count;
	}
	return (u32)place->number - 1;
}

static void add_share(struct user_locks *self, struct stack_share share)
{
	union hashmap_value *place =
		hashmap__slot(&self->share_places, share.row, 2 * (u64)share.stack + share.is_release);

	if (place->number) {
		self->shares.items[place->number - 1].time += share.time;
		return;
	}
	vec_push(&self->shares, share);
	place->number = self->shares.count;
}

/* A wait counts when it is known that no later sleep goes on with it. */
static void settle_wait(struct user_locks *self, const struct latest_wait *wait)
{
	accumulator__add(&self->rows.all.items[wait->row].waits, wait->time);
	self->rows.all.items[wait->row].acquired++;
}

static void add_sleep(struct user_locks *self, u32 lock, u32 row, const struct sample *sample, bool goes_on)
{
	union hashmap_value *place = hashmap__slot(&self->wait_places, (u32)sample->tid, lock);

	if (!place->number) {
		vec_push(&self->waits, (struct latest_wait){ row, sample->period });
		place->number = self->waits.count;
		return;
	}

	struct latest_wait *wait = &self->waits.items[place->number - 1];

	if (!goes_on)
		settle_wait(self, wait);
	wait->time = (goes_on ? wait->time : 0) + sample->period;
}

static void consume(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct user_locks *self = context;
	const struct lock_payload *payload = (const void *)sample->raw;

	if (!evsel__is_lock_time(event->evsel))
		return;
	if (sample->raw_size < sizeof(*payload)) {
		worker->malformed++;
		return;
	}

	const struct lock_options *options = self->options;
	const enum lock_grouping grouping = self->rows.grouping;
	const bool is_release = !strcmp(event->evsel->name, LOCK_RELEASE_EVENT);
	const bool by_task = grouping == LOCKS_BY_THREAD || grouping == LOCKS_BY_OWNER;
	const bool shows_stacks = grouping == LOCKS_BY_FUTEX_WITH_STACKS;
	const struct futex_moment at = { self, worker, event, sample,
		                         payload->kind < FUTEX_KIND_COUNT ? payload->kind : FUTEX_KIND_OTHER };

	if (lock_types__is_all(options->types) ? by_task && !futex_kind__is_lock(at.kind)
	                                       : !(options->types.user & BIT(at.kind)))
		return;

	const u32 lock = row_of_lock(&at);
	const u64 stack = lock != NO_ROW && (shows_stacks || options->stack_functions.count) ? find_stack(&at) : 1;
	const bool counts = is_release == (grouping == LOCKS_BY_OWNER);

	if (lock == NO_ROW || (counts && !(stack & 1)))
		return;
	if (shows_stacks)
		add_share(self, (struct stack_share){ lock, (u32)(stack / 2), is_release, sample->period });
	if (!counts)
		return;

	const u32 row = by_task ? row_of_thread(&at) : lock;

	add_sleep(self, lock, row, sample, payload->goes_on);
	*vec_item_for(&self->unfinished, row) += payload->is_unfinished;
}

static int compare_shares(const void *left, const void *right)
{
	const struct stack_share *a = left, *b = right;

	return COMPARE(a->row, b->row)                 ?:
	       COMPARE(a->is_release, b->is_release) ?:
	       COMPARE(b->time, a->time)               ?:
	                                                  COMPARE(a->stack, b->stack);
}

static void put_share(const char *label, u64 time, const char *stack, struct outbuf *out)
{
	const size_t start = out->size + 12;

	outbuf__printf(out, "%12s", label);
	put_wait_time(time, out);
	outbuf__pad(out, start, 11);
	outbuf__printf(out, "   %s\n", stack);
}

/* Takes the row's shares of one side from `*next` on. Returns the heaviest stack, or NULL. */
static const char *put_shares(const struct user_locks *self, u32 row, bool is_release, size_t *next, struct outbuf *out)
{
	const size_t most = self->options->all_stacks ? SIZE_MAX : self->rows.all.items[row].is_idle ? 1 : USUAL_STACKS;
	const char *heaviest = NULL;
	size_t count = 0;
	u64 rest = 0;

	for (; *next < self->shares.count; ++*next) {
		const struct stack_share *share = &self->shares.items[*next];
		const char *stack = interner__bytes(&self->stacks, share->stack);

		if (share->row != row || share->is_release != is_release)
			break;
		if (count++ < most)
			put_share(heaviest ? "" : is_release ? "released in" : "waited in", share->time, stack, out);
		else
			rest += share->time;
		heaviest = heaviest ?: stack;
	}
	if (count > most) {
		auto_free char *others = xasprintf("(%zu more, which -v shows)", count - most);

		put_share("", rest, others, out);
	}
	return heaviest;
}

static void describe_stacks(struct user_locks *self)
{
	auto_outbuf struct outbuf text = { 0 };
	size_t next = 0;

	vec_sort(&self->shares, compare_shares);
	for (u32 i = 0; i < self->rows.all.count; i++) {
		struct lock_row *row = &self->rows.all.items[i];
		const u64 unfinished = *vec_item_for(&self->unfinished, i);

		row->waiter = put_shares(self, i, false, &next, &text);
		row->releaser = put_shares(self, i, true, &next, &text);
		if (unfinished && !row->is_idle)
			outbuf__printf(&text, "%26s(%" PRIu64 " still waiting at the end)\n", "", unfinished);
		outbuf__putc(&text, '\n');
		row->stacks = lock_rows__keep(&self->rows, &text);
	}
}

bool has_user_locks(const struct session *session)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if (evsel__is_lock_time(evsel))
			return true;
	}
	return false;
}

static void see_record(void *context, UNUSED struct worker *worker, const struct event *event,
                       UNUSED const struct sample *sample)
{
	struct user_locks *self = context;

	if (event->record->type == PERF_RECORD_COMM)
		lock_rows__rename(&self->rows, hashmap__get(&self->thread_places, (u32)event->task->tid, 0).number,
		                  event->task->comm);
}

int user_locks__read(struct user_locks *self, struct session *session, struct error *err)
{
	const struct consumer consumer = { .context = self, .sample = consume, .record = see_record, .ordered = true };

	if (session__run(session, &consumer, err))
		return -1;
	if (!has_user_locks(session))
		return error__set(err, "%s has no waits for a program's locks. Use 'perf lock record --user'.",
		                  session->name);
	vec_for_each(wait, &self->waits)
		settle_wait(self, wait);
	describe_stacks(self);
	return 0;
}

void user_locks__free(struct user_locks *self)
{
	lock_rows__free(&self->rows);
	hashmap__free(&self->lock_places);
	hashmap__free(&self->thread_places);
	hashmap__free(&self->stack_numbers);
	hashmap__free(&self->share_places);
	interner__free(&self->stacks);
	hashmap__free(&self->wait_places);
	vec_free(&self->waits);
	vec_free(&self->shares);
	vec_free(&self->unfinished);
}
