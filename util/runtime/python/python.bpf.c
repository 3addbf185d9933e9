/* Walks the Python frames of the current thread as the kernel takes its sample. */
#include "util/bpf/thread.bpf.h"
#include "util/runtime/python/walker.h"

#define THREADS_WORTH_REMEMBERING 8

MAP(programs, HASH, u32, struct python_program, 8192); /* by pid */
MAP(codes, LRU_HASH, u64, u32, 32768);                 /* the keys of those that were reported */
MAP(threads, LRU_HASH, u32, u64, 4096);                /* by tid: its state, where the search was long */
MAP(walkers, PERCPU_ARRAY, u32, struct python_walker, 1);
MAP(code_messages, PERCPU_ARRAY, u32, struct python_code_message, 1);
MAP(seen, PERCPU_ARRAY, u32, struct seen_objects, 1);

WALKER_INLINE bool python_reading__copy(UNUSED const struct python_reading *reading, void *to, u32 size, u64 address)
{
	return !bpf_probe_read_user(to, size, (const void *)address);
}

WALKER_INLINE bool python_reading__knows_code(UNUSED const struct python_reading *reading, u64 key)
{
	return bpf_map_lookup_elem(&codes, &key);
}

WALKER_INLINE void python_reading__report_code(const struct python_reading *reading)
{
	struct python_code_message *code = reading->code;
	const u64 size =
		offsetof(struct python_code_message, line_bytes) + at_most(code->lines.size, sizeof(code->line_bytes));

	if (!bpf_ringbuf_output(&messages, code, size, BPF_RB_NO_WAKEUP))
		bpf_map_update_elem(&codes, &code->key, &(u32){ 0 }, BPF_ANY);
}

/* perf learns of a fork only later. Until its own exec, a child has its parent's count of them. */
static const struct python_program *program_of(const struct task_struct *task)
{
	const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
	const struct python_program *program = bpf_map_lookup_elem(&programs, &(u32){ process_id_of(task) });

	if (program || BPF_CORE_READ(task, self_exec_id) != BPF_CORE_READ(parent, self_exec_id))
		return program;
	return bpf_map_lookup_elem(&programs, &(u32){ process_id_of(parent) });
}

static long search(UNUSED u32 index, const struct python_reading *reading)
{
	return !python_reading__search(reading);
}

static long step(UNUSED u32 index, const struct python_reading *reading)
{
	return !python_reading__step(reading);
}

static void walk_current_thread(void)
{
	struct task_struct *task = current_task();
	const struct python_program *program = program_of(task);

	if (!program)
		return;

	struct python_reading reading = { bpf_map_lookup_elem(&walkers, &(u32){ 0 }),
		                          bpf_map_lookup_elem(&code_messages, &(u32){ 0 }),
		                          bpf_map_lookup_elem(&seen, &(u32){ 0 }), NULL };
	struct python_walker *walker = reading.walker;

	if (!walker || !reading.code || !reading.seen)
		return;
	begin_reading(&walker->walk.head, task);
	walker->program = *program;
	walker->thread_pointer = thread_pointer_of(task);
	python_reading__begin(&reading);

	const u64 *thread = bpf_map_lookup_elem(&threads, &walker->walk.head.tid);

	if ((!thread || !python_reading__take_thread(&reading, *thread)) &&
	    call_in_loop(MOST_PYTHON_THREADS, search, &reading, 0) > THREADS_WORTH_REMEMBERING && walker->frame)
		bpf_map_update_elem(&threads, &walker->walk.head.tid, &walker->thread, BPF_ANY);
	if (!walker->frame)
		return;
	call_in_loop(2 * MOST_PYTHON_FRAMES, step, &reading, 0);

	const u64 sp = walker->walk.head.sp;

	walker->walk.head.own =
		pages_past_copy(sp, depth_of_stack(sp, walker->thread_pointer, BPF_CORE_READ(task, mm, start_stack)));
	send_reading(&walker->walk.head,
	             sizeof(walker->walk) + at_most(walker->walk.count, MOST_PYTHON_FRAMES) * sizeof(*walker->frames));
}

AT_EACH_SAMPLE(walk_current_thread)
