/* The programs that copy what the arguments of system calls point to. copier.h has the overview. */
#include "util/bpf/program.bpf.h"

#include "util/bpf/copier-types.h"

#define MOST_TASKS 32768
#define MOST_UNREAD_CALLS 2048

/* When a plan is carried out. One attempt may interrupt another, so each has its own scratch space. */
enum copy_attempt {
	AT_ENTRY,
	BEFORE_EXEC,
	AT_RETURN,
	ATTEMPTS,
};

struct copier_call {
	u64 arguments[SYSCALL_ARGUMENTS];
	u32 plan, word_size;
};

/* The stack is too small for this, and old verifiers do not let it be indexed. */
struct copier_scratch {
	struct copier_call call;
	bool missed; /* here the verifier does not track it, and so has fewer paths to check */
	_Alignas(u64) union {
		struct copy copy;
		char room[sizeof(struct copy) + LONGEST_COPY];
	};
};

SETTINGS(struct copier_settings);

MAP(plans, ARRAY, u32, struct copy_plan, ABI_KINDS *SYSCALL_LIMIT);
MAP(seeds, HASH, u32, u32, MOST_TASKS);    /* the ids of the threads that the target began with */
MAP(followed, HASH, u64, u32, MOST_TASKS); /* the addresses of traced tasks, which are alike in every pid namespace */
MAP(unread, HASH, u64, struct copier_call, MOST_UNREAD_CALLS); /* by task: a call that has copies left to make */
MAP(scratches, PERCPU_ARRAY, u32, struct copier_scratch, ATTEMPTS);
MAP(output, PERF_EVENT_ARRAY, u32, u32, 0); /* libbpf counts the CPUs */

/* As perf sees it. Zero for a thread of another namespace. */
static __always_inline u32 thread_id(void)
{
	struct bpf_pidns_info ids;

	if (!settings.namespace_inode)
		return (u32)bpf_get_current_pid_tgid();
	bpf_get_ns_current_pid_tgid(settings.namespace_device, settings.namespace_inode, &ids, sizeof(ids));
	return ids.pid;
}

static __always_inline void follow(u64 task)
{
	bpf_map_update_elem(&followed, &task, &(u32){ 0 }, BPF_ANY);
}

static __always_inline bool is_traced(u64 task)
{
	if (bpf_map_lookup_elem(&followed, &task))
		return true;

	/* With every task as the target, the seeds are those to leave out. */
	if (!bpf_map_lookup_elem(&seeds, &(u32){ thread_id() }))
		return settings.all_tasks;
	if (settings.all_tasks)
		return false;
	follow(task);
	return true;
}

/* This and the copy_ functions return false if the task's memory could not be read. */
static __always_inline bool read_word(const struct copier_call *call, u64 array, u64 index, u64 *word)
{
	u64 size = call->word_size;

	*word = 0;
	OPAQUE(size);
	return size <= sizeof(*word) && !bpf_probe_read_user(word, size, (const void *)(array + index * size));
}

static __always_inline void send(void *context, struct copy *copy, u64 size)
{
	copy->size = size;
	bpf_perf_event_output(context, &output, BPF_F_CURRENT_CPU, copy, sizeof(*copy) + size);
}

static __always_inline bool copy_string(void *context, struct copy *copy, u64 from, u32 limit)
{
	const u64 size = bpf_probe_read_user_str(copy->bytes, limit, (const void *)from);

	if (size > limit)
		return false;
	send(context, copy, size);
	return true;
}

static __always_inline bool copy_bytes(void *context, struct copy *copy, u64 from, u64 size, u8 limit)
{
	copy->whole_size = size;
	size = MIN(size, limit);
	OPAQUE(size);
	size &= UINT8_MAX;
	if (bpf_probe_read_user(copy->bytes, size, (const void *)from))
		return false;
	send(context, copy, size);
	return true;
}

static __always_inline bool copy_words(void *context, struct copier_scratch *scratch, u64 array)
{
	u64 word;

	scratch->copy.whole_size = 0;
	for (u64 i = 0;; i++) {
		scratch->copy.word = i;
		if (!read_word(&scratch->call, array, i, &word))
			return false;
		if (!word || i == MOST_COPIED_WORDS)
			break;
		if (!copy_string(context, &scratch->copy, word, LONGEST_COPIED_WORD))
			return false;
	}
	scratch->copy.whole_size = word != 0;
	send(context, &scratch->copy, 0);
	return true;
}

static __always_inline u64 argument_or(const struct copier_call *call, u64 index, u64 otherwise)
{
	OPAQUE(index);
	return index < SYSCALL_ARGUMENTS ? call->arguments[index] : otherwise;
}

static __always_inline bool copy_argument(void *context, struct copier_scratch *scratch, const struct copy_order *order,
                                          enum copy_attempt attempt)
{
	const struct copier_call *call = &scratch->call;
	const u64 pointer = argument_or(call, order->argument, 0);
	u64 from = pointer, size = argument_or(call, order->size_argument, order->limit), vector = pointer;

