/*
 * Takes an exact number of page faults in each of four functions. Usage: fault-shares ALPHA BETA GAMMA MAIN
 * -DSHIFTED moves the code, as a rebuild would. -DUNRELATED and -DCLONED give the functions other names.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(UNRELATED)
#define ALPHA "north"
#define BETA "south"
#elif defined(CLONED)
#define ALPHA "alpha.constprop.0"
#define BETA "beta.llvm.12345"
#else
#define ALPHA "alpha"
#define BETA "beta"
#endif

#ifdef SHIFTED
__attribute__((used)) static long padding(long value)
{
	return value * value + 12345;
}
#endif

static long page_size;

static inline __attribute__((always_inline)) void touch(volatile char *pages, long count, char value)
{
	for (long i = 0; i < count; i++)
		pages[i * page_size] = value;
}

void alpha(char *pages, long count) __asm__(ALPHA);
void beta(char *pages, long count) __asm__(BETA);
void gamma_ray(char *pages, long count);

__attribute__((noinline)) void alpha(char *pages, long count)
{
	touch(pages, count, 1);
}

__attribute__((noinline)) void beta(char *pages, long count)
{
	touch(pages, count, 2);
}

__attribute__((noinline)) void gamma_ray(char *pages, long count)
{
	touch(pages, count, 3);
}

static char *fresh_pages(long count)
{
	const size_t size = (size_t)((count + 1) * page_size);
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		exit(1);
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

int main(int argc, char **argv)
{
	long counts[4] = { 0 };

	page_size = sysconf(_SC_PAGESIZE);
	for (int i = 1; i < argc && i <= 4; i++)
		counts[i - 1] = strtol(argv[i], NULL, 10);
	alpha(fresh_pages(counts[0]), counts[0]);
	beta(fresh_pages(counts[1]), counts[1]);
	gamma_ray(fresh_pages(counts[2]), counts[2]);
	touch(fresh_pages(counts[3]), counts[3], 4);
	return 0;
}
