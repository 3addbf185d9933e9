#include "util/record/futex-kinds.h"

#include <linux/futex.h>

#include "arch/arch.h"
#include "util/base/text.h"
#include "util/unwind/branches.h"

/* Most mutexes, glibc's and Rust's among them, sleep while their word says "locked, with waiters". */
#define CONTENDED_MUTEX 2

static bool is_named(const struct dso *dso, const char *prefix)
{
	return dso && starts_with(dso->name, prefix);
}

static bool is_glibc(const struct dso *dso)
{
	return is_named(dso, "libc.so.6") || is_named(dso, "libc-2.") || is_named(dso, "libpthread");
}

static bool is_python(const struct dso *dso)
{
	return dso && dso->identity.kind == DSO_FILE && (is_named(dso, "python") || is_named(dso, "libpython"));
}

struct frame_memo {
	bool is_locking;
	const struct futex_rule *rule;
};

/* Keeps the rule's address, which is aligned, with a bit that it is known and one for the flag. */
static struct frame_memo memo_of(struct hashmap *memos, const struct frame *frame)
{
	union hashmap_value *slot = hashmap__slot(memos, (uintptr_t)frame->symbol, (uintptr_t)frame->dso);

	if (!slot->number) {
		const struct futex_rule *rule = frame->symbol ? futex_rule__find(symbol__name(frame->symbol)) : NULL;

		slot->number =
			(uintptr_t)rule | 2 | (rule || is_runtime(frame->dso) || is_locking_code(frame, frame->symbol));
	}
	return (struct frame_memo){ slot->number & 1,
		                    (const struct futex_rule *)(uintptr_t)(slot->number & ~UINT64_C(3)) };
}

/* What the frames from the system call up to the program's own say. */
struct locking_frames {
	const struct futex_rule *sleep, *built_on_it;
	const struct dso *library; /* that sleeps */
	bool in_python;
	const struct frame *caller;
	u64 caller_address;
};

static struct locking_frames read_frames(struct hashmap *memos, struct resolver *resolver, const struct event *event,
                                         const struct sample *sample)
{
	struct locking_frames found = { 0 };

	stack_for_each_frame(each, resolver, event->task, event->evsel, sample, 0) {
		if (each.frame->cpumode == PERF_RECORD_MISC_KERNEL)
			continue;

		const struct frame_memo memo = memo_of(memos, each.frame);

		if (!memo.is_locking) {
			found.caller = each.frame;
			found.caller_address = each.address;
			break;
		}
		found.in_python |= is_python(each.frame->dso);
		if (memo.rule && memo.rule->words == WORD_FOR_EACH_WAITER) {
			found.built_on_it = found.built_on_it ?: memo.rule;
		} else if (memo.rule && !found.sleep) {
			found.sleep = memo.rule;
			found.library = each.frame->dso;
		}
	}
	return found;
}

/* Python makes its conditions, events, queues and joins of plain locks. */
static bool is_python_lock(const struct frame *caller)
{
	static const char *const sleepers[] = { "wait", "join", "_wait_for_tstate_lock", "_shutdown", "_worker" };

	if (!caller || !caller->symbol || caller->dso->identity.kind != DSO_TABLE)
		return false;

	const char *name = symbol__name(caller->symbol), *dot = strrchr(name, '.');

	return find_word(dot ? dot + 1 : name, sleepers, ARRAY_SIZE(sleepers)) < 0;
}

static u64 stand_in_for(const struct frame *caller)
{
	const char *name = caller && caller->symbol ? caller->symbol->raw_name : "";

	return STAND_IN_ADDRESSES | hash_bytes(name, strlen(name)) >> 8;
}

/* Robust mutexes, and musl's, have the owner's id in the word. */
static bool holds_an_owner(u32 value)
{
	return (value & FUTEX_WAITERS) && (value & FUTEX_TID_MASK) && (value & FUTEX_TID_MASK) < BIT(22);
}

