#include "util/bpf/copier-programs.h"

#define CONTEXT R6
#define SCRATCH R7
#define PLAN R8
#define COUNTER R9

/* Words on the stack. */
#define TASK (-8)
#define KEY (-16)
#define POINTER (-24)
#define SIZE (-32)
#define WORD (-40)

#define CALL_FIELD(field) (int)offsetof(struct copier_scratch, call.field)
#define COPY_FIELD(field) (int)(offsetof(struct copier_scratch, copy) + offsetof(struct copy, field))
#define MISSED (int)offsetof(struct copier_scratch, missed)

struct builder {
	struct bpf_code *code;
	const struct copier_setting *setting;
	enum copier_program program;
	int end;
};

/* Leaves the value's address, or zero, in R0. */
static void use_map(const struct builder *builder, enum bpf_func_id helper, enum copier_map map, int key)
{
	bpf_code__map(builder->code, R1, builder->setting->maps[map]);
	bpf_code__address(builder->code, R2, FP, key);
	bpf_code__call(builder->code, helper);
}

static void set_entry(const struct builder *builder, enum copier_map map, int key, enum bpf_register base, int value)
{
	bpf_code__address(builder->code, R3, base, value);
	bpf_code__op(builder->code, BPF_MOV, R4, BPF_ANY);
	use_map(builder, BPF_FUNC_map_update_elem, map, key);
}

static void find_or_end(const struct builder *builder, enum copier_map map, int key, enum bpf_register to)
{
	use_map(builder, BPF_FUNC_map_lookup_elem, map, key);
	bpf_code__jump_if(builder->code, R0, BPF_JEQ, 0, builder->end);
	bpf_code__op_register(builder->code, BPF_MOV, to, R0);
}

/* Puts the thread's id, as perf sees it, in KEY. It is zero for a thread of another namespace. */
static void get_thread_id(const struct builder *builder)
{
	struct bpf_code *code = builder->code;

	if (!builder->setting->namespace_inode) {
		bpf_code__call(code, BPF_FUNC_get_current_pid_tgid);
		bpf_code__store(code, BPF_W, FP, KEY, R0);
		return;
	}
	bpf_code__constant(code, R1, builder->setting->namespace_device);
	bpf_code__constant(code, R2, builder->setting->namespace_inode);
	bpf_code__address(code, R3, FP, KEY);
	bpf_code__op(code, BPF_MOV, R4, sizeof(struct bpf_pidns_info));
	bpf_code__call(code, BPF_FUNC_get_ns_current_pid_tgid);
}

static void end_unless_traced(const struct builder *builder)
{
	const int traced = bpf_code__new_label(builder->code);

	use_map(builder, BPF_FUNC_map_lookup_elem, MAP_FOLLOWED, TASK);
	bpf_code__jump_if(builder->code, R0, BPF_JNE, 0, traced);
	get_thread_id(builder);
	use_map(builder, BPF_FUNC_map_lookup_elem, MAP_SEEDS, KEY);

	/* With every task as the target, the seeds are those to leave out. */
	bpf_code__jump_if(builder->code, R0, builder->setting->all_tasks ? BPF_JNE : BPF_JEQ, 0, builder->end);
	if (!builder->setting->all_tasks)
		set_entry(builder, MAP_FOLLOWED, TASK, FP, TASK);
	bpf_code__place(builder->code, traced);
}

/* Reads the task's word at index R3 from POINTER into WORD. */
static void read_word(struct bpf_code *code, int missed)
{
	bpf_code__load(code, BPF_W, R2, SCRATCH, CALL_FIELD(word_size));
	bpf_code__jump_if(code, R2, BPF_JGT, sizeof(u64), missed);
	bpf_code__op_register(code, BPF_MUL, R3, R2);
	bpf_code__load(code, BPF_DW, R1, FP, POINTER);
	bpf_code__op_register(code, BPF_ADD, R3, R1);
	bpf_code__store_constant(code, BPF_DW, FP, WORD, 0);
	bpf_code__address(code, R1, FP, WORD);
	bpf_code__call(code, BPF_FUNC_probe_read_user);
	bpf_code__jump_if(code, R0, BPF_JSLT, 0, missed);
}

static void read_member(struct bpf_code *code, s32 index, int to, int missed)
{
	bpf_code__op(code, BPF_MOV, R3, index);
	read_word(code, missed);
	bpf_code__load(code, BPF_DW, R1, FP, WORD);
	bpf_code__store(code, BPF_DW, FP, to, R1);
}

