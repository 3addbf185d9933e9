/* The walkers of CPython and HotSpot, on memory that capture.c took from real processes. */
#include <elf.h>
#include <stdio.h>
#include <sys/uio.h>

#include "arch/arch.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/runtimes.h"

#define MOST_PARTS 1024

struct memory_part {
	u64 address;
	struct cursor bytes;
};

static struct memory_part parts[MOST_PARTS];
static size_t part_count;

static void take_parts(struct cursor input)
{
	for (part_count = 0; part_count < MOST_PARTS && cursor__left(&input) >= sizeof(struct captured_part);
	     part_count++) {
		const u64 address = cursor__u64(&input), size = cursor__u64(&input);

		parts[part_count] =
			(struct memory_part){ address, cursor__split(&input, MIN(size, cursor__left(&input))) };
	}
}

static size_t copy_from_parts(u8 *to, u64 address, size_t size)
{
	size_t done = 0;

	for (size_t i = 0; i < part_count && done < size; i++) {
		const u64 skipped = address + done - parts[i].address, there = cursor__left(&parts[i].bytes);

		if (skipped >= there)
			continue;
		memcpy(to + done, parts[i].bytes.at + skipped, MIN(size - done, there - skipped));
		done += MIN(size - done, there - skipped);
		i = SIZE_MAX;
	}
	return done;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *local, unsigned long count, const struct iovec *remote,
                                unsigned long remote_count, unsigned long flags);

