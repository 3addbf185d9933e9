#include "util/base/base.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE_SIZE (2 * MIB)
#define SMALLEST_HUGE_TABLE (1 * MIB)

_Noreturn void out_of_memory(void)
{
	fputs("perf: out of memory. Raise the limit (ulimit -v), or select fewer samples.\n", stderr);
	_exit(1);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/*
 * Huge pages save most of a big block's faults, and of its TLB misses when it is read at random. The advice covers
 * all of its pages: a mapping that is split in parts cannot be moved, and realloc() would copy it.
 */
static void *with_huge_pages(void *memory, size_t size)
{
	if (unlikely(size >= HUGE_PAGE_SIZE) && memory) {
		const size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);

		madvise((u8 *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
	}
	return memory;
}

void heap__use_huge_pages(void)
{
	/* Too large for any gap, so it lies where the heap goes on. */
	auto_free void *block = xmalloc(MIB);

	madvise((void *)ALIGN_UP((uintptr_t)block + MIB, HUGE_PAGE_SIZE), HEAP_STEP - HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

void *try_malloc(size_t size)
{
	return with_huge_pages(malloc(size ? size : 1), size);
}

void *xmalloc(size_t size)
{
	return checked(try_malloc(size));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return with_huge_pages(checked(reallocarray(old, count ? count : 1, size)), count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return checked(strndup(text, limit));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

void *table_alloc(size_t size)
{
	/* A first read would map the shared zero page, and the write after it would fault again. */
	if (size < SMALLEST_HUGE_TABLE) {
		void *small = xmalloc(size);

		explicit_bzero(small, size);
		return small;
	}

	/* Recent kernels align a mapping whose length is a multiple of the huge page size. */
	const size_t length = ALIGN_UP(size, HUGE_PAGE_SIZE);
	u8 *table = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (table == MAP_FAILED)
		out_of_memory();
	madvise(table, length, MADV_HUGEPAGE);
	for (size_t at = 0; at < length; at += HUGE_PAGE_SIZE)
		*(volatile u8 *)(table + at) = 0;
	return table;
}

void table_free(void *table, size_t size)
{
	if (size < SMALLEST_HUGE_TABLE)
		free(table);
	else
		munmap(table, ALIGN_UP(size, HUGE_PAGE_SIZE));
}
