/*
 * Linked into a perf that writes the inputs of runtimes.c as it records: now and then, all the memory that a walk
 * reads goes to a file python-N or java-N in the current folder. Python must be recorded without BPF.
 */
#include <sys/uio.h>

#include "tests/fuzz/runtimes.h"
#include "util/base/file.h"

#define WALKS_FOR_EACH_FILE 100

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
#define WRAP(name) typeof(name) __real_##name, __wrap_##name
WRAP(process_vm_readv);
WRAP(python_reader__new);
WRAP(python_reader__read);
WRAP(jvm__step_out);

static __thread struct outbuf *captured;
static struct python *last_python;
static struct python_image *last_image;

static void put_part(u64 address, const void *bytes, size_t size)
{
	outbuf__put(captured, &(struct captured_part){ address, size }, sizeof(struct captured_part));
	outbuf__put(captured, bytes, size);
}

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *local, unsigned long count, const struct iovec *remote,
                                unsigned long remote_count, unsigned long flags)
{
	const ssize_t got = __real_process_vm_readv(pid, local, count, remote, remote_count, flags);

	if (captured && count == 1 && got > 0)
		put_part((uintptr_t)remote->iov_base, local->iov_base, (size_t)got);
	return got;
}

static bool begin_file(struct outbuf *out, const void *head, size_t size)
{
	static u32 walks;

	captured = __atomic_add_fetch(&walks, 1, __ATOMIC_RELAXED) % WALKS_FOR_EACH_FILE ? NULL : out;
	outbuf__put(out, head, size);
	return captured;
}

static void end_file(const char *kind)
{
	static u32 files;
	auto_free char *path = xasprintf("%s-%d-%u", kind, getpid(), __atomic_add_fetch(&files, 1, __ATOMIC_RELAXED));

	overwrite_file(path, captured->data, captured->size);
	captured = NULL;
}

struct python_reader *__wrap_python_reader__new(struct python *python, struct python_image *image)
{
	last_python = python;
	last_image = image;
	return __real_python_reader__new(python, image);
}

/* A reader and an image of its own have to read everything. */
struct thread_reading *__wrap_python_reader__read(struct python_reader *reader, const struct stopped_thread *thread)
{
	auto_outbuf struct outbuf out = { 0 };
	struct python_image image = { .program = last_image->program };

	if (begin_file(&out, &(struct captured_python){ image.program, *thread }, sizeof(struct captured_python))) {
		struct python_reader *own = __real_python_reader__new(last_python, &image);

		thread_reading__delete(__real_python_reader__read(own, thread));
		end_file("python");
		python_reader__delete(own);
		hashmap__free(&image.codes);
		arena__free(&image.arena);
	}
	return __real_python_reader__read(reader, thread);
}

static void capture_tables(struct jvm *jvm)
{
	auto_outbuf struct outbuf out = { 0 };
	struct error err;

	captured = &out;
	outbuf__put(&out, &(struct captured_java){ .structs = jvm->structs, .types = jvm->types },
	            sizeof(struct captured_java));
	jvm__read_layout(jvm, &err);
	end_file("java-tables");
}

enum runtime_step __wrap_jvm__step_out(struct jvm *jvm, struct walk *walk)
{
	const struct sample *sample = walk->sample;
	const struct vm_field *fields = (const struct vm_field *)&jvm->layout;
	struct captured_java head = { .machine = jvm->machine,
		                      .version = jvm->version,
		                      .mask = sample->user_regs.mask % BIT(33) };
	auto_outbuf struct outbuf out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(head.layout); i++) {
		head.layout[i][0] = fields[i].place;
		head.layout[i][1] = fields[i].size;
	}
	memcpy(head.registers, sample->user_regs.values, (size_t)__builtin_popcountll(head.mask) * sizeof(u64));
	if (!jvm->kept_bytes)
		capture_tables(jvm);
	if (!walk->is_exact || !begin_file(&out, &head, sizeof(head)))
		return __real_jvm__step_out(jvm, walk);
	put_part(walk->state.stack_start, sample->stack, MIN(sample->stack_size, 4 * KIB));
	jvm__forget_all(jvm);
	jvm__read_code_cache(jvm);

	const enum runtime_step step = __real_jvm__step_out(jvm, walk);

	end_file("java");
	return step;
}
/* NOLINTEND(bugprone-reserved-identifier) */
