/* The kernel's table of futexes, and the waking of their waiters. */
#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "bench/bench.h"
#include "bench/worker-group.h"

#define DEFAULT_WAKE_RUNS 10
#define POLL_MICROSECONDS 500

struct futex_options {
	int threads, futexes, seconds, wakes;
	bool shared, silent, lock_memory;
};

static int thread_count(const struct futex_options *options)
{
	return options->threads ?: usable_cpu_count();
}

static int scoped(const struct futex_options *options, int operation)
{
	return operation | (options->shared ? 0 : FUTEX_PRIVATE_FLAG);
}

static const char *scope_name(const struct futex_options *options)
{
	return options->shared ? "shared" : "private";
}

static int lock_memory(const struct futex_options *options, struct error *err)
{
	if (options->lock_memory && mlockall(MCL_CURRENT | MCL_FUTURE))
		return error__set(err, "cannot lock memory: %s. Raise 'ulimit -l', or leave out -m.", strerror(errno));
	return 0;
}

/* A wait for a value that the futex lacks goes no further than its hash bucket. */
static int look_futexes_up(struct group_member *member)
{
	const struct futex_options *options = member->context;
	auto_free u32 *words = xcalloc((size_t)options->futexes, sizeof(*words));
	u64 operations = 0;

	for (int i = 0; !worker_group__should_stop(member->group); i = (i + 1) % options->futexes, operations++) {
		if (futex(&words[i], scoped(options, FUTEX_WAIT), 1) < 0 && errno != EAGAIN)
			return -1;
	}
	member->operations = operations;
	return 0;
}

static int run_hash(const void *context, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	struct futex_options options = *(const struct futex_options *)context;
	struct worker_group *group = worker_group__new(true);
	auto_vec u64_vec operations = { 0 };
	u64 ns;

	if (!lock_memory(&options, err) &&
	    !worker_group__add(group, look_futexes_up, &options, thread_count(&options), err))
		worker_group__work_for(group, options.seconds);
	if (worker_group__finish(group, &ns, &operations, err))
		return -1;
	if (!settings->simple)
		outbuf__printf(
			out, "Run summary [PID %d]: %d threads, each operating on %d [%s] futexes for %d secs.\n\n",
			getpid(), thread_count(&options), options.futexes, scope_name(&options), options.seconds);
	put_thread_rates(settings, &operations, ns, !options.silent, out);
	return 0;
}

/* Threads fall asleep at the entrance. Moving them on from there counts them, so none is on its way when timed. */
struct dormitory {
	const struct futex_options *options;
	u32 entrance, beds;
};

static int sleep_until_woken(struct group_member *member)
{
	struct dormitory *dormitory = member->context;

	TEMP_FAILURE_RETRY(futex(&dormitory->entrance, scoped(dormitory->options, FUTEX_WAIT), 0));
	return 0;
}

static long put_to_bed(struct dormitory *dormitory)
{
	usleep(POLL_MICROSECONDS);

	const long moved = syscall(SYS_futex, &dormitory->entrance, scoped(dormitory->options, FUTEX_CMP_REQUEUE), 0,
	                           (long)INT32_MAX, &dormitory->beds, 0);

	return MAX(moved, 0);
}

static int time_waking(const struct futex_options *options, u64 *waking_ns, struct error *err)
{
	struct dormitory dormitory = { .options = options };
	struct worker_group *group = worker_group__new(true);
	const int threads = thread_count(options);
	u64 ns;

	if (worker_group__add(group, sleep_until_woken, &dormitory, threads, err))
		return worker_group__finish(group, &ns, NULL, err);
	worker_group__start(group);
	for (long asleep = 0; asleep < threads;)
		asleep += put_to_bed(&dormitory);

	const u64 start = monotonic_ns();

	for (long awake = 0; awake < threads;) {
		const long woken = futex(&dormitory.beds, scoped(options, FUTEX_WAKE), (u32)options->wakes);

		/* Ctrl-Z sends a sleeper back to the entrance. */
		if (woken > 0)
			awake += woken;
		else
			put_to_bed(&dormitory);
	}
	*waking_ns = monotonic_ns() - start;
	return worker_group__finish(group, &ns, NULL, err);
}

static void put_wake_times(const struct futex_options *options, const u64_vec *times, struct outbuf *out)
{
	const struct spread spread = spread_of(times);
	const int threads = thread_count(options);

	outbuf__printf(out,
	               "Run summary [PID %d]: blocking on %d threads (at a [%s] futex), waking up %d at a time.\n\n",
	               getpid(), threads, scope_name(options), options->wakes);
	for (size_t i = 0; !options->silent && i < times->count; i++)
		outbuf__printf(out, "[Run %zu]: Wokeup %d of %d threads in %.4f ms\n", i + 1, threads, threads,
		               (double)times->items[i] / NSEC_PER_MSEC);
	outbuf__printf(out, "Wokeup %d of %d threads in %.4f ms (+-%.2f%%)\n", threads, threads,
	               spread.mean / NSEC_PER_MSEC, spread__percent(&spread));
}

static int run_wake(const void *context, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	const struct futex_options *options = context;
	int result = lock_memory(options, err);
	auto_vec u64_vec times = { 0 };

	for (int i = 0; i < (settings->repeat ?: DEFAULT_WAKE_RUNS) && !result; i++)
		result = time_waking(options, vec_extend(&times), err);
	if (!result && settings->simple)
		outbuf__printf(out, "%.4f\n", spread_of(&times).mean / NSEC_PER_MSEC);
	else if (!result)
		put_wake_times(options, &times, out);
	return result;
}

#define OPTION_STRUCT struct futex_options
#define COMMON_OPTIONS                                                                                                 \
	OPT_INT('t', "threads", threads, 1, "n", "threads; one for each CPU by default"),                              \
		OPT_BOOL('S', "shared", shared, "use shared futexes, not private ones"),                               \
		OPT_BOOL('s', "silent", silent, "print only the average"),                                             \
		OPT_BOOL('m', "mlockall", lock_memory, "lock all memory")

static const struct option hash_options[] = {
	OPT_INT('f', "futexes", futexes, 1, "n", "futexes for each thread; 1024 by default"),
	OPT_INT('r', "runtime", seconds, 1, "seconds", "how long to run; 10 by default"),
	COMMON_OPTIONS,
	OPT_END,
};

static const struct option wake_options[] = {
	OPT_INT('w', "nwakes", wakes, 1, "n", "threads to wake with each call; 1 by default"),
	COMMON_OPTIONS,
	OPT_END,
};

static const struct futex_options defaults = { .futexes = 1024, .seconds = 10, .wakes = 1 };

const struct benchmark futex_hash_benchmark = {
	BENCHMARK("futex", "hash", "Look-ups in the kernel's table of futexes", hash_options, defaults, run_hash),
};

const struct benchmark futex_wake_benchmark = {
	BENCHMARK("futex", "wake", "Waking threads that wait on one futex", wake_options, defaults, run_wake),
	.repeats_itself = true,
};