ssize_t __wrap_process_vm_readv(UNUSED pid_t pid, const struct iovec *local, unsigned long count,
                                const struct iovec *remote, UNUSED unsigned long remote_count,
                                UNUSED unsigned long flags)
{
	size_t total = 0;

	for (unsigned long i = 0; i < count; i++) {
		const size_t done = copy_from_parts(local[i].iov_base, (uintptr_t)remote[i].iov_base, local[i].iov_len);

		total += done;
		if (done < local[i].iov_len)
			break;
	}
	return total ? (ssize_t)total : -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* All of the process is generated code, so that any frame pointers give a native stack. */
struct scene {
	struct dsos dsos;
	struct runtime_host host;
	struct runtime_table table;
	struct task_view task;
};

static void scene__init(struct scene *scene)
{
	struct dso *code = dsos__get(&scene->dsos, &(struct dso_identity){ .kind = DSO_JIT, .path = "//anon" });

	scene->host.clock = CLOCK_MONOTONIC;
	scene->table.dso = dsos__get(&scene->dsos, &(struct dso_identity){ .kind = DSO_TABLE, .path = "[table]" });
	scene->table.address = FIRST_TABLE_ADDRESS;
	maps__insert(&scene->task.maps, &(struct map){ .start = 1, .end = FIRST_TABLE_ADDRESS, .dso = code }, 1);
}

static void scene__free(struct scene *scene)
{
	maps__release(&scene->task.maps);
	dsos__free(&scene->dsos);
}

/* Prints the functions, for the tests. Each of the runtime's frames must be one. */
static void check_stack(struct scene *scene, struct unwound_stack stack)
{
	for (u32 i = 0; i < stack.length; i++) {
		const u64 address = stack.entries[i].ip;
		const struct table_function *function =
			dso__table_function(scene->table.dso, address - FIRST_TABLE_ADDRESS);

		require(function || !is_table_address(address) || !i);
		if (function)
			puts(function->symbol.name);
	}
}

static void fuzz_python(const struct fuzz_input *input)
{
	struct cursor bytes = cursor__over(input->bytes, input->size, false);
	const void *head = cursor__take(&bytes, sizeof(struct captured_python));
	const struct unwind_abi *abi = arch__find(NULL)->unwind_abi;
	auto_struct(scene) scene = { 0 };
	struct captured_python captured;
	u64 registers[64] = { 0 };

	if (!head)
		return;
	memcpy(&captured, head, sizeof(captured));
	captured.thread.copy_size %= LARGEST_STACK_COPY;
	take_parts(bytes);
	scene__init(&scene);

	struct python_image image = { captured.program, .loop = 1, .loop_size = BIT(47) };
	struct python python = { &scene.host, scene.table, .readings.lock = PTHREAD_MUTEX_INITIALIZER,
		                 .lock = PTHREAD_MUTEX_INITIALIZER };
	struct python_reader *reader = python_reader__new(&python, &image);
	struct unwinder *unwinder = unwinder__new(NULL, UNWINDER_BUILT_IN);
	const struct sample sample = { .tid = captured.thread.tid,
		                       .cpumode = PERF_RECORD_MISC_USER,
		                       .user_regs = { PERF_SAMPLE_REGS_ABI_64, UINT64_MAX, registers } };

	registers[abi->pc_perf_number] = 1;
	registers[abi->perf_numbers[abi->stack_pointer]] = registers[abi->perf_numbers[abi->frame_pointer]] =
		captured.thread.sp;
	hashmap__slot(&python.images, image.program.serial, 0)->pointer = &image;
	readings__add(&python.readings, captured.thread.tid, python_reader__read(reader, &captured.thread));
	check_stack(&scene, python__splice(&python, 0, unwinder, &scene.task, &sample));

	python_reader__delete(reader);
	unwinder__delete(unwinder);
	readings__free(&python.readings);
	python_splicer__delete(python.splicers[0]);
	hashmap__free(&python.images);
	hashmap__free(&image.codes);
	arena__free(&image.arena);
}

static enum runtime_step step_out(void *jvm, struct walk *walk)
{
	return jvm__step_out(jvm, walk);
}

static void walk_java(struct scene *scene, struct jvm *jvm, const struct captured_java *captured)
{
	struct vm_field *fields = (struct vm_field *)&jvm->layout;
	struct unwinder *unwinder = unwinder__new(jvm->machine == EM_AARCH64 ? "aarch64" : "x86_64", UNWINDER_BUILT_IN);
	struct sample sample = { .cpumode = PERF_RECORD_MISC_USER,
		                 .user_regs = { PERF_SAMPLE_REGS_ABI_64, captured->mask % BIT(33),
		                                captured->registers },
		                 .stack = parts[0].bytes.at,
		                 .stack_size = (u32)cursor__left(&parts[0].bytes) };

	for (size_t i = 0; i < ARRAY_SIZE(captured->layout); i++) {
		const u8 size = (u8)MIN(captured->layout[i][1], sizeof(u64));

		fields[i] = (struct vm_field){ captured->layout[i][0], size, size == sizeof(u32), size };
	}
	jvm->version = (u32)captured->version;
	jvm__read_code_cache(jvm);
	unwinder__set_runtime(unwinder, (struct runtime_code){ step_out, jvm });

	/* The second walk checks what the first has read. */
	for (sample.time = 1; sample.time; sample.time = sample.time == 1 ? INT64_MAX : 0)
		check_stack(scene, unwinder__walk(unwinder, &scene->task, &sample));
	unwinder__delete(unwinder);
}

static void fuzz_java(const struct fuzz_input *input)
{
	struct cursor bytes = cursor__over(input->bytes, input->size, false);
	const void *head = cursor__take(&bytes, sizeof(struct captured_java));
	auto_struct(scene) scene = { 0 };
	struct captured_java captured;
	struct error err;

	if (!head)
		return;
	memcpy(&captured, head, sizeof(captured));
	take_parts(bytes);
	scene__init(&scene);

	struct jvm jvm = { &scene.host, scene.table, captured.structs, captured.types,
		           .machine = captured.machine == EM_AARCH64 ? EM_AARCH64 : EM_X86_64 };

	if (captured.version && part_count)
		walk_java(&scene, &jvm, &captured);
	else if (!jvm__read_layout(&jvm, &err))
		printf("HotSpot %u\n", jvm.version);
	jvm__forget_all(&jvm);
	process_memory__free(&jvm.memory);
}

const struct fuzz_target runtime_targets[] = {
	{ "python", fuzz_python, false },
	{ "java", fuzz_java, false },
	{ 0 },
};