/* Sends the copy, which has R5 bytes. */
static void send_copy(const struct builder *builder)
{
	struct bpf_code *code = builder->code;

	bpf_code__store(code, BPF_H, SCRATCH, COPY_FIELD(size), R5);
	bpf_code__op(code, BPF_ADD, R5, sizeof(struct copy));
	bpf_code__op_register(code, BPF_MOV, R1, CONTEXT);
	bpf_code__map(code, R2, builder->setting->maps[MAP_OUTPUT]);
	bpf_code__constant(code, R3, BPF_F_CURRENT_CPU);
	bpf_code__address(code, R4, SCRATCH, COPY_FIELD(pointer));
	bpf_code__call(code, BPF_FUNC_perf_event_output);
}

static void copy_string(const struct builder *builder, int from, s32 limit, int missed)
{
	struct bpf_code *code = builder->code;

	bpf_code__address(code, R1, SCRATCH, COPY_FIELD(bytes));
	bpf_code__op(code, BPF_MOV, R2, limit);
	bpf_code__load(code, BPF_DW, R3, FP, from);
	bpf_code__call(code, BPF_FUNC_probe_read_user_str);
	bpf_code__op_register(code, BPF_MOV, R5, R0);
	bpf_code__jump_if(code, R5, BPF_JGT, limit, missed);
	send_copy(builder);
}

static void copy_bytes(const struct builder *builder, int order, int missed)
{
	struct bpf_code *code = builder->code;
	const int cut = bpf_code__new_label(code);

	bpf_code__load(code, BPF_DW, R1, FP, SIZE);
	bpf_code__store(code, BPF_W, SCRATCH, COPY_FIELD(whole_size), R1);
	bpf_code__load(code, BPF_B, COUNTER, PLAN, order + (int)offsetof(struct copy_order, limit));
	bpf_code__jump_if_register(code, R1, BPF_JGE, COUNTER, cut);
	bpf_code__op_register(code, BPF_MOV, COUNTER, R1);
	bpf_code__place(code, cut);
	bpf_code__op(code, BPF_AND, COUNTER, UINT8_MAX);
	bpf_code__address(code, R1, SCRATCH, COPY_FIELD(bytes));
	bpf_code__op_register(code, BPF_MOV, R2, COUNTER);
	bpf_code__load(code, BPF_DW, R3, FP, POINTER);
	bpf_code__call(code, BPF_FUNC_probe_read_user);
	bpf_code__jump_if(code, R0, BPF_JSLT, 0, missed);
	bpf_code__op_register(code, BPF_MOV, R5, COUNTER);
	send_copy(builder);
}

static void copy_words(const struct builder *builder, int missed)
{
	struct bpf_code *code = builder->code;
	const int again = bpf_code__new_label(code), last = bpf_code__new_label(code),
		  ended = bpf_code__new_label(code);

	bpf_code__op(code, BPF_MOV, COUNTER, 0);
	bpf_code__store_constant(code, BPF_W, SCRATCH, COPY_FIELD(whole_size), 0);
	bpf_code__place(code, again);
	bpf_code__store(code, BPF_B, SCRATCH, COPY_FIELD(word), COUNTER);
	bpf_code__op_register(code, BPF_MOV, R3, COUNTER);
	read_word(code, missed);
	bpf_code__load(code, BPF_DW, R1, FP, WORD);
	bpf_code__jump_if(code, R1, BPF_JEQ, 0, ended);
	bpf_code__jump_if(code, COUNTER, BPF_JEQ, MOST_COPIED_WORDS, last);
	copy_string(builder, WORD, LONGEST_COPIED_WORD, missed);
	bpf_code__op(code, BPF_ADD, COUNTER, 1);
	bpf_code__jump(code, again);
	bpf_code__place(code, last);
	bpf_code__store_constant(code, BPF_W, SCRATCH, COPY_FIELD(whole_size), 1);
	bpf_code__place(code, ended);
	bpf_code__op(code, BPF_MOV, R5, 0);
	send_copy(builder);
}

/* Puts the argument that the plan's byte at `index` names in R1, and the byte in R2. */
static void get_argument(struct bpf_code *code, int index, int absent)
{
	bpf_code__load(code, BPF_B, R2, PLAN, index);
	bpf_code__jump_if(code, R2, BPF_JGE, SYSCALL_ARGUMENTS, absent);
	bpf_code__op_register(code, BPF_MOV, R1, R2);
	bpf_code__op(code, BPF_LSH, R1, 3);
	bpf_code__op_register(code, BPF_ADD, R1, SCRATCH);
	bpf_code__load(code, BPF_DW, R1, R1, CALL_FIELD(arguments));
}

