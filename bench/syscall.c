/* The cost of entering and leaving the kernel. */
#include "bench/bench.h"

struct syscall_options {
	int loops;
};

static int run_basic(const void *context, const struct bench_settings *settings, struct outbuf *out,
                     UNUSED struct error *err)
{
	const struct syscall_options *options = context;
	const u64 start = monotonic_ns();

	for (int i = 0; i < options->loops; i++)
		getppid();

	const u64 ns = monotonic_ns() - start;

	if (!settings->simple)
		outbuf__printf(out, "# Executed %d getppid() calls\n", options->loops);
	put_operation_rate(settings, ns, (u64)options->loops, out);
	return 0;
}

#define OPTION_STRUCT struct syscall_options
static const struct option basic_options[] = {
	OPT_INT('l', "loop", loops, 1, "n", "calls; ten million by default"),
	OPT_END,
};

static const struct syscall_options basic_defaults = { .loops = 10000000 };

const struct benchmark syscall_basic_benchmark = {
	BENCHMARK("syscall", "basic", "Calls of getppid()", basic_options, basic_defaults, run_basic),
};
