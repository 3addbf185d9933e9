/*
 * Steps a real program one instruction at a time, notes its calls and returns, and holds the walker's answer against
 * them at every instruction.
 */
#include "tests/unit/stored-stack.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "arch/arch.h"
#include "util/unwind/unwinder.h"

#ifdef __x86_64__

#define OPTIMIZED " -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -Wl,-z,lazy "

struct tracee {
	char folder[32];
	pid_t pid;
	struct dsos dsos;
	struct task_view task;
	struct unwinder *unwinder;
	struct sample sample;
	u64 registers[20], pc, sp;
	u8 stack[16 * KIB];
	u64_vec calls; /* return addresses, outermost first */
	u64 seed;
};

static void read_maps(struct tracee *tracee)
{
	auto_free char *name = xasprintf("/proc/%d/maps", tracee->pid), *line = NULL;
	FILE *maps = fopen(name, "r");
	struct utsname system;
	size_t capacity = 0;

	assert_non_null(maps);
	uname(&system);
	while (getline(&line, &capacity, maps) > 0) {
		char access[8], path[256];
		struct map map = { 0 };

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %7s %" SCNx64 " %*s %*s %255s", &map.start, &map.end, access,
		           &map.pgoff, path) != 5 ||
		    access[2] != 'x')
			continue;

		const bool is_vdso = !strcmp(path, VDSO_NAME);
		const struct dso_identity identity = {
			.kind = is_vdso ? DSO_VDSO : DSO_FILE,
			.path = is_vdso && map.start <= UINT32_MAX ? VDSO_32_NAME : path,
			.os_release = system.release,
		};

		map.dso = dsos__get(&tracee->dsos, &identity);
		maps__insert(&tracee->task.maps, &map, ++tracee->dsos.last_serial);
	}
	fclose(maps);
}

static void take_sample(struct tracee *tracee)
{
	struct user_regs_struct r;

	assert_int_equal(ptrace(PTRACE_GETREGS, tracee->pid, NULL, &r), 0);

	const u64 registers[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.eflags,
		                  r.cs,  r.ss,  r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 };
	const struct iovec local = { tracee->stack, sizeof(tracee->stack) }, remote = { (void *)r.rsp, local.iov_len };
	const ssize_t size = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);
	const bool is_32_bit = r.cs == 0x23;

	memcpy(tracee->registers, registers, sizeof(registers));
	tracee->pc = r.rip;
	tracee->sp = r.rsp;
	tracee->sample = (struct sample){
		.cpumode = PERF_RECORD_MISC_USER,
		.user_regs = { is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		               arch_x86_64.unwind_registers, tracee->registers },
		.stack = tracee->stack,
		.stack_size = (u32)MAX(size, 0),
	};
	if (!maps__find(&tracee->task.maps, tracee->pc))
		read_maps(tracee);
}

static struct stored_stack walk(struct tracee *tracee)
{
	return store_stack(unwinder__walk(tracee->unwinder, &tracee->task, &tracee->sample));
}

static bool resume(const struct tracee *tracee, enum __ptrace_request how)
{
	int status;

	assert_int_equal(ptrace(how, tracee->pid, NULL, NULL), 0);
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	return WIFSTOPPED(status);
}

/* A call leaves the address of the next instruction on the stack and goes elsewhere. */
static bool step(struct tracee *tracee)
{
	const u64 pc = tracee->pc, sp = tracee->sp;

	if (!resume(tracee, PTRACE_SINGLESTEP))
		return false;
	take_sample(tracee);

	const bool is_32_bit = tracee->sample.user_regs.abi == PERF_SAMPLE_REGS_ABI_32;
	const u64 top = is_32_bit ? load_u32(tracee->stack) : load_u64(tracee->stack);

	if (tracee->sp == sp - (is_32_bit ? 4 : 8) && top - pc - 2 < 8 && tracee->pc != top)
		vec_push(&tracee->calls, top);
	else if (tracee->sp > sp && tracee->calls.count && tracee->pc == *vec_last(&tracee->calls))
		tracee->calls.count--;
	return true;
}

