#include "util/record/futex-kinds.h"

#include <fnmatch.h>
#include <linux/futex.h>

#include "util/base/text.h"

/* Most mutexes, glibc's and Rust's among them, sleep while their word says "locked, with waiters". */
#define CONTENDED_MUTEX 2

const char *const futex_kind_names[FUTEX_KIND_COUNT] = {
	"other", "condition", "semaphore", "join", "barrier", "park",
	"mutex", "pi-mutex",  "rwlock",    "once", "monitor", "gil",
};

struct futex_rule {
	const char *functions;
	enum futex_kind kind;
	enum {
		WORD_IS_LOCK,
		WORDS_OF_GLIBC_RWLOCK, /* at 8 and 12 */
		WORD_IS_SECOND,
		WORD_FOR_EACH_WAITER, /* the lock is built on something that sleeps, further in */
	} words;
};

static const struct futex_rule rules[] = {
	{ "*lll_lock_wait*", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*pthread_mutex_*lock*", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*pthread_rwlock_*lock*", FUTEX_KIND_RWLOCK, WORDS_OF_GLIBC_RWLOCK },
	{ "*pthread_cond_*wait*", FUTEX_KIND_CONDITION, WORD_IS_LOCK },
	{ "*pthread_*join*", FUTEX_KIND_JOIN, WORD_IS_LOCK },
	{ "*pthread_once*", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "*sem_*wait*", FUTEX_KIND_SEMAPHORE, WORD_IS_LOCK },
	{ "*barrier_wait*", FUTEX_KIND_BARRIER, WORD_IS_LOCK },
	{ "__cxa_guard_acquire", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "gomp_mutex_lock_slow", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*std::sys::*Mutex*::lock_contended", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*std::sys::*RwLock*::read_contended", FUTEX_KIND_RWLOCK, WORD_IS_LOCK },
	{ "*std::sys::*RwLock*::write_contended", FUTEX_KIND_RWLOCK, WORD_IS_SECOND },
	{ "*std::*Condvar*::wait*", FUTEX_KIND_CONDITION, WORD_IS_LOCK },
	{ "*std::sys::*Once*::call", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "*std::*thread*::park*", FUTEX_KIND_PARK, WORD_IS_LOCK },
	{ "*parking_lot::*Mutex*::lock_slow", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "*parking_lot::*RwLock*::lock_*_slow", FUTEX_KIND_RWLOCK, WORD_FOR_EACH_WAITER },
	{ "absl::*Mutex::LockSlow*", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "ObjectMonitor::*nter*", FUTEX_KIND_MONITOR, WORD_FOR_EACH_WAITER },
	{ "*ReentrantLock*[.:]lock*", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "*ReentrantReadWriteLock*[.:]lock*", FUTEX_KIND_RWLOCK, WORD_FOR_EACH_WAITER },
};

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

bool is_runtime(const struct dso *dso)
{
	return is_python(dso) || is_named(dso, "libjvm");
}

bool is_locking_code(const struct dso *dso, const struct symbol *function)
{
	static const char *const prefixes[] = {
		"futex",      "do_futex",    "lll_",
		"pthread_",   "gthread_",    "glibcxx_rwlock",
		"cxa_guard_", "syscall",     "sem_",
		"new_sem_",   "mtx_",        "cnd_",
		"timedwait",  "libcpp_",     "std::",
		"core::",     "absl::",      "gomp_",
		"lock_api::", "parking_lot", "internal_syscall",
		"condvar_",   "dyn core::",  "alloc::boxed::",
	};

	if (!function)
		return is_glibc(dso) || is_named(dso, "ld-musl") || is_named(dso, "libstdc++") ||
		       is_named(dso, "libc++");

	const char *name = symbol__name(function);

	name = after_prefix(name, "__GI_") ?: name;

	return starts_with_any(name + strspn(name, "_<&"), prefixes, ARRAY_SIZE(prefixes)) ||
	       !fnmatch("*java?util?concurrent?locks?*", name, 0) || !fnmatch("*internal?misc?Unsafe*park*", name, 0);
}

struct frame_memo {
	bool is_locking;
	const struct futex_rule *rule;
};

static struct frame_memo memo_of(struct hashmap *memos, const struct frame *frame)
{
	union hashmap_value *slot = hashmap__slot(memos, (uintptr_t)frame->symbol, (uintptr_t)frame->dso);

	if (!slot->number) {
		size_t i = frame->symbol ? 0 : ARRAY_SIZE(rules);

		while (i < ARRAY_SIZE(rules) && fnmatch(rules[i].functions, symbol__name(frame->symbol), 0))
			i++;
		slot->number = (i + 1) << 1 | (i < ARRAY_SIZE(rules) || is_runtime(frame->dso) ||
		                               is_locking_code(frame->dso, frame->symbol));
	}

	const size_t index = (slot->number >> 1) - 1;

	return (struct frame_memo){ slot->number & 1, index < ARRAY_SIZE(rules) ? &rules[index] : NULL };
}

/* What the frames from the system call up to the program's own say. */
struct locking_frames {
	const struct futex_rule *sleep, *built_on_it;
	const struct dso *library; /* that sleeps */
	bool in_python;
	const struct frame *caller;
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
}

struct futex_key futex_key__of(const struct task_view *task, u64 address)
{
	const struct map *map = maps__find(&task->maps, address);

	if (map && map->is_shared)
		return (struct futex_key){ (uintptr_t)map->dso, map__offset(map, address) };
	return (struct futex_key){ (u64)(u32)task->pid << 1 | 1, address };
}
