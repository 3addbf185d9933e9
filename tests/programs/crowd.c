/*
 * Workloads of many things, each of which calls getppid() and faults once in touch().
 *
 * usage: crowd threads|processes|maps|faults COUNT [READY GO]
 * Threads all live at once. Maps are executable pages with an entry each in a perf map, and fault in their own code.
 * Faults happen under more stack than the kernel can copy, at a pace that a recorder can keep.
 * With READY and GO, the threads wait from the creation of the first file until the second exists.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 65536
#define CODE_SIZE 64       /* more than touch() has */
#define MAPS_AT_ONCE 20000 /* the kernel allows 65,530 */

static pthread_barrier_t barrier;

static char *fresh_page(void)
{
	return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((noinline)) void touch(volatile char *page)
{
	*page = 1;
}

static void work(void)
{
	touch(fresh_page());
	getppid();
}

static void *thread_main(void *unused)
{
	pthread_barrier_wait(&barrier);
	work();
	return unused;
}

static int threads(int count, const char *ready, const char *go)
{
	pthread_t *all = calloc(count, sizeof(*all));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 4 * PAGE);
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&all[i], &small, thread_main, NULL))
			return 1;
	}
	if (ready)
		close(creat(ready, 0600));
	while (go && access(go, F_OK))
		usleep(10000);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	return 0;
}

static int processes(int count, char *self)
{
	while (count--) {
		const pid_t pid = vfork();

		if (!pid) {
			execl(self, self, NULL);
			_exit(1);
		}
		if (pid < 0 || waitpid(pid, NULL, 0) < 0)
			return 1;
	}
	return 0;
}

static int maps(int count)
{
	const size_t size = (size_t)getpagesize();
	char *const area = mmap(NULL, 2 * size * count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char path[64], *const data = fresh_page();

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	printf("%s\n", path);
	for (int i = 0; i < count; i++) {
		char *code = area + 2 * size * i;

		if (i >= MAPS_AT_ONCE)
			mmap(code - 2 * size * MAPS_AT_ONCE, size, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
		if (mprotect(code, size, PROT_READ | PROT_WRITE | PROT_EXEC))
			return 1;
		memcpy(code, (void *)touch, CODE_SIZE);
		__builtin___clear_cache(code, code + CODE_SIZE);
		fprintf(map, "%lx %x generated_%d\n", (unsigned long)code, CODE_SIZE, i);
		madvise(data, size, MADV_DONTNEED);
		((void (*)(char *))code)(data);
	}
	return fclose(map);
}

static int faults(int count)
{
	/* Written all through, because the kernel's copy ends at the first page that is not present. */
	volatile char ballast[2 * PAGE];
	char *const page = fresh_page();

	for (size_t i = 0; i < sizeof(ballast); i++)
		ballast[i] = 0;
	while (count--) {
		madvise(page, PAGE, MADV_DONTNEED);
		touch(page);
		usleep(50);
	}
	return ballast[0];
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		work();
		return 0;
	}
	if (!strcmp(argv[1], "threads"))
		return threads(atoi(argv[2]), argv[3], argc > 4 ? argv[4] : NULL);
	if (!strcmp(argv[1], "faults"))
		return faults(atoi(argv[2]));
	return !strcmp(argv[1], "maps") ? maps(atoi(argv[2])) : processes(atoi(argv[2]), argv[0]);
}
