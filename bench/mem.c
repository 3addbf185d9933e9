/* The speed of copying and filling memory. */
#include <errno.h>
#include <sys/mman.h>

#include "bench/bench.h"
#include "util/base/text.h"
#include "util/capture/open.h"

/* The source holds this byte throughout, so that every routine has the same right result. */
#define PATTERN 0x5a
#define PATTERN_WORD (UINT64_MAX / UINT8_MAX * PATTERN)

struct routine {
	const char *name, *description;
	void (*run)(u8 *to, const u8 *from, size_t size);
};

struct mem_options {
	const struct routine *routines; /* ends with a zeroed entry */
	const char *verb;
	const char *size, *function;
	int loops;
	bool cycles;
};

static void copy_by_library(u8 *to, const u8 *from, size_t size)
{
	memcpy(to, from, size);
}

static void fill_by_library(u8 *to, UNUSED const u8 *from, size_t size)
{
	memset(to, PATTERN, size);
}

#ifdef __x86_64__
/* NOLINTBEGIN(readability-non-const-parameter): the assembly writes through `to` */
static void copy_by_bytes(u8 *to, const u8 *from, size_t size)
{
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void copy_by_words(u8 *to, const u8 *from, size_t size)
{
	size_t words = size / sizeof(u64);

	__asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	copy_by_bytes(to, from, size % sizeof(u64));
}

static void fill_by_bytes(u8 *to, UNUSED const u8 *from, size_t size)
{
	__asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(PATTERN) : "memory");
}

static void fill_by_words(u8 *to, const u8 *from, size_t size)
{
	size_t words = size / sizeof(u64);

	__asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(PATTERN_WORD) : "memory");
	fill_by_bytes(to, from, size % sizeof(u64));
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

static const struct routine copy_routines[] = {
	{ "default", "the C library's memcpy()", copy_by_library },
#ifdef __x86_64__
	{ "x86-64-movsq", "rep movsq", copy_by_words },
	{ "x86-64-movsb", "rep movsb", copy_by_bytes },
#endif
	{ 0 },
};

static const struct routine fill_routines[] = {
	{ "default", "the C library's memset()", fill_by_library },
#ifdef __x86_64__
	{ "x86-64-stosq", "rep stosq", fill_by_words },
	{ "x86-64-stosb", "rep stosb", fill_by_bytes },
#endif
	{ 0 },
};

struct mem_test {
	u8 *to, *from;
	size_t size;
	int cycle_counter; /* -1 to take the time */
};

/* Nanoseconds or cycles. */
static u64 read_meter(const struct mem_test *test)
{
	u64 cycles;

	if (test->cycle_counter < 0)
		return monotonic_ns();
	return read(test->cycle_counter, &cycles, sizeof(cycles)) == sizeof(cycles) ? cycles : 0;
}

