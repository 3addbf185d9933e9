/* Threads that take events from epoll, while one more keeps making eventfds readable. */
#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "bench/bench.h"
#include "bench/worker-group.h"
#include "util/base/file.h"

#define MAX_NESTING 4 /* the kernel's limit */

struct epoll_options {
	int threads, descriptors, seconds, nesting;
	bool multiple_queues, nonblocking, edge_triggered, one_shot, randomize, no_affinity;
};

/* Each epoll instance watches the one before it, and the first watches the eventfds. */
struct queue {
	int levels[MAX_NESTING + 1];
};

struct rig {
	struct epoll_options options;
	int_vec opened, sources;
	VEC(struct queue) queues;
	int stop; /* an eventfd in every queue, which ends the last wait */
};

static int keep(struct rig *rig, int fd)
{
	if (fd >= 0)
		vec_push(&rig->opened, fd);
	return fd;
}

/* Fails, with errno kept, for a descriptor that could not be opened. */
static int watch(int epoll, int operation, int fd, u32 flags)
{
	return epoll < 0 || fd < 0
	               ? -1
	               : epoll_ctl(epoll, operation, fd, &(struct epoll_event){ EPOLLIN | flags, { .fd = fd } });
}

static u32 source_flags(const struct epoll_options *options)
{
	return (options->edge_triggered ? EPOLLET : 0U) | (options->one_shot ? EPOLLONESHOT : 0U);
}

static int add_queue(struct rig *rig)
{
	int *levels = vec_extend(&rig->queues)->levels;

	for (int i = 0; i <= rig->options.nesting; i++) {
		levels[i] = keep(rig, epoll_create1(0));
		if (watch(levels[i], EPOLL_CTL_ADD, i ? levels[i - 1] : rig->stop, 0))
			return -1;
	}
	return 0;
}

static int build(struct rig *rig)
{
	rig->stop = keep(rig, eventfd(0, 0));
	for (int thread = 0; thread < rig->options.threads; thread++) {
		if ((!thread || rig->options.multiple_queues) && add_queue(rig))
			return -1;
		for (int i = 0; i < rig->options.descriptors; i++) {
			const int source = keep(rig, eventfd(0, EFD_NONBLOCK));

			if (watch(vec_last(&rig->queues)->levels[0], EPOLL_CTL_ADD, source,
			          source_flags(&rig->options)))
				return -1;
			vec_push(&rig->sources, source);
		}
	}
	return 0;
}

static int move_to_own_cpu(int index)
{
	cpu_set_t usable, own;

	if (sched_getaffinity(0, sizeof(usable), &usable))
		return -1;
	index %= CPU_COUNT(&usable);
	CPU_ZERO(&own);
	for (size_t cpu = 0; index >= 0; cpu++) {
		if (CPU_ISSET(cpu, &usable) && !index--)
			CPU_SET(cpu, &own);
	}
	return sched_setaffinity(0, sizeof(own), &own);
}

/* -1 when there is none, or another thread was faster. */
static int next_ready(const struct rig *rig, const struct queue *queue)
{
	struct epoll_event event = { .data.fd = -1 };
	int timeout = rig->options.nonblocking ? 0 : -1;

	for (int level = rig->options.nesting; level >= 0; level--, timeout = 0) {
		if (epoll_wait(queue->levels[level], &event, 1, timeout) < 1)
			return -1;
	}
	return event.data.fd;
}

static int take_events(struct group_member *member)
{
	const struct rig *rig = member->context;
	const struct queue *queue = &rig->queues.items[rig->options.multiple_queues ? member->index : 0];
	u64 operations = 0;
	eventfd_t count;

	if (!rig->options.no_affinity && move_to_own_cpu(member->index))
		return -1;
	while (!worker_group__should_stop(member->group)) {
		const int fd = next_ready(rig, queue);

		if (fd < 0 || fd == rig->stop)
			continue;
		operations += !eventfd_read(fd, &count);
		if (rig->options.one_shot && watch(queue->levels[0], EPOLL_CTL_MOD, fd, source_flags(&rig->options)))
			return -1;
	}
	member->operations = operations;
	return 0;
}

