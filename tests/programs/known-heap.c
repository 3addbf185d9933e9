/* Allocates known amounts, each in a function of its own: known-heap MODE [ARGUMENT...] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MB 1000000L
#define SITE __attribute__((noipa))

void *mallocx(size_t size, int flags) __attribute__((weak));
void *rallocx(void *block, size_t size, int flags) __attribute__((weak));
void sdallocx(void *block, size_t size, int flags) __attribute__((weak));

static SITE void *keep(void *block)
{
	if (!block)
		abort();
	return block;
}

#define LEAK(name, ...)                                                                                                \
	static SITE void *name(void)                                                                                   \
	{                                                                                                              \
		return keep(__VA_ARGS__);                                                                              \
	}

LEAK(by_malloc, malloc(1001))
LEAK(by_calloc, calloc(2, 1001))
LEAK(by_realloc, realloc(keep(malloc(7)), 3003))
LEAK(by_reallocarray, reallocarray(NULL, 4, 1001))
LEAK(by_memalign, memalign(64, 5005))
LEAK(by_aligned_alloc, aligned_alloc(2, 6006))
LEAK(by_valloc, valloc(7007))
LEAK(by_posix_memalign, ({
	     void *block;
	     posix_memalign(&block, 256, 8008) ? NULL : block;
     }))
LEAK(by_mallocx, rallocx(mallocx(9, 0), 9009, 0))
LEAK(in_parent, malloc(1111))
LEAK(in_child, malloc(2222))
LEAK(before_exec, malloc(3333))
LEAK(in_thread, malloc(4444))
LEAK(leak_small, malloc(100))
LEAK(leak_large, malloc(MB))
LEAK(churn_small, malloc(28))
LEAK(temporary, malloc(50 * MB))

static void family(void)
{
	void *(*const sites[])(void) = { by_malloc,        by_calloc, by_realloc,        by_reallocarray, by_memalign,
		                         by_aligned_alloc, by_valloc, by_posix_memalign, by_mallocx };
	volatile size_t too_much = SIZE_MAX / 2;

	for (size_t i = 0; i < sizeof(sites) / sizeof(*sites); i++) {
		free(sites[i]());
		sites[i]();
	}
	sdallocx(by_malloc(), 1001, 0);
	errno = 0;
	if (malloc(too_much) || errno != ENOMEM || reallocarray(NULL, too_much, 4))
		abort();
}

static void *work(void *foreign)
{
	pthread_setname_np(pthread_self(), "worker");
	free(foreign);
	return in_thread();
}

/* The children's frees are not the parent's. */
static void tasks(char *self)
{
	void *inherited = in_parent();
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, work, by_malloc());
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	for (int execs = 0; execs < 2; execs++) {
		if (fork()) {
			wait(NULL);
			continue;
		}
		free(inherited);
		if (execs && before_exec())
			execl(self, self, "child", NULL);
		_exit(!in_child());
	}
}

/* A round is 128 bytes, so that a fixed stride would always meet the same call. */
static void planted(void)
{
	for (long i = 0; i < MB; i++) {
		leak_small();
		free(churn_small());
	}
	for (int i = 0; i < 100; i++)
		leak_large();
}

static SITE void below_unused_stack(void)
{
	char unused[40000];

	keep(unused);
	leak_large();
	keep(unused);
}

static void print_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("%ld.%09ld\n", now.tv_sec, now.tv_nsec);
}

static void phases(void)
{
	print_time();
	leak_large();

	void *block = temporary();

	print_time();
	free(block);
	print_time();
	leak_large();
}

/* It goes on when the file appears. */
static void linger(const char *path)
{
	leak_large();

	void *block = temporary();

	while (access(path, F_OK))
		usleep(5000);
	free(block);
	leak_large();
}

static void plugins(char **paths)
{
	for (; *paths; paths++) {
		void *plugin = keep(dlopen(*paths, RTLD_NOW));

		((void (*)(void))keep(dlsym(plugin, "run")))();
		dlclose(plugin);
	}
}

static void small(long count)
{
	void *blocks[64] = { 0 };

	for (long i = 0; i < count; i++) {
		free(blocks[i % 64]);
		blocks[i % 64] = malloc(16 + i % 7 * 16);
	}
	keep(blocks);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "family"))
		family();
	else if (!strcmp(mode, "tasks"))
		tasks(argv[0]);
	else if (!strcmp(mode, "child"))
		in_child();
	else if (!strcmp(mode, "planted"))
		planted();
	else if (!strcmp(mode, "sparse"))
		below_unused_stack();
	else if (!strcmp(mode, "phases"))
		phases();
	else if (!strcmp(mode, "linger"))
		linger(argv[2]);
	else if (!strcmp(mode, "plugins"))
		plugins(argv + 2);
	else if (!strcmp(mode, "small"))
		small(atol(argv[2]));
	else if (!strcmp(mode, "flood"))
		for (long i = atol(argv[2]); i; i--)
			free(leak_large());
	else
		return 2;
	return 0;
}