/* Whatever a walk gives must be the start of the true stack, and all of it if the walk calls itself whole. */
static bool check_walk(struct tracee *tracee)
{
	const struct stored_stack stack = walk(tracee);
	const bool is_whole = stack.end == UNWIND_WHOLE;
	const size_t callers = stack.length - 2 - !is_whole;
	bool is_right = stack.ips[1] == tracee->pc &&
	                (is_whole ? callers == tracee->calls.count : callers <= tracee->calls.count);

	for (size_t i = 0; is_right && i < callers; i++)
		is_right = stack.ips[2 + i] == tracee->calls.items[tracee->calls.count - 1 - i];
	if (!is_right) {
		const struct map *map = maps__find(&tracee->task.maps, tracee->pc);

		print_error("at offset %#" PRIx64 " of %s: %zu callers for %zu, end %d\n", map__offset(map, tracee->pc),
		            map->dso->name, callers, tracee->calls.count, stack.end);
	}
	assert_true(is_right);
	return is_whole;
}

/* Real return addresses and stack addresses in the wrong places lead further astray than random bytes do. */
static void walk_damaged_sample(struct tracee *tracee)
{
	const u32 words = tracee->sample.stack_size / sizeof(u64);
	u64 *seed = &tracee->seed;

	for (u64 left = next_random(seed) % 200; left; left--) {
		const u64 choices[] = {
			random_of_any_width(seed),
			tracee->sp + next_random(seed) % 512 * 4,
			tracee->pc + next_random(seed) % 65536 - 32768,
			load_u64(tracee->stack + next_random(seed) % words * sizeof(u64)),
		};
		const u64 value = choices[next_random(seed) % ARRAY_SIZE(choices)];

		if (left % 16)
			memcpy(tracee->stack + next_random(seed) % MIN(words, 200) * sizeof(u64), &value,
			       sizeof(value));
		else
			tracee->registers[next_random(seed) % ARRAY_SIZE(tracee->registers)] = value;
	}
	tracee->sample.stack_size = (u32)(next_random(seed) % tracee->sample.stack_size);

	auto_free u8 *exact_copy = xmemdup(tracee->stack, tracee->sample.stack_size);

	tracee->sample.stack = exact_copy;

	const struct stored_stack stack = walk(tracee);

	assert_in_range(stack.length, 1, 4 + tracee->sample.stack_size / 2);
	assert_int_equal(stack.end == UNWIND_WHOLE, !is_context_marker(stack.ips[stack.length - 1]));
	for (u32 i = 2; i < stack.length; i++)
		assert_true(is_context_marker(stack.ips[i]) || maps__find(&tracee->task.maps, stack.ips[i]));
}

static void start(struct tracee *tracee, const char *compiler, const char *shape)
{
	auto_free char *program = xasprintf("%s/stacks", tracee->folder);
	auto_free char *command = xasprintf("%s -pthread tests/programs/stacks.c -o %s", compiler, program);
	int status;

	if (system(command)) {
		print_message("needs a toolchain for: %s\n", compiler);
		skip();
	}
	tracee->pid = fork();
	if (!tracee->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execle(program, program, shape, NULL, (char *[]){ NULL });
		_exit(1);
	}
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	if (!WIFSTOPPED(status)) {
		print_message("needs ptrace, and a kernel that runs the output of: %s\n", compiler);
		skip();
	}
	ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_EXITKILL);
}

static void follow_to_exit(struct tracee *tracee, u64 most_cut)
{
	u64 steps = 0, cut = 0;

	do {
		cut += !check_walk(tracee);
		if (++steps % 4 == 0)
			walk_damaged_sample(tracee);
	} while (step(tracee));
	assert_true(steps > 2000);
	assert_in_range(cut, 0, most_cut);
}

/* The start of a process takes most of the steps, so most tests begin in main() and trust the first walk. */
static void run_to_main(struct tracee *tracee)
{
	assert_true(resume(tracee, PTRACE_CONT));
	take_sample(tracee);

	const struct stored_stack stack = walk(tracee);

	assert_int_equal(stack.end, UNWIND_WHOLE);
	for (u32 i = stack.length - 1; i >= 2; i--)
		vec_push(&tracee->calls, stack.ips[i]);
}

static void check_from_main(struct tracee *tracee, const char *compiler, u64 most_cut)
{
	start(tracee, compiler, "stop-and-tour");
	run_to_main(tracee);
	follow_to_exit(tracee, most_cut);
}