static int make_events(struct group_member *member)
{
	const struct rig *rig = member->context;
	unsigned int seed = 1;

	for (size_t i = 0; !worker_group__should_stop(member->group); i++) {
		const size_t pick = rig->options.randomize ? (size_t)rand_r(&seed) : i;

		if (eventfd_write(rig->sources.items[pick % rig->sources.count], 1))
			return -1;
	}
	return 0;
}

static int measure(struct rig *rig, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	const struct epoll_options *options = &rig->options;
	struct worker_group *group = worker_group__new(true);
	auto_vec u64_vec operations = { 0 };
	u64 ns;

	pr_debug("%zu queues watch %zu eventfds", rig->queues.count, rig->sources.count);
	if (!worker_group__add(group, take_events, rig, options->threads, err) &&
	    !worker_group__add(group, make_events, rig, 1, err))
		worker_group__work_for(group, options->seconds);
	eventfd_write(rig->stop, 1);
	if (worker_group__finish(group, &ns, &operations, err))
		return -1;
	if (!settings->simple)
		outbuf__printf(out,
		               "Run summary [PID %d]: %d threads monitoring on %d file-descriptors for %d secs.\n\n",
		               getpid(), options->threads, options->descriptors, options->seconds);
	operations.count--; /* the writer */
	put_thread_rates(settings, &operations, ns, true, out);
	return 0;
}

static int run_wait(const void *context, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	struct rig rig = { .options = *(const struct epoll_options *)context };

	if (rig.options.nesting > MAX_NESTING)
		return error__set(err, "the kernel nests epoll at most %d deep. Lower --nested.", MAX_NESTING);
	if (!rig.options.threads)
		rig.options.threads = MAX(usable_cpu_count() - 1, 1);
	raise_descriptor_limit();

	const int result = build(&rig)
	                           ? error__set(err, "cannot set epoll up: %s. Ask for fewer threads or descriptors.",
	                                        strerror(errno))
	                           : measure(&rig, settings, out, err);

	vec_for_each(fd, &rig.opened)
		close(*fd);
	vec_free(&rig.opened);
	vec_free(&rig.sources);
	vec_free(&rig.queues);
	return result;
}

#define OPTION_STRUCT struct epoll_options
static const struct option wait_options[] = {
	OPT_INT('t', "threads", threads, 1, "n", "waiting threads; one for each CPU but the writer's by default"),
	OPT_INT('f', "nfds", descriptors, 1, "n", "descriptors for each thread; 64 by default"),
	OPT_INT('r', "runtime", seconds, 1, "seconds", "how long to run; 8 by default"),
	OPT_INT('N', "nested", nesting, 0, "n", "wait through this many more epoll instances"),
	OPT_BOOL('m', "multiq", multiple_queues, "give each thread an epoll instance of its own"),
	OPT_BOOL('B', "nonblocking", nonblocking, "poll without sleeping"),
	OPT_BOOL('E', "edge", edge_triggered, "use EPOLLET"),
	OPT_BOOL('S', "oneshot", one_shot, "use EPOLLONESHOT, and rearm after each event"),
	OPT_BOOL('R', "randomize", randomize, "write to the descriptors in random order"),
	OPT_BOOL('n', "noaffinity", no_affinity, "do not pin each thread to a CPU"),
	OPT_VERBOSE,
	OPT_END,
};

static const struct epoll_options wait_defaults = { .descriptors = 64, .seconds = 8 };

const struct benchmark epoll_wait_benchmark = {
	BENCHMARK("epoll", "wait", "Threads that take events from epoll_wait()", wait_options, wait_defaults, run_wait),
};
