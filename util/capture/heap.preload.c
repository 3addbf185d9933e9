/*
 * The library that record --heap preloads. It stands before the program's allocator, and reports a sample of its
 * blocks; see heap-protocol.h.
 *
 * A thread's allocated bytes are cut into windows, and one random byte of each stands for the window. That is free of
 * bias for any pattern, and nearly exact for a long run of one call. A block as large as a window stands for itself.
 *
 * It must load with musl too, so it calls nothing that glibc's headers turn into a name of their own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/capture/heap-protocol.h"

/* The interval doubles when a run of samples comes too fast, and shrinks when one takes long. */
#define SMALLEST_INTERVAL (UINT64_C(4) << 10)
#define LARGEST_INTERVAL (UINT64_C(512) << 10)
#define RUN_SAMPLES 32
#define SHORTEST_RUN_NS UINT64_C(64000000)
#define LONGEST_RUN_NS (8 * SHORTEST_RUN_NS)

#define STACK_COPY_SIZE 65536
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#define NAP_NS 50000
#define PATIENCE_NS UINT64_C(5000000000)

/* A bit for every 8 bytes says whether a sampled block starts there. Each region's bits are mapped when needed. */
#define ADDRESS_BITS 48
#define REGION_BITS 30
#define GRANULE_BITS 3
#define REGION_MAP_SIZE (BIT(REGION_BITS - GRANULE_BITS) / 8)

#define MALLOCX_ALIGNMENT(flags) ((size_t)1 << ((flags)&63))
#define MALLOCX_ZERO 64

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)

