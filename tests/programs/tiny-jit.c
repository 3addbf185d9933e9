/*
 * A JIT with known answers. It puts each named function at one and the same address, announces it, and runs it for
 * 0.2 s of CPU time under a thread name equal to the function's. So a sample is right when its symbol is its comm.
 *
 * usage: tiny-jit map|dump|swapped-dump|quiet STEP...
 *   NAME    compile and run a function
 *   :fork   the child runs the current function on, as the parent goes to its next steps
 *   :child  the child does the remaining steps in the memory that it inherited
 *   :move   move the current function to another address and run it there
 *   :many   announce 100,000 functions that never run
 *   :brief  later functions run for 4 ms each
 *   :stall  later lines of the map get a time that is five ticks old, as when the kernel's timekeeper stalls
 *
 * It prints its pid and the address of its code.
 */
#include <byteswap.h>
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Counts its argument down to zero. */
#if defined(__x86_64__)
#define MACHINE EM_X86_64
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

#define CODE_SIZE 4096

static FILE *out;
static bool is_dump, swapped, stalls;
static uint64_t run_ns = 200000000;
static uint64_t code_index;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put32(uint32_t value)
{
	value = swapped ? bswap_32(value) : value;
	fwrite(&value, sizeof(value), 1, out);
}

static void put64(uint64_t value)
{
	value = swapped ? bswap_64(value) : value;
	fwrite(&value, sizeof(value), 1, out);
}

static void begin_record(uint32_t type, size_t body_size)
{
	put32(type);
	put32((uint32_t)(16 + body_size));
	put64(now(CLOCK_MONOTONIC));
}

static void open_output(const char *format)
{
	char path[64];

	if (!strcmp(format, "quiet"))
		return;
	is_dump = strstr(format, "dump");
	swapped = strstr(format, "swapped");
	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	out = fopen(path, "w+");
	if (!out || (is_dump && mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0) == MAP_FAILED)) {
		perror(path);
		exit(1);
	}
	if (!is_dump)
		return;
	put32(0x4a695444);
	put32(1);
	put32(40);
	put32(MACHINE);
	put32(0);
	put32((uint32_t)getpid());
	put64(now(CLOCK_MONOTONIC));
	put64(0);
}

/* In a jitdump, the function is line 7 of the file NAME.src. */
static void announce(uintptr_t address, const char *name)
{
	if (!is_dump) {
		fprintf(out, "%lx %zx %s\n", (unsigned long)address, sizeof(loop), name);
		return;
	}
	begin_record(2, 32 + strlen(name) + sizeof(".src"));
	put64(address);
	put64(1);
	put64(address);
	put32(7);
	put32(0);
	fprintf(out, "%s.src%c", name, 0);

	begin_record(0, 40 + strlen(name) + 1 + sizeof(loop));
	put32((uint32_t)getpid());
	put32((uint32_t)getpid());
	put64(address);
	put64(address);
	put64(sizeof(loop));
	put64(++code_index);
	fprintf(out, "%s%c", name, 0);
	fwrite(loop, sizeof(loop), 1, out);
}

static void announce_move(uintptr_t from, uintptr_t to)
{
	begin_record(1, 48);
	put32((uint32_t)getpid());
	put32((uint32_t)getpid());
	put64(to);
	put64(from);
	put64(to);
	put64(sizeof(loop));
	put64(code_index);
}

static void age_output(void)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);

	const uint64_t then = now(CLOCK_REALTIME) - 5 * (uint64_t)tick.tv_nsec;
	const struct timespec time = { (time_t)(then / 1000000000), (long)(then % 1000000000) };

	futimens(fileno(out), (const struct timespec[]){ time, time });
}

static void run(char *code)
{
	const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + run_ns;

	fflush(NULL);
	if (stalls)
		age_output();
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(long))code)(1000000);
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc < 2 || code == MAP_FAILED)
		return 1;
	open_output(argv[1]);
	printf("%d %lx\n", getpid(), (unsigned long)code);
	fflush(NULL);
	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[i], ":fork")) {
			if (fork()) {
				/* The times of a perf map cannot tell a line just after a fork from one just before. */
				usleep(50000);
				continue;
			}
			run(code);
			break;
		} else if (!strcmp(argv[i], ":child")) {
			if (fork())
				break;
			open_output(argv[1]);
			run(code);
		} else if (!strcmp(argv[i], ":move")) {
			announce_move((uintptr_t)code, (uintptr_t)code + 64);
			run(code += 64);
		} else if (!strcmp(argv[i], ":brief")) {
			run_ns = 4000000;
		} else if (!strcmp(argv[i], ":stall")) {
			stalls = true;
		} else if (!strcmp(argv[i], ":many")) {
			for (uintptr_t n = 0; n < 100000; n++)
				announce(0x10000 + n * 200, "unused");
		} else {
			if (out)
				announce((uintptr_t)code, argv[i]);
			prctl(PR_SET_NAME, argv[i]);
			run(code);
		}
	}
	fflush(NULL);
	wait(NULL);
	return 0;
}