static void put_speed(const struct bench_settings *settings, double bytes_per_second, struct outbuf *out)
{
	static const char *const units[] = { "bytes", "KB", "MB", "GB" };
	size_t unit = 0;

	for (; !settings->simple && bytes_per_second >= KIB && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes_per_second /= KIB;
	if (settings->simple)
		outbuf__printf(out, "%f\n", bytes_per_second);
	else
		outbuf__printf(out, " %14f %s/sec\n", bytes_per_second, units[unit]);
}

static int measure(const struct routine *routine, const struct mem_test *test, const struct mem_options *options,
                   const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	/* This also takes the page faults before the time starts. */
	memset(test->to, 0, test->size);
	routine->run(test->to, test->from, test->size);
	if (memcmp(test->to, test->from, test->size) != 0)
		return error__set(err, "the function '%s' wrote wrong bytes.", routine->name);

	const u64 start = read_meter(test);

	for (int i = 0; i < options->loops; i++) {
		routine->run(test->to, test->from, test->size);
		__asm__ volatile("" : : : "memory");
	}

	const u64 spent = read_meter(test) - start;
	const double bytes = (double)test->size * options->loops;

	outbuf__printf(out, "# function '%s' (%s)\n", routine->name, routine->description);
	if (!settings->simple)
		outbuf__printf(out, "# %s %s bytes ...\n\n", options->verb, options->size);
	if (options->cycles)
		outbuf__printf(out, settings->simple ? "%f\n" : " %14f cycles/byte\n", (double)spent / bytes);
	else
		put_speed(settings, bytes * NSEC_PER_SEC / (double)MAX(spent, UINT64_C(1)), out);
	return 0;
}

static bool is_chosen(const struct routine *routine, const struct mem_options *options)
{
	return !strcmp(options->function, "all") || !strcmp(options->function, routine->name);
}

static int measure_chosen(struct mem_test *test, const struct mem_options *options,
                          const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	const size_t half = ALIGN_UP(test->size, (size_t)getpagesize());
	int result = 0;

	test->to = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (test->to == MAP_FAILED)
		return error__set(err, "there is no memory for two buffers of %s. Choose a smaller --size.",
		                  options->size);
	test->from = memset(test->to + half, PATTERN, test->size);
	for (const struct routine *routine = options->routines; routine->name && !result; routine++)
		result = is_chosen(routine, options) ? measure(routine, test, options, settings, out, err) : 0;
	munmap(test->to, 2 * half);
	return result;
}

static int open_cycle_counter(struct error *err)
{
	const struct evsel cycles = {
		.attr = { .type = PERF_TYPE_HARDWARE,
		          .config = PERF_COUNT_HW_CPU_CYCLES,
		          .exclude_kernel = 1,
		          .exclude_hv = 1 },
		.name = "cycles:u",
	};
	const int fd = open_event(&cycles, 0, -1, -1, 0);

	return fd >= 0 ? fd
	               : error__set(err, "cannot count cycles here: %s. Leave out --cycles.",
	                            errno == ENOENT ? "there is no hardware counter" : strerror(errno));
}

static int run_mem(const void *context, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	const struct mem_options *options = context;
	const struct routine *routine = options->routines;
	u64 size;

	if (!strcmp(options->function, "help")) {
		outbuf__puts(out, "Available functions:\n");
		for (; routine->name; routine++)
			outbuf__printf(out, "\t%s ... %s\n", routine->name, routine->description);
		return 0;
	}
	while (routine->name && !is_chosen(routine, options))
		routine++;
	if (!routine->name)
		return error__set(err, "there is no function '%s'. '--function help' lists them.", options->function);
	if (!parse_size(options->size, &size) || !size || size > SIZE_MAX / 4)
		return error__set(err, "'%s' is not a size. Give one such as 4096, 64KB or 1GB.", options->size);

	auto_close const int counter = options->cycles ? open_cycle_counter(err) : -1;
	struct mem_test test = { .size = size, .cycle_counter = counter };

	return options->cycles && counter < 0 ? -1 : measure_chosen(&test, options, settings, out, err);
}

#define OPTION_STRUCT struct mem_options
static const struct option mem_options[] = {
	OPT_STRING('s', "size", size, "size", "the size of the buffer; 1MB by default"),
	OPT_STRING('f', "function", function, "name", "one routine, 'all' as by default, or 'help'"),
	OPT_INT('l', "nr_loops", loops, 1, "n", "passes over the buffer; 1 by default"),
	OPT_BOOL('c', "cycles", cycles, "count cycles, not time"),
	OPT_END,
};

static const struct mem_options copy_defaults = { copy_routines, "Copying", "1MB", "all", 1, false };
static const struct mem_options fill_defaults = { fill_routines, "Filling", "1MB", "all", 1, false };

const struct benchmark mem_memcpy_benchmark = {
	BENCHMARK("mem", "memcpy", "Copying memory", mem_options, copy_defaults, run_mem),
};

const struct benchmark mem_memset_benchmark = {
	BENCHMARK("mem", "memset", "Filling memory", mem_options, fill_defaults, run_mem),
};
