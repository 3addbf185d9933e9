/*
 * Code that a profiler cannot simply look up in a file. Each shape ends in outer(), inner() and spin(), which uses
 * 0.15 s of CPU time. Build it with -fno-optimize-sibling-calls, as a program or as a library.
 *
 * usage: odd-code [load|load-memfd|load-closed|load-deleted LIBRARY | exec-memfd PROGRAM] [move|move-to-memfd] SHAPE
 *   plain, thread, forever     the last says "ready" and spins until it is killed
 *   buffer [forever]           in a thread, below a buffer whose pages were never used
 *   exit                       from a handler of exit(), through a function that never returns
 *   lie function|middle|data|stack FILE   below wrong unwind information, which takes such a pointer for the caller
 *   thin|framed|opaque quiet|map|dump     below generated code without a frame pointer
 *   mapped                     below code in a mapped file that a jitdump names
 *   reused LIBRARY             in generated code, where an unloaded library's was
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa)) static
#define PAGE 4096
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

static volatile unsigned long sink;
static uint64_t duration = 150000000;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

FRAME void leaf(void)
{
	for (int i = 0; i < 200000; i++)
		sink += (unsigned long)i;
}

FRAME void spin(void)
{
	for (const uint64_t start = now(CLOCK_THREAD_CPUTIME_ID); now(CLOCK_THREAD_CPUTIME_ID) - start < duration;)
		leaf();
}

FRAME void inner(void)
{
	spin();
}

FRAME void outer(void)
{
	inner();
}

FRAME void *thread(void *unused)
{
	outer();
	return unused;
}

FRAME void *reader(void *unused)
{
	volatile char buffer[16384];

	buffer[0] = 0;
	outer();
	sink += buffer[0];
	return unused;
}

__attribute__((noreturn)) FRAME void never_returns(void)
{
	outer();
	for (;;)
		_exit(0);
}

FRAME void handler(void)
{
	never_returns();
}

/* Its unwind information misses the push. */
void liar(const void *word, void (*next)(void));
extern const char liar_middle[] __attribute__((visibility("hidden")));
__asm__(".text; .type liar, @function; liar: .cfi_startproc; push %rdi; .fill 8, 1, 0x90; liar_middle: call *%rsi;"
        "pop %rdi; ret; .fill 8, 1, 0x90; .cfi_endproc; .size liar, . - liar;"
        ".type bystander, @function; bystander: .cfi_startproc; ret; .cfi_endproc; .size bystander, 1");
extern const char bystander[] __attribute__((visibility("hidden")));

static void lie(const char *kind, const char *file)
{
	const char *data = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(file, O_RDONLY), 0);

	liar(*kind == 'f' ? bystander : *kind == 'm' ? liar_middle : *kind == 'd' ? data + 8 : (char *)&data, outer);
}

/* Each calls its argument. Only unwind information tells how the last returns: by a jump through a register. */
static const char thin[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
static const char framed[] = "\x55\x48\x83\xec\x20\x31\xed\xff\xd7\x48\x83\xc4\x20\x5d\x90\x90\x90\xc3";
static const char opaque[] = "\x48\x83\xec\x28\xff\xd7\x48\x83\xc4\x28\x59\x90\x90\x90\x90\xff\xe1";

/* A CIE, and an FDE for the 17 bytes that lie 24 before it, with a frame of 48 bytes from the fourth on. */
static const char opaque_eh_frame[] = "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
				      "\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x11\0\0\0\0\x44\x0e\x30\0\0\0";

static void announce(const char *how, const void *code, size_t size, int has_eh_frame)
{
	const uint32_t pid = (uint32_t)getpid();
	const uint64_t time = now(CLOCK_MONOTONIC);
	const uint32_t header[10] = { 0x4a695444, 1, 40, EM_X86_64, 0, pid };
	const uint64_t unwinding[] = { 4 | (40 + sizeof(opaque_eh_frame)) << 32, time, sizeof(opaque_eh_frame), 0, 0 };
	const uint64_t load[] = {
		(56 + sizeof("generated") + size) << 32, time, pid, (uintptr_t)code, (uintptr_t)code, size, 1
	};
	char path[64];

	if (*how == 'q')
		return;
	sprintf(path, *how == 'm' ? "/tmp/perf-%u.map" : "jit-%u.dump", pid);
	puts(path);

	FILE *out = fopen(path, "w+");

	if (*how == 'm') {
		fprintf(out, "%lx %zx generated\n", (unsigned long)code, size);
	} else {
		mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0);
		fwrite(header, sizeof(header), 1, out);
		fwrite(unwinding, sizeof(unwinding), has_eh_frame, out);
		fwrite(opaque_eh_frame, sizeof(opaque_eh_frame), has_eh_frame, out);
		fwrite(load, sizeof(load), 1, out);
		fwrite("generated", sizeof("generated"), 1, out);
		fwrite(code, size, 1, out);
	}
	fclose(out);
}

