/* The lines of results that several benchmarks share. */
#pragma once

#include "bench/bench.h"
#include "util/base/statistics.h"

/* Each of these prints its one main figure under --format simple. */
void put_total_time(const struct bench_settings *settings, u64 ns, struct outbuf *out);
void put_operation_rate(const struct bench_settings *settings, u64 ns, u64 operations, struct outbuf *out);

/* From the operations that each thread did in `ns`. */
void put_thread_rates(const struct bench_settings *settings, const u64_vec *operations, u64 ns, bool each_thread,
                      struct outbuf *out);

struct spread spread_of(const u64_vec *values);