/* As PEBS and IBS report it: an earlier address among the interrupt's registers, and the right one in the chain. */
static void precise_samples_with_skid(void **state)
{
	struct tracee *tracee = *state;
	u64 earlier[20] = { 0 }, steps = 0, whole_without_chain = 0;

	start(tracee, "gcc" OPTIMIZED, "stop-and-tour");
	run_to_main(tracee);
	do {
		const u64 chain[] = { (u64)PERF_CONTEXT_USER, tracee->pc };
		u64 *precise = &earlier[steps++ % ARRAY_SIZE(earlier)];

		tracee->sample.ip = tracee->registers[unwind_abi_x86_64.pc_perf_number] = *precise ?: tracee->pc;
		whole_without_chain += walk(tracee).end == UNWIND_WHOLE;
		tracee->sample.chain = chain;
		tracee->sample.chain_length = ARRAY_SIZE(chain);
		assert_true(check_walk(tracee));
		*precise = tracee->pc;
	} while (step(tracee));
	assert_true(steps > 2000);
	assert_in_range(whole_without_chain, 0, steps * 9 / 10);
}

static int set_up(void **state)
{
	struct tracee *tracee = *state = xcalloc(1, sizeof(*tracee));

	tracee->seed = 1;
	tracee->unwinder = unwinder__new(NULL, UNWINDER_BUILT_IN);
	tracee->dsos.options.buildid_dir = strcpy(tracee->folder, "/tmp/test-unwind-XXXXXX");
	return !mkdtemp(tracee->folder);
}

static int tear_down(void **state)
{
	struct tracee *tracee = *state;
	auto_free char *program = xasprintf("%s/stacks", tracee->folder);

	unlink(program);
	rmdir(tracee->folder);
	unwinder__delete(tracee->unwinder);
	maps__release(&tracee->task.maps);
	dsos__free(&tracee->dsos);
	vec_free(&tracee->calls);
	free(tracee);
	return 0;
}

static void a_whole_process_from_the_loaders_entry(void **state)
{
	start(*state, "gcc" OPTIMIZED, "tour");
	take_sample(*state);
	follow_to_exit(*state, 0);
}

#define BUILT_WITH(name, compiler, most_cut)                                                                           \
	static void name(void **state)                                                                                 \
	{                                                                                                              \
		check_from_main(*state, compiler, most_cut);                                                           \
	}

BUILT_WITH(frame_pointers, "gcc -O0", 0)
BUILT_WITH(lld_and_clang, "clang -fuse-ld=lld" OPTIMIZED, 0)
BUILT_WITH(mold, "gcc -fuse-ld=mold" OPTIMIZED, 0)
BUILT_WITH(gold, "gcc -fuse-ld=gold" OPTIMIZED, 0)
BUILT_WITH(branch_tracking_plt, "gcc -fcf-protection -Wl,-z,ibtplt" OPTIMIZED, 0)
BUILT_WITH(static_binary, "gcc -static" OPTIMIZED, 0)
BUILT_WITH(debug_frame_only, "gcc -g -gz -fno-asynchronous-unwind-tables" OPTIMIZED, 0)
BUILT_WITH(i386_task, "gcc -m32" OPTIMIZED, 0)
BUILT_WITH(i386_lld, "gcc -m32 -fuse-ld=lld" OPTIMIZED, 0)
BUILT_WITH(i386_static, "gcc -m32 -static" OPTIMIZED, 0)

/* The instructions of a function that realigns its stack do not tell enough. */
BUILT_WITH(no_cfi_at_all, "gcc -fno-asynchronous-unwind-tables" OPTIMIZED, 100)

#define STEPPED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		STEPPED(a_whole_process_from_the_loaders_entry),
		STEPPED(precise_samples_with_skid),
		STEPPED(frame_pointers),
		STEPPED(lld_and_clang),
		STEPPED(mold),
		STEPPED(gold),
		STEPPED(branch_tracking_plt),
		STEPPED(static_binary),
		STEPPED(debug_frame_only),
		STEPPED(no_cfi_at_all),
		STEPPED(i386_task),
		STEPPED(i386_lld),
		STEPPED(i386_static),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

TEST(stepping)
{
	print_message("needs an x86-64 machine\n");
	skip();
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(stepping) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