FRAME void call_generated(const char *shape, const char *how)
{
	const int is_file = *shape == 'm', fd = is_file ? open("image.bin", O_RDWR | O_CREAT, 0600) : -1;
	const char *bytes = *shape == 't' ? thin : *shape == 'o' ? opaque : framed;

	if (is_file && write(fd, bytes, strlen(bytes)) < 0)
		exit(1);

	void *code = mmap(NULL, PAGE, RWX, MAP_PRIVATE | (is_file ? 0 : MAP_ANONYMOUS), fd, 0);

	announce(how, memcpy(code, bytes, strlen(bytes)), strlen(bytes), bytes == opaque);
	((void (*)(void (*)(void)))code)(outer);
}

/* The page range of the code segment that holds range[0]. */
static int find_code(struct dl_phdr_info *info, size_t size, void *result)
{
	uintptr_t *range = result;

	(void)size;
	for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		const uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && range[0] - start < segment->p_memsz) {
			range[0] = start & -PAGE;
			range[1] = (start + segment->p_memsz + PAGE - 1) & -PAGE;
			return 1;
		}
	}
	return 0;
}

static void move_code(int to_memfd)
{
	uintptr_t range[2] = { (uintptr_t)leaf };

	dl_iterate_phdr(find_code, range);

	void *code = (void *)range[0];
	const size_t size = range[1] - range[0];
	const int fd = to_memfd ? memfd_create("text", 0) : -1;

	if (to_memfd && ftruncate(fd, (off_t)size))
		exit(1);

	void *copy = mmap(NULL, size, RWX, to_memfd ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);

	if (mremap(memcpy(copy, code, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code ||
	    mprotect(code, size, PROT_READ | PROT_EXEC))
		exit(1);
}

static void reuse(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	char *function = dlsym(library, "run");
	uintptr_t range[2] = { (uintptr_t)function };

	dl_iterate_phdr(find_code, range);
	dlclose(library);
	if (mmap((void *)range[0], range[1] - range[0], RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
	    MAP_FAILED)
		exit(1);
	((void (*)(long))memcpy(function, "\x48\xff\xcf\x75\xfb\xc3", 6))(300000000);
}

static int copy_to_memory(const char *path)
{
	const int fd = memfd_create("code", MFD_CLOEXEC);

	return sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30) > 0 ? fd : -1;
}

static int load(char **words)
{
	const int is_memfd = strstr(*words, "memfd") || strstr(*words, "closed");
	const int fd = is_memfd ? copy_to_memory(words[1]) : open(words[1], O_RDONLY);
	char path[64];

	if (strstr(*words, "deleted"))
		unlink(words[1]);
	sprintf(path, "/proc/self/fd/%d", fd);

	int (*function)(char **) = (int (*)(char **))dlsym(dlopen(path, RTLD_NOW), "run");

	if (strstr(*words, "closed"))
		close(fd);
	return function(words + 2);
}

__attribute__((noipa)) int run(char **words)
{
	const char *shape = *words;
	pthread_t worker;

	if (!strncmp(shape, "load", 4))
		return load(words);
	if (!strcmp(shape, "exec-memfd"))
		return fexecve(copy_to_memory(words[1]), words + 1, environ);
	if (!strncmp(shape, "move", 4)) {
		move_code(shape[4]);
		shape = *++words;
	}
	if (!strcmp(shape, "forever") || (!strcmp(shape, "buffer") && words[1])) {
		duration = UINT64_MAX;
		dprintf(1, "ready\n");
	}
	if (!strcmp(shape, "plain") || !strcmp(shape, "forever"))
		outer();
	else if (!strcmp(shape, "thread"))
		return pthread_create(&worker, NULL, thread, NULL) || pthread_join(worker, NULL);
	else if (!strcmp(shape, "buffer"))
		return pthread_create(&worker, NULL, reader, NULL) || pthread_join(worker, NULL);
	else if (!strcmp(shape, "exit"))
		exit(atexit(handler));
	else if (!strcmp(shape, "lie"))
		lie(words[1], words[2]);
	else if (!strcmp(shape, "reused"))
		reuse(words[1]);
	else
		call_generated(shape, words[1] ?: "dump");
	return 0;
}

int main(int argc, char **argv)
{
	return argc > 1 ? run(argv + 1) : 2;
}
