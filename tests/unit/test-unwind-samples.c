/* Samples that no machine here produces on demand, laid out by the arm64 ABI in generated code. */
#include "tests/unit/stored-stack.h"
#include "tests/unit/unit.h"

#include "util/unwind/unwinder.h"

#define CODE UINT64_C(0xffff80000000)
#define STACK UINT64_C(0xffffe0000000)
#define MARKER ((u64)PERF_CONTEXT_USER)
#define SIGNED(address) (UINT64_C(0x5a) << 48 | (address))

/* The stack is four words, and the frame pointer is at its start. Returns where the last frame's part of it begins. */
static u32 assert_walk(const u64 stack[4], const u64 *kernel_chain, u32 kernel_length, enum unwind_end end,
                       const u64 *expected, u32 length)
{
	const u64 registers[] = { STACK, 0, STACK, CODE + 4 };
	const struct sample sample = {
		.cpumode = PERF_RECORD_MISC_USER,
		.user_regs = { PERF_SAMPLE_REGS_ABI_64, BIT(29) | BIT(30) | BIT(31) | BIT(32), registers },
		.stack = (const u8 *)stack,
		.stack_size = 4 * sizeof(u64),
		.chain = kernel_chain,
		.chain_length = kernel_length,
	};
	struct unwinder *unwinder = unwinder__new("aarch64", UNWINDER_BUILT_IN);
	struct dsos dsos = { 0 };
	struct dso *dso = dsos__get(&dsos, &(struct dso_identity){ .kind = DSO_JIT, .path = "generated" });
	struct task_view task = { 0 };

	maps__insert(&task.maps, &(struct map){ .start = CODE, .end = CODE + 4 * KIB, .pgoff = CODE, .dso = dso }, 1);

	const struct unwound_stack walked = unwinder__walk(unwinder, &task, &sample);
	const struct stored_stack found = store_stack(walked);
	const u32 offset = walked.entries[walked.length - 1].stack_offset;

	assert_int_equal(found.end, end);
	assert_int_equal(found.length, length);
	assert_memory_equal(found.ips, expected, length * sizeof(u64));
	unwinder__delete(unwinder);
	maps__release(&task.maps);
	dsos__free(&dsos);
	return offset;
}

#define LIST(...) (const u64[]){ __VA_ARGS__ }, sizeof((const u64[]){ __VA_ARGS__ }) / sizeof(u64)

TEST(authentication_codes_are_removed)
{
	const u64 stack[] = { STACK + 16, SIGNED(CODE + 8), STACK + 64, SIGNED(CODE + 12) };

	assert_walk(stack, NULL, 0, UNWIND_OUT_OF_STACK, LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, MARKER));
}

TEST(a_frames_part_of_the_stack_begins_above_its_callees_record)
{
	const u64 two[] = { STACK + 64, CODE + 8, 0, 0 }, three[] = { STACK + 16, CODE + 8, STACK + 64, CODE + 12 };

	assert_int_equal(assert_walk(two, NULL, 0, UNWIND_OUT_OF_STACK, LIST(MARKER, CODE + 4, CODE + 8, MARKER)), 16);
	assert_int_equal(
		assert_walk(three, NULL, 0, UNWIND_OUT_OF_STACK, LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, MARKER)),
		32);
}

TEST(a_loop_of_frame_pointers_ends)
{
	const u64 stack[] = { STACK + 16, CODE + 8, STACK, CODE + 12 };

	assert_walk(stack, NULL, 0, UNWIND_STUCK, LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, MARKER));
}

TEST(an_unmapped_caller_is_not_a_frame)
{
	const u64 stack[] = { STACK + 16, CODE + 8, STACK + 64, CODE + 4 * KIB };

	assert_walk(stack, NULL, 0, UNWIND_STUCK, LIST(MARKER, CODE + 4, CODE + 8, MARKER));
}

TEST(the_kernels_chain_is_used_only_if_it_agrees_with_the_copy)
{
	const u64 stack[] = { STACK + 16, CODE + 8, STACK + 64, CODE + 12 };

	assert_walk(stack, LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, SIGNED(CODE + 16), 1), UNWIND_OUT_OF_STACK,
	            LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, CODE + 16, MARKER));
	assert_walk(stack, LIST(MARKER, CODE + 4, CODE + 8, CODE + 20, CODE + 16), UNWIND_OUT_OF_STACK,
	            LIST(MARKER, CODE + 4, CODE + 8, CODE + 12, MARKER));
}

TEST(libunwind_refuses_a_foreign_machine)
{
	struct error err;

	assert_int_equal(unwinder__check("s390x", UNWINDER_LIBUNWIND, &err), -1);
	assert_contains(err.text, "the recording is from s390x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(authentication_codes_are_removed),
		cmocka_unit_test(a_frames_part_of_the_stack_begins_above_its_callees_record),
		cmocka_unit_test(a_loop_of_frame_pointers_ends),
		cmocka_unit_test(an_unmapped_caller_is_not_a_frame),
		cmocka_unit_test(the_kernels_chain_is_used_only_if_it_agrees_with_the_copy),
		cmocka_unit_test(libunwind_refuses_a_foreign_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
