/*
 * Loads a BPF program that spins in its main function and in a subprogram, prints "ready", and runs it until killed.
 * usage: busy-bpf plain|btf|traced     `btf` names the functions; `traced` also enters the subprogram by a trampoline
 */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET(dst, value)                                                                                                \
	{                                                                                                              \
		BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, value                                                          \
	}
#define DECREMENT(dst)                                                                                                 \
	{                                                                                                              \
		BPF_ALU64 | BPF_SUB | BPF_K, dst, 0, 0, 1                                                              \
	}
#define JUMP_UNLESS_ZERO(dst, by)                                                                                      \
	{                                                                                                              \
		BPF_JMP | BPF_JNE | BPF_K, dst, 0, by, 0                                                               \
	}
#define CALL(by)                                                                                                       \
	{                                                                                                              \
		BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, by                                                          \
	}
#define EXIT                                                                                                           \
	{                                                                                                              \
		BPF_JMP | BPF_EXIT, 0, 0, 0, 0                                                                         \
	}

static const struct bpf_insn spinner[] = {
	SET(0, 200), DECREMENT(0), JUMP_UNLESS_ZERO(0, -2), CALL(1), EXIT,
	SET(0, 200), DECREMENT(0), JUMP_UNLESS_ZERO(0, -2), EXIT,
};
static const struct bpf_insn tracer[] = { SET(0, 0), EXIT };

#define NAMES "\0int\0spin_in_the_main_function\0spin_in_a_subprogram"

/* int; an array and an enum, which a reader must step over; int (void); and the two functions. */
static const uint32_t types[] = {
	1,
	BTF_KIND_INT << 24,
	4,
	32,
	0,
	BTF_KIND_ARRAY << 24,
	0,
	1,
	1,
	2,
	0,
	BTF_KIND_ENUM << 24 | 1,
	4,
	1,
	0,
	0,
	BTF_KIND_FUNC_PROTO << 24,
	1,
	5,
	BTF_KIND_FUNC << 24,
	4,
	31,
	BTF_KIND_FUNC << 24,
	4,
};
static const struct bpf_func_info functions[] = { { 0, 5 }, { 5, 6 } };

static union bpf_attr attr;

static int bpf(enum bpf_cmd command)
{
	const int result = (int)syscall(SYS_bpf, command, &attr, sizeof(attr));

	if (result < 0) {
		printf("refused: command %d: %m\n", command);
		exit(1);
	}
	memset(&attr, 0, sizeof(attr));
	return result;
}

static int load_btf(void)
{
	const struct btf_header header = { BTF_MAGIC,    1, 0, sizeof(header), 0, sizeof(types), sizeof(types),
		                           sizeof(NAMES) };
	char bytes[sizeof(header) + sizeof(types) + sizeof(NAMES)];

	memcpy(bytes, &header, sizeof(header));
	memcpy(bytes + sizeof(header), types, sizeof(types));
	memcpy(bytes + sizeof(header) + sizeof(types), NAMES, sizeof(NAMES));
	attr.btf = (uintptr_t)bytes;
	attr.btf_size = sizeof(bytes);
	return bpf(BPF_BTF_LOAD);
}

static int load(enum bpf_prog_type type, const char *name, const struct bpf_insn *code, size_t size)
{
	attr.prog_type = type;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = (uint32_t)(size / sizeof(*code));
	attr.license = (uintptr_t) "GPL";
	strcpy(attr.prog_name, name);
	return bpf(BPF_PROG_LOAD);
}

int main(int argc, char **argv)
{
	static const char packet[64];

	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "plain") != 0) {
		const int btf = load_btf();

		attr.prog_btf_fd = (uint32_t)btf;
		attr.func_info = (uintptr_t)functions;
		attr.func_info_rec_size = sizeof(*functions);
		attr.func_info_cnt = 2;
	}

	const int program = load(BPF_PROG_TYPE_SOCKET_FILTER, "spinner", spinner, sizeof(spinner));

	if (!strcmp(argv[1], "traced")) {
		attr.expected_attach_type = BPF_TRACE_FENTRY;
		attr.attach_prog_fd = (uint32_t)program;
		attr.attach_btf_id = 6;

		const int entry = load(BPF_PROG_TYPE_TRACING, "tracer", tracer, sizeof(tracer));

		attr.raw_tracepoint.prog_fd = (uint32_t)entry;
		bpf(BPF_RAW_TRACEPOINT_OPEN);
	}
	puts("ready");
	fflush(stdout);
	for (;;) {
		attr.test.prog_fd = (uint32_t)program;
		attr.test.data_in = (uintptr_t)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 10000;
		bpf(BPF_PROG_TEST_RUN);
	}
}
