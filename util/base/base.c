#include "util/base/base.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE_SIZE (2 * MIB)

/* How far malloc's heaps grow at a time. It is also the size and the alignment of a thread's. */
#define HEAP_STEP (64 * MIB)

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
 * all of its pages: a mapping that is split in parts cannot be moved, and realloc() would copy it. A block
 * in a heap also brings the advice to the rest of that heap's step.
 */
static void *with_huge_pages(void *memory, size_t size)
{
	if (unlikely(size >= HUGE_PAGE_SIZE) && memory) {
		const size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
		const uintptr_t start = (uintptr_t)memory - before;
		const uintptr_t end = (uintptr_t)memory + malloc_usable_size(memory);

		madvise((void *)start, (size < OWN_MAPPING_SIZE ? ALIGN_UP(end, HEAP_STEP) : end) - start,
		        MADV_HUGEPAGE);
	}
	return memory;
}

/*
 * A fault on a small page costs 15 times as much for each byte. The heap's first page is in use already, so a block
 * that is never touched or freed takes the rest, up to where a huge page can begin.
 */
static void skip_to_huge_pages(size_t heap_alignment)
{
	void *probe = xmalloc(4 * KIB);
	const uintptr_t start = (uintptr_t)probe, boundary = ALIGN_UP(start, HUGE_PAGE_SIZE);

	free(probe);
	if (start % heap_alignment >= HUGE_PAGE_SIZE)
		return;
	madvise((void *)boundary, HEAP_STEP - HUGE_PAGE_SIZE, MADV_HUGEPAGE);

	void *rest = xmalloc(boundary - start);

	/* The probe may have found a mere gap. */
	if ((uintptr_t)rest != start)
		free(rest);
}

void heap__prepare(void)
{
	/* Growing tables are freed and allocated again all the time. Keeping that memory saves faulting it in anew. */
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_STEP);
	mallopt(M_TOP_PAD, HEAP_STEP);
	skip_to_huge_pages(HUGE_PAGE_SIZE);
}

/* A heap that an earlier thread has left is past its start. */
void heap__prepare_thread(void)
{
	skip_to_huge_pages(HEAP_STEP);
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
	if (size < OWN_MAPPING_SIZE) {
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
	if (size < OWN_MAPPING_SIZE)
		free(table);
	else
		munmap(table, ALIGN_UP(size, HUGE_PAGE_SIZE));
}