	if (!pointer)
		return true;
	scratch->copy.pointer = pointer;
	scratch->copy.argument = order->argument;
	scratch->copy.word = 0;
	switch (order->kind) {
	case COPY_STRING:
		return copy_string(context, &scratch->copy, pointer, LONGEST_COPY);
	case COPY_WORDS:
		return copy_words(context, scratch, pointer);
	case COPY_RESULT:
		if (attempt != AT_RETURN)
			return false;
		break;
	case COPY_MESSAGE: /* msg_iov and msg_iovlen */
		if (!read_word(call, pointer, 2, &vector) || !read_word(call, pointer, 3, &size))
			return false;
		__attribute__((fallthrough));
	case COPY_IOVEC:
		if (!size)
			return true;
		if (!read_word(call, vector, 0, &from) || !read_word(call, vector, 1, &size))
			return false;
	}
	return copy_bytes(context, &scratch->copy, from, size, order->limit);
}

static __always_inline bool copy_arguments(void *context, struct copier_scratch *scratch, const struct copy_plan *plan,
                                           enum copy_attempt attempt)
{
	scratch->copy.number = scratch->call.plan % SYSCALL_LIMIT;
	scratch->missed = false;
	for (int i = 0; i < COPIES_PER_CALL && plan->orders[i].kind != COPY_NOTHING; i++) {
		if (!copy_argument(context, scratch, &plan->orders[i], attempt))
			scratch->missed = true;
	}
	return !scratch->missed;
}

static __always_inline void read_register(u64 *to, u32 size, u64 registers, u16 offset)
{
	*to = 0;
	bpf_probe_read_kernel(to, size, (const void *)(registers + offset));
}

static __always_inline void read_arguments(struct copier_call *call, u64 registers, enum abi_kind abi)
{
	call->word_size = settings.abis[abi].word_size;
#pragma unroll
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		read_register(&call->arguments[i], settings.abis[abi].word_size, registers,
		              settings.abis[abi].argument_offsets[i]);
}

SEC("raw_tracepoint") int on_enter(struct bpf_raw_tracepoint_args *context)
{
	const u64 task = bpf_get_current_task(), registers = context->args[0], number = context->args[1];
	u64 mode;

	if (number >= SYSCALL_LIMIT || !is_traced(task))
		return 0;
	read_register(&mode, sizeof(mode), registers, settings.compat.offset);

	const enum abi_kind abi = (mode & settings.compat.mask) == settings.compat.value ? ABI_COMPAT : ABI_NATIVE;
	const u32 index = abi * SYSCALL_LIMIT + number;
	const struct copy_plan *plan = bpf_map_lookup_elem(&plans, &index);

	if (!plan || plan->orders[0].kind == COPY_NOTHING)
		return 0;

	struct copier_scratch *scratch = bpf_map_lookup_elem(&scratches, &(u32){ AT_ENTRY });

	if (!scratch)
		return 0;
	scratch->call.plan = index;
	read_arguments(&scratch->call, registers, abi);
	if (!copy_arguments(context, scratch, plan, AT_ENTRY))
		bpf_map_update_elem(&unread, &task, &scratch->call, BPF_ANY);
	return 0;
}

static __always_inline void retry(void *context, enum copy_attempt attempt)
{
	const u64 task = bpf_get_current_task();
	const struct copier_call *call = bpf_map_lookup_elem(&unread, &task);

	if (!call)
		return;

	struct copier_scratch *scratch = bpf_map_lookup_elem(&scratches, &(u32){ attempt });
	const struct copy_plan *plan = bpf_map_lookup_elem(&plans, &call->plan);

	if (!scratch || !plan)
		return;
	scratch->call = *call;
	if (copy_arguments(context, scratch, plan, attempt) || attempt == AT_RETURN)
		bpf_map_delete_elem(&unread, &task);
}

SEC("raw_tracepoint") int before_exec(void *context)
{
	retry(context, BEFORE_EXEC);
	return 0;
}

/* A program of this type runs before the tracepoint's samples are written, so its copies precede the result. */
SEC("tracepoint") int on_return(void *context)
{
	retry(context, AT_RETURN);
	return 1; /* zero would drop the sample */
}

/* The arguments are the parent and the child. */
SEC("raw_tracepoint") int on_fork(struct bpf_raw_tracepoint_args *context)
{
	if (is_traced(bpf_get_current_task()))
		follow(context->args[1]);
	return 0;
}

SEC("raw_tracepoint") int on_task_exit(UNUSED void *context)
{
	const u64 task = bpf_get_current_task();

	bpf_map_delete_elem(&followed, &task);
	bpf_map_delete_elem(&unread, &task);
	bpf_map_delete_elem(&seeds, &(u32){ thread_id() });
	return 0;
}
