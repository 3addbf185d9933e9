/* Copies what the kernel's copy lacks of the current thread's stacks, as the kernel takes its sample. */
#include "util/bpf/thread.bpf.h"
#include "util/runtime/native/stacks.h"

MAP(goroutine_offsets, LRU_HASH, u32, s64, 8192); /* by pid, for each process that is read */

static u64 stack_word(UNUSED void *context, u64 address)
{
	u64 word;

	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

static void copy_stacks(void)
{
	struct task_struct *task = current_task();
	const s64 *offset = bpf_map_lookup_elem(&goroutine_offsets, &(u32){ process_id_of(task) });
	struct reading_message message;

	if (!offset)
		return;
	begin_reading(&message, task);

	const struct thread_stacks stacks =
		find_stacks(NULL, *offset, message.sp, thread_pointer_of(task), BPF_CORE_READ(task, mm, start_stack));

	message.own = pages_past_copy(message.sp, stacks.depth);
	message.other = pages_of(stacks.other_start, stacks.other_end);
	if (message.own.size || message.other.size)
		send_reading(&message, sizeof(message));
}

AT_EACH_SAMPLE(copy_stacks)
