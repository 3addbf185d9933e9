/* A process has one vDSO, so a short-lived child trades its own for the 32-bit one and copies that out. */
#include "util/sys/vdso32.h"

#ifdef __x86_64__

#include <asm/prctl.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PAGE (4 * KIB)
#define ROOM (32 * PAGE)

struct range {
	u64 start, end;
};

/* The code, and the data pages that lie next to it. */
static struct range find_own_vdso(void)
{
	struct range found = { UINT64_MAX, 0 };
	FILE *maps = fopen("/proc/self/maps", "re");
	auto_free char *line = NULL;
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		char *dash;
		const u64 start = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);

		if (!strchr(line, '/') && (strstr(line, " [vdso]") || strstr(line, " [vvar")))
			found = (struct range){ MIN(found.start, start), MAX(found.end, end) };
	}
	if (maps)
		fclose(maps);
	return found;
}

/* Some of the data pages cannot be read, which a system call survives and a load does not. */
static _Noreturn void copy_in_child(struct range own, u8 *place, int fd)
{
	syscall(SYS_munmap, own.start, own.end - own.start);
	syscall(SYS_munmap, place, ROOM);
	if (syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, place) > 0) {
		for (size_t at = 0; at < ROOM; at += PAGE)
			syscall(SYS_write, fd, place + at, PAGE);
	}
	for (;;)
		syscall(SYS_exit_group, 0);
}

void *vdso32__copy(size_t *size)
{
	const struct range own = find_own_vdso();
	auto_close const int fd = memfd_create("vdso32", MFD_CLOEXEC);
	u8 *place = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *copy = NULL;

	if (place == MAP_FAILED)
		return NULL;

	/* Without an exit signal, code that waits for a workload never sees this child. */
	const long child = fd >= 0 && own.end - own.start <= ROOM ? syscall(SYS_clone, 0, NULL, NULL, NULL, NULL) : -1;

	if (!child)
		copy_in_child(own, place, fd);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid((pid_t)child, NULL, __WCLONE));

	const ssize_t length = pread(fd, place, ROOM, 0);

	for (ssize_t at = 0; !copy && at < length; at += PAGE) {
		*size = (size_t)(length - at);
		if (!memcmp(place + at, ELFMAG, SELFMAG))
			copy = xmemdup(place + at, *size);
	}
	munmap(place, ROOM);
	return copy;
}

#else

void *vdso32__copy(UNUSED size_t *size)
{
	return NULL;
}

#endif