/* Fills POINTER and SIZE. */
static void begin_copy(struct bpf_code *code, int order, int done)
{
	const int sized = bpf_code__new_label(code);

	get_argument(code, order + (int)offsetof(struct copy_order, argument), done);
	bpf_code__jump_if(code, R1, BPF_JEQ, 0, done);
	bpf_code__store(code, BPF_DW, FP, POINTER, R1);
	bpf_code__store(code, BPF_DW, SCRATCH, COPY_FIELD(pointer), R1);
	bpf_code__store(code, BPF_B, SCRATCH, COPY_FIELD(argument), R2);
	bpf_code__store_constant(code, BPF_B, SCRATCH, COPY_FIELD(word), 0);
	bpf_code__load(code, BPF_B, R1, PLAN, order + (int)offsetof(struct copy_order, limit));
	get_argument(code, order + (int)offsetof(struct copy_order, size_argument), sized);
	bpf_code__place(code, sized);
	bpf_code__store(code, BPF_DW, FP, SIZE, R1);
}

static void carry_out_order(const struct builder *builder, int order, int all_done)
{
	struct bpf_code *code = builder->code;
	const int done = bpf_code__new_label(code), missed = bpf_code__new_label(code);
	const int string = bpf_code__new_label(code), words = bpf_code__new_label(code);
	const int iovec = bpf_code__new_label(code), bytes = bpf_code__new_label(code);

	bpf_code__load(code, BPF_B, R0, PLAN, order + (int)offsetof(struct copy_order, kind));
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_NOTHING, all_done);
	begin_copy(code, order, done);
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_STRING, string);
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_BYTES, bytes);
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_RESULT, builder->program == PROGRAM_RETURN ? bytes : missed);
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_WORDS, words);
	bpf_code__jump_if(code, R0, BPF_JEQ, COPY_IOVEC, iovec);

	/* msg_iovlen and msg_iov */
	read_member(code, 3, SIZE, missed);
	read_member(code, 2, POINTER, missed);
	bpf_code__place(code, iovec);
	bpf_code__load(code, BPF_DW, R1, FP, SIZE);
	bpf_code__jump_if(code, R1, BPF_JEQ, 0, done);
	read_member(code, 1, SIZE, missed);
	read_member(code, 0, POINTER, missed);
	bpf_code__place(code, bytes);
	copy_bytes(builder, order, missed);
	bpf_code__jump(code, done);

	bpf_code__place(code, string);
	copy_string(builder, POINTER, LONGEST_COPY, missed);
	bpf_code__jump(code, done);

	bpf_code__place(code, words);
	copy_words(builder, missed);
	bpf_code__jump(code, done);

	bpf_code__place(code, missed);
	bpf_code__store_constant(code, BPF_DW, SCRATCH, MISSED, 1);
	bpf_code__place(code, done);
}

/* Leaves in R0 whether something could not be read. */
static void carry_out_plan(const struct builder *builder)
{
	struct bpf_code *code = builder->code;
	const int done = bpf_code__new_label(code);

	bpf_code__store_constant(code, BPF_DW, SCRATCH, MISSED, 0);
	bpf_code__load(code, BPF_W, R1, SCRATCH, CALL_FIELD(plan));
	bpf_code__op(code, BPF_AND, R1, SYSCALL_LIMIT - 1);
	bpf_code__store(code, BPF_H, SCRATCH, COPY_FIELD(number), R1);
	for (int i = 0; i < COPIES_PER_CALL; i++)
		carry_out_order(builder, i * (int)sizeof(struct copy_order), done);
	bpf_code__place(code, done);
	bpf_code__load(code, BPF_DW, R0, SCRATCH, MISSED);
}

/* One program may interrupt another, so each has its own. */
static void get_scratch(const struct builder *builder)
{
	bpf_code__store_constant(builder->code, BPF_W, FP, KEY, builder->program);
	find_or_end(builder, MAP_SCRATCH, KEY, SCRATCH);
}

/* The context of sys_enter holds the registers' address and the call's number. */
static void read_register(struct bpf_code *code, u16 offset, s32 size, enum bpf_register base, int to)
{
	bpf_code__store_constant(code, BPF_DW, base, to, 0);
	bpf_code__address(code, R1, base, to);
	bpf_code__op(code, BPF_MOV, R2, size);
	bpf_code__load(code, BPF_DW, R3, CONTEXT, 0);
	bpf_code__op(code, BPF_ADD, R3, offset);
	bpf_code__call(code, BPF_FUNC_probe_read_kernel);
}

