/* The benchmarks of perf bench. Their text has upstream's layout, which scripts parse. */
#pragma once

#include "util/base/statistics.h"
#include "util/cli/command.h"

/* The options that stand before a benchmark's name. */
struct bench_settings {
	bool simple; /* print one number */
	int repeat;  /* zero when not given */
};

struct benchmark {
	const char *collection, *name;
	struct command command; /* for its options and usage */
	const void *defaults;   /* the struct that its options fill */
	size_t options_size;
	bool repeats_itself;

	/* Appends the result to `out`. */
	int (*run)(const void *options, const struct bench_settings *settings, struct outbuf *out, struct error *err);
};

#define BENCHMARK(collection_, name_, summary_, table, defaults_, run_)                                                \
	.collection = collection_, .name = name_,                                                                      \
	.command = { .name = "bench " collection_ " " name_,                                                           \
		     .summary = (summary_),                                                                            \
		     .usage = "bench " collection_ " " name_ " [<options>]",                                           \
		     .options = (table) },                                                                             \
	.defaults = &(defaults_), .options_size = sizeof(defaults_), .run = (run_)

extern const struct benchmark sched_messaging_benchmark, sched_pipe_benchmark, syscall_basic_benchmark,
	mem_memcpy_benchmark, mem_memset_benchmark, futex_hash_benchmark, futex_wake_benchmark, epoll_wait_benchmark;

/* Each of these prints its one main figure under --format simple. */
void put_total_time(const struct bench_settings *settings, u64 ns, struct outbuf *out);
void put_operation_rate(const struct bench_settings *settings, u64 ns, u64 operations, struct outbuf *out);

/* From the operations that each thread did in `ns`. */
void put_thread_rates(const struct bench_settings *settings, const u64_vec *operations, u64 ns, bool each_thread,
                      struct outbuf *out);

struct spread spread_of(const u64_vec *values);