void futex_wait__classify(struct futex_wait *wait, struct hashmap *memos, struct resolver *resolver,
                          const struct event *event, const struct sample *sample)
{
	const struct locking_frames frames = read_frames(memos, resolver, event, sample);
	const bool is_plain = wait->command == FUTEX_WAIT;

	wait->lock = wait->word;
	wait->kind = frames.sleep ? frames.sleep->kind : FUTEX_KIND_OTHER;
	if (wait->command == FUTEX_LOCK_PI || wait->command == FUTEX_LOCK_PI2) {
		wait->kind = FUTEX_KIND_PI_MUTEX;
	} else if (wait->kind == FUTEX_KIND_CONDITION && is_plain && wait->value == CONTENDED_MUTEX &&
	           is_glibc(frames.library)) {
		/* The thread was signalled, and takes the mutex back in a function that has no name. */
		wait->kind = FUTEX_KIND_MUTEX;
	} else if (wait->kind == FUTEX_KIND_RWLOCK && !is_plain) {
		wait->lock = frames.sleep->words == WORDS_OF_GLIBC_RWLOCK ? (wait->word & ~UINT64_C(7)) - 8
		             : frames.sleep->words == WORD_IS_SECOND      ? wait->word - sizeof(u32)
		                                                          : wait->word;
	} else if (frames.built_on_it) {
		wait->kind = frames.built_on_it->kind;
		wait->lock = stand_in_for(frames.caller);
	} else if (wait->kind == FUTEX_KIND_CONDITION) {
		/* glibc takes turns between two words. The interpreter has no condition but the GIL's. */
		wait->lock &= is_glibc(frames.library) ? ~UINT64_C(7) : UINT64_MAX;
		wait->kind = frames.in_python ? FUTEX_KIND_GIL : FUTEX_KIND_CONDITION;
	} else if (frames.in_python && !futex_kind__is_lock(wait->kind) && is_python_lock(frames.caller)) {
		wait->kind = FUTEX_KIND_MUTEX;
		wait->lock = stand_in_for(frames.caller);
	} else if (!frames.sleep && (wait->value == CONTENDED_MUTEX || holds_an_owner(wait->value))) {
		wait->kind = FUTEX_KIND_MUTEX;
		wait->is_guess = true;
	}
	wait->marks_its_mutex = wait->kind == FUTEX_KIND_MUTEX && wait->value == CONTENDED_MUTEX &&
	                        wait->lock == wait->word && !wait->is_guess;
}

static bool find_branches(struct dso *dso, const struct symbol *function, code_branches *branches)
{
	const struct elf_file *image = dso__image(dso);
	const struct unwind_abi *abi = arch__find(NULL) ? arch__find(NULL)->unwind_abi : NULL;
	u64 offset;

	return image && abi && image->header.e_machine == abi->elf_machine &&
	       elf_file__offset_of(image, function->start, &offset) &&
	       code_branches__find(branches, elf_file__bytes(image, offset, function->size), function->start, abi);
}

static bool leads_into_lock(struct dso *dso, const struct symbol *function)
{
	return futex_rule__find(symbol__name(function)) ||
	       is_locking_code(&(struct frame){ .dso = dso, .symbol = function }, function);
}

/* Of the jump by which the function leaves, best one that leads into a lock; or zero. */
static u64 find_last_jump(struct dso *dso, const struct symbol *function)
{
	auto_vec code_branches branches = { 0 };
	u64 found = 0;

	if (function->flags & SYMBOL_STUB)
		return function->start;
	if (!find_branches(dso, function, &branches))
		return 0;
	vec_for_each(branch, &branches) {
		const bool leaves = branch->kind == BRANCH_DIRECT && branch->target - function->start >= function->size;
		const struct symbol *callee = leaves ? symtab__find(dso__symbols(dso), branch->target) : NULL;

		if (callee && leads_into_lock(dso, callee))
			return branch->address;
		found = leaves || branch->kind == BRANCH_INDIRECT ? branch->address : found;
	}
	return found;
}

/* From the caller's return address to just inside that jump of the function that it called; or zero. */
static u64 distance_to_last_jump(const struct frame *caller)
{
	const u64 after = caller->symbol->start + caller->symbol_offset;
	auto_vec code_branches branches = { 0 };

	if (!find_branches(caller->dso, caller->symbol, &branches))
		return 0;
	vec_for_each(call, &branches) {
		if (call->kind != BRANCH_CALL || call->address != after)
			continue;

		const struct symbol *called = symtab__find(dso__symbols(caller->dso), call->target);
		const u64 jump =
			called && !leads_into_lock(caller->dso, called) ? find_last_jump(caller->dso, called) : 0;

		return jump ? jump + 1 - after : 0;
	}
	return 0;
}

u64 find_vanished_caller(struct hashmap *memos, struct resolver *resolver, const struct event *event,
                         const struct sample *sample, u32 *index)
{
	const struct locking_frames frames = read_frames(memos, resolver, event, sample);
	const struct frame *caller = frames.caller;

	if (!caller || !caller->symbol || !caller->is_return || caller->dso->identity.kind != DSO_FILE)
		return 0;

	/* No symbol lies at an odd address. */
	union hashmap_value *slot = hashmap__slot(memos, caller->offset << 1 | 1, (uintptr_t)caller->dso);

	slot->number = slot->number ?: distance_to_last_jump(caller) << 1 | 1;

	const s64 distance = (s64)slot->number >> 1;

	for (*index = 0; distance && *index < sample->chain_length; ++*index) {
		if (sample->chain[*index] == frames.caller_address)
			return frames.caller_address + (u64)distance;
	}
	return 0;
}

struct futex_key futex_key__of(const struct task_view *task, u64 address)
{
	const struct map *map = maps__find(&task->maps, address);

	if (map && map->is_shared)
		return (struct futex_key){ (uintptr_t)map->dso, map__offset(map, address) };
	return (struct futex_key){ (u64)(u32)task->pid << 1 | 1, address };
}
