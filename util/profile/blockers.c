/*
 * Every wait ends in the scheduler. The function to name is the innermost one of the highest layer on the stack. The
 * kernel's frames tell the kind of wait, and the library's tell a lock from the other uses of a futex.
 */
#include "util/profile/blockers.h"

#include "util/base/text.h"
#include "util/resolve/library-code.h"

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
	"running", "other", "lock", "condition", "disk", "network/pipe", "sleep", "CPU",
};

enum layer {
	LAYER_NONE,
	LAYER_SCHEDULER,
	LAYER_KERNEL,
	LAYER_LIBRARY, /* libc, and a compiled language's standard library */
	LAYER_RUNTIME, /* an interpreter or a virtual machine, and its standard library */
	LAYER_PROGRAM,
};

/* In place of a kind: the frames above must tell. */
#define WAIT_FUTEX WAIT_KIND_COUNT

/* All lists here are for is_among(). */
struct wait_rule {
	u8 kind;
	const char *functions;
};

static const struct wait_rule kernel_rules[] = {
	{ WAIT_FUTEX, "*futex*" },
	{ WAIT_LOCK,
	  "*mutex_lock* rwsem_down* percpu_rwsem_wait __down* locks_lock* fcntl_setlk* *sys_flock *semtimedop" },
	{ WAIT_DISK,
	  "io_schedule* folio_wait* wait_on_page* *wait_on_buffer balance_dirty_pages* submit_bio* blk_* blkdev_* "
	  "jbd2_* ext4_* xfs_* xlog_* btrfs_* f2fs_* zfs_* nfs_* fuse_* iomap_* filemap_* do_swap_page vfs_fsync* "
	  "*sync_inodes* wb_wait_for_completion do_io_getevents" },
	{ WAIT_NETWORK,
	  "pipe_* anon_pipe_* fifo_open sock_* sk_* __skb_wait* tcp_* udp_* unix_* inet_* *inet_stream_connect "
	  "ep_poll* do_epoll_* do_select core_sys_select do_sys_poll do_poll eventfd_* mq_* wq_sleep do_msgrcv" },
	{ WAIT_SLEEP, "*nanosleep* timerfd_read* *sys_pause *sigsuspend do_sigtimedwait" },
	{ WAIT_CONDITION, "do_wait kernel_wait* wait_for_vfork_done kernel_clone" },
};

/* For a library's function that no futex_rule knows. */
static const struct wait_rule library_rules[] = {
	{ WAIT_CONDITION, "*cond_* cnd_* *[Cc]ondition* *Cond).* *[Jj]oin* *Semaphore* *[Bb]arrier* *[Pp]ark* "
	                  "*futex_unsigned* *mp[sm]c* *Object.wait* *tstate_lock* runtime.note* runtime.sema*" },
	{ WAIT_SLEEP, "sleep* [uU]sleep *[_.:][sS]leep* *nanosleep* pysleep pause" },
	{ WAIT_LOCK, "*[Mm]utex* mtx_* *[Rr]w[Ll]ock* *Lock.lock* *acquire_lock* *acquire_timed* *take_gil" },
	{ WAIT_DISK, "*fsync *fdatasync" },
	{ WAIT_NETWORK,
	  "*recv *recvfrom *recvmsg *send *sendto *sendmsg *accept *accept4 *connect *poll *epoll_*wait* *select" },
};

#define SCHEDULER_FUNCTIONS "*schedule* finish_task_switch* context_switch perf_* __perf_*"

#define RUNTIME_FUNCTIONS                                                                                              \
	"java[./]* jdk[./]* sun[./]* Ljava/* Ljdk/* Lsun/* Interpreter* StubRoutines* call_stub *adapter* Builtin* "   \
	"*node:* *\\[System.*"

/* What is known of a frame. */
union wait_role {
	struct {
		bool is_known;
		u8 layer;
		u8 kind;            /* what its name says of the wait */
		bool is_shared;     /* in a library of the system */
		bool may_be_static; /* named like a function of libc */
		u16 inlined;        /* as in struct blocker */
	};
	u64 number;
};

static u8 kind_by_name(const char *name, const struct wait_rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_among(name, rules[i].functions))
			return rules[i].kind;
	}
	return WAIT_NONE;
}

/* Template arguments name the program's types, and a compiler's copies have suffixes. */
static char *plain_name(const char *name)
{
	char *const plain = xstrdup(name), *to = plain;
	int depth = 0;

	for (const char *at = name; *at && !starts_with(at, ".constprop") && !starts_with(at, ".isra") &&
	                            !starts_with(at, ".part.") && !starts_with(at, ".cold") && !starts_with(at, "@G");
	     at++) {
		depth += *at == '<' && at > name;
		if (!depth)
			*to++ = *at;
		depth -= depth && *at == '>';
	}
	*to = '\0';
	return plain;
}

static bool is_in_python_library(const char *text)
{
	return text && ((strstr(text, "/lib/python") && !strstr(text, "-packages/")) || strstr(text, "<frozen "));
}

static enum layer layer_of_generated(const struct frame *frame)
{
	struct source_frame functions[MAX_SOURCE_FRAMES];

	if (!frame->symbol)
		return LAYER_RUNTIME;

	/* A Java method may have its result's type in front. */
	const char *name = symbol__name(frame->symbol), *space = memrchr(name, ' ', strcspn(name, "("));
	const size_t count = frame__read_source(frame, true, functions);

	return is_among(name, RUNTIME_FUNCTIONS) || (space && is_among(space + 1, RUNTIME_FUNCTIONS)) ||
	                       is_in_python_library(name) || is_in_python_library(functions[count - 1].file)
	               ? LAYER_RUNTIME
	               : LAYER_PROGRAM;
}