static void describe_call(const struct builder *builder, enum abi_kind kind)
{
	const struct syscall_abi *abi = builder->setting->arch->abis[kind];
	struct bpf_code *code = builder->code;

	bpf_code__op(code, BPF_ADD, COUNTER, (s32)kind * SYSCALL_LIMIT);
	bpf_code__store(code, BPF_W, FP, KEY, COUNTER);
	find_or_end(builder, MAP_PLANS, KEY, PLAN);
	bpf_code__load(code, BPF_B, R1, PLAN, offsetof(struct copy_order, kind));
	bpf_code__jump_if(code, R1, BPF_JEQ, COPY_NOTHING, builder->end);
	get_scratch(builder);
	bpf_code__store(code, BPF_W, SCRATCH, CALL_FIELD(plan), COUNTER);
	bpf_code__store_constant(code, BPF_W, SCRATCH, CALL_FIELD(word_size), abi->word_size);
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		read_register(code, abi->argument_offsets[i], abi->word_size, SCRATCH,
		              CALL_FIELD(arguments) + i * (int)sizeof(u64));
}

static void on_enter(const struct builder *builder)
{
	const struct syscall_arch *arch = builder->setting->arch;
	struct bpf_code *code = builder->code;
	const int compat = bpf_code__new_label(code), described = bpf_code__new_label(code);

	bpf_code__load(code, BPF_DW, COUNTER, CONTEXT, sizeof(u64));
	bpf_code__jump_if(code, COUNTER, BPF_JGE, SYSCALL_LIMIT, builder->end);
	end_unless_traced(builder);
	read_register(code, arch->compat.offset, sizeof(u64), FP, WORD);
	bpf_code__load(code, BPF_DW, R1, FP, WORD);
	bpf_code__op(code, BPF_AND, R1, arch->compat.mask);
	bpf_code__jump_if(code, R1, BPF_JEQ, arch->compat.value, compat);
	describe_call(builder, ABI_NATIVE);
	bpf_code__jump(code, described);
	bpf_code__place(code, compat);
	describe_call(builder, ABI_COMPAT);
	bpf_code__place(code, described);
	carry_out_plan(builder);
	bpf_code__jump_if(code, R0, BPF_JEQ, 0, builder->end);
	set_entry(builder, MAP_UNREAD, TASK, SCRATCH, CALL_FIELD(arguments));
}

static void on_retry(const struct builder *builder)
{
	struct bpf_code *code = builder->code;

	find_or_end(builder, MAP_UNREAD, TASK, PLAN);
	get_scratch(builder);
	for (int at = 0; at < (int)sizeof(struct copier_call); at += sizeof(u64)) {
		bpf_code__load(code, BPF_DW, R1, PLAN, at);
		bpf_code__store(code, BPF_DW, SCRATCH, CALL_FIELD(arguments) + at, R1);
	}
	bpf_code__load(code, BPF_W, R1, SCRATCH, CALL_FIELD(plan));
	bpf_code__store(code, BPF_W, FP, KEY, R1);
	find_or_end(builder, MAP_PLANS, KEY, PLAN);
	carry_out_plan(builder);
	if (builder->program != PROGRAM_RETURN)
		bpf_code__jump_if(code, R0, BPF_JNE, 0, builder->end);
	use_map(builder, BPF_FUNC_map_delete_elem, MAP_UNREAD, TASK);
}

/* The context holds the parent and the child. */
static void on_fork(const struct builder *builder)
{
	end_unless_traced(builder);
	bpf_code__load(builder->code, BPF_DW, R1, CONTEXT, sizeof(u64));
	bpf_code__store(builder->code, BPF_DW, FP, TASK, R1);
	set_entry(builder, MAP_FOLLOWED, TASK, FP, TASK);
}

static void on_task_exit(const struct builder *builder)
{
	use_map(builder, BPF_FUNC_map_delete_elem, MAP_FOLLOWED, TASK);
	use_map(builder, BPF_FUNC_map_delete_elem, MAP_UNREAD, TASK);
	get_thread_id(builder);
	use_map(builder, BPF_FUNC_map_delete_elem, MAP_SEEDS, KEY);
}

void copier_program__assemble(enum copier_program program, const struct copier_setting *setting, struct bpf_code *code)
{
	static void (*const bodies[])(const struct builder *builder) = {
		[PROGRAM_ENTER] = on_enter, [PROGRAM_RETRY] = on_retry,         [PROGRAM_RETURN] = on_retry,
		[PROGRAM_FORK] = on_fork,   [PROGRAM_TASK_EXIT] = on_task_exit,
	};
	const struct builder builder = { code, setting, program, bpf_code__new_label(code) };

	bpf_code__op_register(code, BPF_MOV, CONTEXT, R1);
	bpf_code__call(code, BPF_FUNC_get_current_task);
	bpf_code__store(code, BPF_DW, FP, TASK, R0);
	bodies[program](&builder);
	bpf_code__place(code, builder.end);

	/* Zero would make a tracepoint drop its sample. */
	bpf_code__finish(code, 1);
}