/* F(name, parameters, arguments), and for operator new its alignment and whether it throws. */
#define OPERATORS_NEW(F, name)                                                                                         \
	F(name, (size_t size), (size), 1, true)                                                                        \
	F(name##RKSt9nothrow_t, (size_t size, void *tag), (size, tag), 1, false)                                       \
	F(name##St11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment, true)                  \
	F(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, void *tag), (size, alignment, tag),     \
	  alignment, false)
#define OPERATORS_DELETE(F, name)                                                                                      \
	F(name, (void *block), (block))                                                                                \
	F(name##m, (void *block, size_t size), (block, size))                                                          \
	F(name##RKSt9nothrow_t, (void *block, void *tag), (block, tag))                                                \
	F(name##St11align_val_t, (void *block, size_t alignment), (block, alignment))                                  \
	F(name##mSt11align_val_t, (void *block, size_t size, size_t alignment), (block, size, alignment))              \
	F(name##St11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, void *tag), (block, alignment, tag))
#define NEW_FUNCTIONS(F) OPERATORS_NEW(F, _Znwm) OPERATORS_NEW(F, _Znam)
#define ALIGNING_FUNCTIONS(F)                                                                                          \
	F(memalign, (size_t alignment, size_t size), (alignment, size))                                                \
	F(aligned_alloc, (size_t alignment, size_t size), (alignment, size))                                           \
	F(valloc, (size_t size), (size))                                                                               \
	F(pvalloc, (size_t size), (size))
#define FREEING_FUNCTIONS(F)                                                                                           \
	F(free_sized, (void *block, size_t size), (block, size))                                                       \
	F(free_aligned_sized, (void *block, size_t alignment, size_t size), (block, alignment, size))                  \
	F(dallocx, (void *block, int flags), (block, flags))                                                           \
	F(sdallocx, (void *block, size_t size, int flags), (block, size, flags))                                       \
	OPERATORS_DELETE(F, _ZdlPv) OPERATORS_DELETE(F, _ZdaPv)

#define ALLOCATING_MEMBER(name, parameters, ...) void *(*name)parameters;
#define FREEING_MEMBER(name, parameters, ...) void(*name) parameters;

/* The definitions after ours. Those of C++ and jemalloc are missing unless the program was linked with them. */
static struct {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	size_t (*malloc_usable_size)(void *block);
	void *(*mallocx)(size_t size, int flags);
	void *(*rallocx)(void *block, size_t size, int flags);
	ALIGNING_FUNCTIONS(ALLOCATING_MEMBER)
	NEW_FUNCTIONS(ALLOCATING_MEMBER)
	FREEING_FUNCTIONS(FREEING_MEMBER)
} next;

static struct {
	bool has_begun, has_page, is_configured, adapts;
	struct heap_pacing *pacing;
	u64 interval, run_start_ns, run_samples;
} process;

static u64 *regions[BIT(ADDRESS_BITS - REGION_BITS)];

static __thread __attribute__((tls_model("initial-exec"))) struct {
	u64 left;   /* before the window's chosen byte, or if that is past, before its end */
	u64 rest;   /* from the chosen byte to the end; zero once it is past */
	u64 window; /* its size; zero before the first */
	u64 random;
	uintptr_t touched; /* where touch_stack() last began */
	bool counted;      /* so that a function which calls another of ours counts its block once */
} thread;

static u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * 1000000000 + (u64)now.tv_nsec;
}

/* nanosleep() would let a thread be cancelled inside malloc(). */
static void wait_for_room(struct heap_pacing *pacing, u64 cost)
{
	struct heap_ring *ring = &pacing->rings[(unsigned int)sched_getcpu() % HEAP_RINGS];

	for (u64 since = 0;;) {
		const u64 drained = LOAD(ring->drained), held = LOAD(ring->sent) - drained, room = LOAD(pacing->room);

		if (!room || !held || held + cost <= room)
			break;
		since = since ?: now_ns();
		if (now_ns() - since > PATIENCE_NS)
			STORE(pacing->room, 0);
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	}
	__atomic_add_fetch(&ring->sent, cost, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) void report(u64 word, const void *block, u64 size, u64 bytes)
{
	const int saved = errno;

	if (process.pacing)
		wait_for_room(process.pacing, bytes ? process.pacing->allocation_cost : process.pacing->free_cost);
#if defined(__x86_64__)
	__asm__ volatile("movq %%rax, (%0)"
	                 :
	                 : "r"(word), "a"(HEAP_MAGIC), "b"(block), "c"(size), "d"(bytes)
	                 : "memory");
#elif defined(__aarch64__)
	register u64 x0 __asm__("x0") = HEAP_MAGIC, x1 __asm__("x1") = (u64)block;
	register u64 x2 __asm__("x2") = size, x3 __asm__("x3") = bytes;

	__asm__ volatile("str x0, [%0]" : : "r"(word), "r"(x0), "r"(x1), "r"(x2), "r"(x3) : "memory");
#else
	*(volatile uintptr_t *)(uintptr_t)word = (uintptr_t)block + size;
#endif
	errno = saved;
}

ALWAYS_INLINE u64 **region_of(const void *block)
{
	return &regions[(u64)(uintptr_t)block % BIT(ADDRESS_BITS) >> REGION_BITS];
}

ALWAYS_INLINE u64 granule_of(const void *block)
{
	return (uintptr_t)block % BIT(REGION_BITS) >> GRANULE_BITS;
}

/* A child does not inherit the marks: what its parent allocated stays its parent's. */
static bool mark(const void *block)
{
	u64 **region = region_of(block), *none = NULL;

	if (!LOAD(*region)) {
		u64 *bits = mmap(NULL, REGION_MAP_SIZE, PROT_READ | PROT_WRITE,
		                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (bits == MAP_FAILED)
			return false;
		madvise(bits, REGION_MAP_SIZE, MADV_NOHUGEPAGE);
		madvise(bits, REGION_MAP_SIZE, MADV_WIPEONFORK);
		if (!__atomic_compare_exchange_n(region, &none, bits, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			munmap(bits, REGION_MAP_SIZE);
	}
	__atomic_or_fetch(&LOAD(*region)[granule_of(block) / 64], BIT(granule_of(block) % 64), __ATOMIC_RELAXED);
	return true;
}

ALWAYS_INLINE bool is_marked(const void *block)
{
	const u64 *bits = LOAD(*region_of(block));

	return bits && LOAD(bits[granule_of(block) / 64]) >> granule_of(block) % 64 & 1;
}

static __attribute__((noinline)) void report_free(const void *block)
{
	__atomic_and_fetch(&LOAD(*region_of(block))[granule_of(block) / 64], ~BIT(granule_of(block) % 64),
	                   __ATOMIC_RELAXED);
	report(HEAP_FREED_WORD, block, 0, 0);
}

/* Call it before the block is freed, when no other thread can have its address yet. */
ALWAYS_INLINE void forget(const void *block)
{
	if (unlikely(is_marked(block)))
		report_free(block);
}

static u64 take_number(const char **text)
{
	u64 number = 0;

	while (**text >= '0' && **text <= '9')
		number = number * 10 + (u64)(*(*text)++ - '0');
	*text += **text == ',';
	return number;
}

static void configure(void)
{
	const char *text = getenv(HEAP_VARIABLE) ?: "";
	const u64 interval = take_number(&text), segment = take_number(&text), cookie = take_number(&text);
	struct heap_pacing *pacing = cookie ? shmat((int)segment, NULL, 0) : (void *)-1;

	/* After the recording, the number may be that of another segment. */
	if (pacing != (void *)-1 && pacing->cookie == cookie)
		process.pacing = pacing;
	else if (pacing != (void *)-1)
		shmdt(pacing);
	process.interval = interval ?: SMALLEST_INTERVAL;
	process.adapts = !interval;
	process.run_start_ns = now_ns();
	process.is_configured = true;
}

/* Threads may race here. Any interval is right, as long as it is fixed before its byte is chosen. */
static void adapt_interval(void)
{
	const u64 start = LOAD(process.run_start_ns), now = now_ns();
	u64 interval = LOAD(process.interval), elapsed = now - start;

	if (__atomic_add_fetch(&process.run_samples, 1, __ATOMIC_RELAXED) < RUN_SAMPLES && elapsed < LONGEST_RUN_NS)
		return;
	if (elapsed < SHORTEST_RUN_NS)
		interval *= 2;
	for (; elapsed >= LONGEST_RUN_NS; elapsed /= 2)
		interval /= 2;
	STORE(process.interval, MIN(MAX(interval, SMALLEST_INTERVAL), LARGEST_INTERVAL));
	STORE(process.run_samples, 0);
	STORE(process.run_start_ns, now);
}

static u64 random_below(u64 limit)
{
	u64 mixed = thread.random += UINT64_C(0x9e3779b97f4a7c15);

	for (int round = 0; round < 3; round++)
		mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd1b54a32d192ed03);
	return (u64)((unsigned __int128)mixed * limit >> 64);
}

static void begin_window(void)
{
	thread.window = LOAD(process.interval);
	thread.left = random_below(thread.window);
	thread.rest = thread.window - thread.left;
}

/* What a block stands for. `left` ends below the window's size, so a block of that size always comes here. */
static u64 weigh(u64 size)
{
	u64 bytes = 0;

	if (!thread.window) {
		thread.random = now_ns() ^ (u64)syscall(SYS_gettid) << 40;
		begin_window();
	}
	if (size >= thread.window)
		return size;
	while (size > thread.left) {
		size -= thread.left;
		bytes += thread.rest ? thread.window : 0;
		thread.left = thread.rest;
		thread.rest = 0;
		if (!thread.left)
			begin_window();
	}
	thread.left -= size;
	return bytes;
}

/* The kernel's copy would end at a page that was never used, and one sample may stand for any number of bytes. */
static void touch_stack(void)
{
	const uintptr_t page = (uintptr_t)__builtin_frame_address(0) & -(uintptr_t)getpagesize();

	if (page != thread.touched)
		madvise((void *)page, STACK_COPY_SIZE + (size_t)getpagesize(), MADV_POPULATE_READ);
	thread.touched = page;
}

static __attribute__((noinline)) void consider(const void *block, u64 size)
{
	const int saved = errno;

	if (!process.is_configured && environ)
		configure();

	const u64 bytes = process.has_page && process.is_configured ? weigh(size) : 0;

	if (bytes && mark(block)) {
		touch_stack();
		report(HEAP_ALLOCATED_WORD, block, size, bytes);
		if (process.adapts)
			adapt_interval();

		/* A thread that allocates only large blocks would never end its window. */
		if (size >= thread.window && thread.window != LOAD(process.interval))
			begin_window();
	}
	errno = saved;
}

ALWAYS_INLINE void *count(void *block, u64 size)
{
	thread.counted = true;
	if (likely(block && size <= thread.left))
		thread.left -= size;
	else if (block)
		consider(block, size);
	return block;
}

#define FIND(name, ...) *(void **)&next.name = dlsym(RTLD_NEXT, #name);

/* All at once, because dlsym() takes the loader's lock and overwrites the program's dlerror(). It may allocate. */
static __attribute__((noinline)) void begin(void)
{
	const int saved = errno;
	void *const page = (void *)HEAP_PAGE;

	process.has_begun = true;
	FIND(malloc)
	FIND(free)
	FIND(calloc)
	FIND(realloc)
	FIND(posix_memalign)
	FIND(malloc_usable_size)
	FIND(mallocx)
	FIND(rallocx)
	ALIGNING_FUNCTIONS(FIND)
	NEW_FUNCTIONS(FIND)
	FREEING_FUNCTIONS(FIND)
	while (dlerror())
		;
	process.has_page = mmap(page, HEAP_FREED_WORD + sizeof(u64) - HEAP_PAGE, PROT_READ | PROT_WRITE,
	                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == page;
	errno = saved;
}

/* The first call comes before any second thread, since starting one allocates. */
#define HAS_NEXT(name) (likely(next.name) || (!process.has_begun && (begin(), next.name)))

#define COUNT_ONCE(call, size)                                                                                         \
	({                                                                                                             \
		thread.counted = false;                                                                                \
		void *const made = (call);                                                                             \
		thread.counted ? made : count(made, size);                                                             \
	})

#define EXPORT(type, name, parameters)                                                                                 \
	__attribute__((visibility("default"))) type exported_##name parameters __asm__(#name);                         \
	type exported_##name parameters

static __attribute__((noinline)) void *allocate(size_t size)
{
	return HAS_NEXT(malloc) ? count(next.malloc(size), size) : NULL;
}

/* This and free() mostly only jump on, without a frame. */
EXPORT(void *, malloc, (size_t size))
{
	if (unlikely(size >= thread.left))
		return allocate(size);
	thread.left -= size;
	thread.counted = true;
	return next.malloc(size);
}

static __attribute__((noinline)) void release(void *block)
{
	forget(block);
	if (HAS_NEXT(free))
		next.free(block);
}

EXPORT(void, free, (void *block))
{
	if (unlikely(is_marked(block) || !next.free))
		release(block);
	else
		next.free(block);
}

EXPORT(void *, calloc, (size_t number, size_t size))
{
	return HAS_NEXT(calloc) ? COUNT_ONCE(next.calloc(number, size), number * size) : NULL;
}

/* A block that could not grow has been forgotten already, so it counts as new. */
static void *keep_on_failure(void *moved, void *block, size_t size)
{
	if (!moved && block && size)
		count(block, next.malloc_usable_size(block));
	return moved;
}

ALWAYS_INLINE void *resize(void *block, size_t size)
{
	forget(block);
	return HAS_NEXT(realloc) ? keep_on_failure(COUNT_ONCE(next.realloc(block, size), size), block, size) : NULL;
}

EXPORT(void *, realloc, (void *block, size_t size))
{
	return resize(block, size);
}

EXPORT(void *, reallocarray, (void *block, size_t number, size_t size))
{
	if (!__builtin_mul_overflow(number, size, &size))
		return resize(block, size);
	errno = ENOMEM;
	return NULL;
}

EXPORT(int, posix_memalign, (void **block, size_t alignment, size_t size))
{
	int code = ENOMEM;

	if (HAS_NEXT(posix_memalign))
		COUNT_ONCE((code = next.posix_memalign(block, alignment, size)) ? NULL : *block, size);
	return code;
}

static void *allocate_aligned(size_t alignment, size_t size)
{
	void *block;

	if (alignment <= 2 * sizeof(void *))
		return next.malloc(size);
	return next.posix_memalign(&block, alignment, size) ? NULL : block;
}

/* Programs find out whether jemalloc is there by looking for these, so they must work without it. */
static void *imitate_rallocx(void *block, size_t size, int flags)
{
	void *moved = allocate_aligned(MALLOCX_ALIGNMENT(flags), size);

	if (moved && (flags & MALLOCX_ZERO))
		memset(moved, 0, next.malloc_usable_size(moved));
	if (moved && block) {
		memcpy(moved, block, MIN(size, next.malloc_usable_size(block)));
		next.free(block);
	}
	return moved;
}

EXPORT(void *, mallocx, (size_t size, int flags))
{
	return COUNT_ONCE(HAS_NEXT(mallocx) ? next.mallocx(size, flags) : imitate_rallocx(NULL, size, flags), size);
}

EXPORT(void *, rallocx, (void *block, size_t size, int flags))
{
	forget(block);
	return keep_on_failure(
		COUNT_ONCE((HAS_NEXT(rallocx) ? next.rallocx : imitate_rallocx)(block, size, flags), size), block,
		size);
}

/* In a C program that has opened a C++ library, only that library's runtime can throw. */
static void *imitate_new(size_t size, size_t alignment, bool throws, const char *name)
{
	static const char *const runtimes[] = { "libstdc++.so.6", "libc++.so.1" };
	void *block = allocate_aligned(alignment, size ?: 1);

	for (size_t i = 0; !block && throws && i < ARRAY_SIZE(runtimes); i++) {
		void *runtime = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
		void *(*own)(size_t, size_t) = runtime ? dlsym(runtime, name) : NULL;

		block = own ? own(size, alignment) : NULL;
	}
	if (!block && throws)
		abort();
	return block;
}

#define DEFINE_ALIGNING(name, parameters, arguments)                                                                   \
	EXPORT(void *, name, parameters)                                                                               \
	{                                                                                                              \
		return HAS_NEXT(name) ? COUNT_ONCE(next.name arguments, size) : NULL;                                  \
	}

#define DEFINE_NEW(name, parameters, arguments, alignment, throws)                                                     \
	EXPORT(void *, name, parameters)                                                                               \
	{                                                                                                              \
		return COUNT_ONCE(HAS_NEXT(name) ? next.name arguments : imitate_new(size, alignment, throws, #name),  \
		                  size);                                                                               \
	}

#define DEFINE_FREEING(name, parameters, arguments)                                                                    \
	EXPORT(void, name, parameters)                                                                                 \
	{                                                                                                              \
		forget(block);                                                                                         \
		if (HAS_NEXT(name))                                                                                    \
			next.name arguments;                                                                           \
		else                                                                                                   \
			release(block);                                                                                \
	}

ALIGNING_FUNCTIONS(DEFINE_ALIGNING)
NEW_FUNCTIONS(DEFINE_NEW)
FREEING_FUNCTIONS(DEFINE_FREEING)

/* Children would otherwise all sample the same bytes. */
static void draw_anew(void)
{
	thread.left = thread.window = 0;
}

/* A program with a malloc() of its own never calls ours, and then the recorder hears nothing. */
static __attribute__((constructor)) void announce(void)
{
	void *(*program_malloc)(size_t) = dlsym(RTLD_DEFAULT, "malloc");
	void (*program_free)(void *) = dlsym(RTLD_DEFAULT, "free");
	int (*at_fork)(void (*)(void), void (*)(void), void (*)(void), void *) =
		dlsym(RTLD_DEFAULT, "__register_atfork") ?: dlsym(RTLD_DEFAULT, "pthread_atfork");
	const int saved = errno;

	thread.counted = false;
	program_free(program_malloc(0));
	if (thread.counted && process.has_page) {
		at_fork(NULL, NULL, draw_anew, NULL);
		if (!process.is_configured)
			configure();
		report(HEAP_FREED_WORD, NULL, 0, 0);
	}
	dlerror();
	errno = saved;
}