/* A thread's lambda or closure is often inlined into the library's template that starts it. */
static u16 find_inlined_program(const struct frame *frame)
{
	struct source_frame functions[MAX_SOURCE_FRAMES];
	const size_t count = *frame->symbol->raw_name == '_' ? frame__read_source(frame, false, functions) : 1;

	for (size_t i = 0; i + 1 < count; i++) {
		const struct symbol *function = functions[i].function;

		if (function && !is_linked_library(frame, function) && !starts_with(symbol__name(function), "__"))
			return (u16)(i + 1);
	}
	return 0;
}

static enum layer layer_of_user_code(const struct frame *frame, const char *name, union wait_role *role)
{
	if (frame_kinds[frame->kind].category == CATEGORY_JIT)
		return layer_of_generated(frame);
	role->is_shared = is_system_library(frame->dso);
	if (role->is_shared)
		return LAYER_LIBRARY;
	if (is_runtime(frame->dso) || is_in_python_library(frame->dso->identity.path))
		return LAYER_RUNTIME;
	if (frame->symbol && (is_among(name, "_start *@plt") || is_linked_library(frame, frame->symbol))) {
		role->inlined = find_inlined_program(frame);
		return role->inlined ? LAYER_PROGRAM : LAYER_LIBRARY;
	}
	role->may_be_static = is_named_like_libc(name);
	return LAYER_PROGRAM;
}

static union wait_role role_of(struct collector *collector, const struct frame *frame)
{
	union hashmap_value *known = hashmap__slot(&collector->wait_roles, (uintptr_t)frame, 0);
	union wait_role role = { .number = known->number };

	if (role.is_known)
		return role;

	auto_free char *name = plain_name(frame->symbol ? symbol__name(frame->symbol) : "");

	role.is_known = true;
	if (frame->kind == FRAME_MARKER) {
		role.kind = WAIT_CPU;
	} else if (frame->dso && cpumode_is_kernel(frame->cpumode)) {
		role.layer = is_among(name, SCHEDULER_FUNCTIONS) ? LAYER_SCHEDULER : LAYER_KERNEL;
		role.kind = kind_by_name(name, kernel_rules, ARRAY_SIZE(kernel_rules));
	} else if (frame->dso && frame->kind != FRAME_CUT) {
		const struct futex_rule *rule = futex_rule__find(name);

		role.layer = layer_of_user_code(frame, name, &role);
		role.kind = !rule ? kind_by_name(name, library_rules, ARRAY_SIZE(library_rules))
		            : futex_kind__is_lock(rule->kind) ? WAIT_LOCK
		                                              : WAIT_CONDITION;
	}
	known->number = role.number;
	return role;
}

/* From the chain as it was recorded, because options can take these frames out of the stack. */
static u8 kernel_kind(struct collector *collector, const struct sample_source *source)
{
	struct resolver *resolver = source->worker->resolver;
	struct sample recorded, *sample = &recorded;

	if (!sample__parse(sample, source->event->layout, source->event->record) ||
	    sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return WAIT_NONE;

	const u32 count = sample__kernel_entries(sample);
	u8 kind = role_of(collector, resolver__sample_frame(resolver, source->event->task, sample)).kind;

	for (u32 i = 0; i < count && !kind; i++) {
		const struct chain_entry entry = { .ip = sample->chain[i],
			                           .cpumode = sample->cpumode,
			                           .is_return = i > 1 };

		if (!is_context_marker(entry.ip))
			kind = role_of(collector, resolver__frame(resolver, source->event->task, entry, sample->time))
			               .kind;
	}
	return kind;
}

/* `called` is what the library's outermost telling function says, which is nearest to the program's intent. */
static enum wait_kind choose_kind(u8 kernel, u8 called, bool is_nameless)
{
	if (kernel == WAIT_NONE)
		return called ?: WAIT_OTHER;
	if (called == WAIT_SLEEP && (kernel == WAIT_FUTEX || kernel == WAIT_NETWORK))
		return WAIT_SLEEP;
	if (kernel != WAIT_FUTEX)
		return kernel;

	/* A stripped glibc names the functions in which its locks wait, but not those of joins and semaphores. */
	return called == WAIT_CONDITION || (is_nameless && called != WAIT_LOCK) ? WAIT_CONDITION : WAIT_LOCK;
}

struct blocker collector__find_blocker(struct collector *collector, const struct sample_source *source,
                                       const struct call_chain *chain)
{
	struct resolver *resolver = source->worker->resolver;
	const struct task_view *task = source->event->task;
	struct blocker blocker = { .frame = resolver__sample_frame(resolver, task, source->sample) };
	bool has_shared_library = false, is_nameless = false;
	u8 highest = LAYER_NONE, called = WAIT_NONE;

	for (u32 i = 0; i < chain->length && highest < LAYER_PROGRAM; i++) {
		struct frame *frame = resolver__frame(resolver, task, chain->entries[i], source->sample->time);
		const union wait_role role = role_of(collector, frame);
		const u8 layer = role.may_be_static && !has_shared_library ? LAYER_LIBRARY : role.layer;

		has_shared_library |= role.is_shared;
		is_nameless |= highest < LAYER_LIBRARY && role.is_shared && !frame->symbol;
		if (role.kind && (layer == LAYER_LIBRARY || layer == LAYER_RUNTIME))
			called = role.kind;
		if (layer > highest) {
			highest = layer;
			blocker = (struct blocker){ .frame = frame, .inlined = role.inlined };
		}
	}
	blocker.kind = choose_kind(kernel_kind(collector, source), called, is_nameless);
	return blocker;
}
