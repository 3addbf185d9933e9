#include "util/record/live.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "util/base/signals.h"
#include "util/base/threads.h"

#define DEFAULT_ROUND_NS (25 * NSEC_PER_MSEC)

/* A flood of records must not keep the caller from its keys and signals. */
#define LONGEST_PUMP_NS (50 * NSEC_PER_MSEC)

static void *drain_rings(void *context)
{
	struct live *live = context;

	sampler__hasten_draining(&live->sampler);
	for (;;) {
		if (!capture__wait(&live->sampler.capture, live->stop_fd,
		                   runtimes__round_ns(live->sampler.runtimes, live->round_ns ?: DEFAULT_ROUND_NS)))
			__atomic_store_n(&live->target_gone, true, __ATOMIC_RELAXED);
		if (__atomic_load_n(&live->stop_wanted, __ATOMIC_RELAXED))
			return NULL;
		sampler__drain(&live->sampler, BLOCK_ENDS_ROUND);
		eventfd_write(live->arrived_fd, 1);
	}
}

void live__make_session(struct live *live, struct analysis *analysis)
{
	live->session = session__new(&live->sampler.header, &analysis->session, &analysis->dsos);
	live->session->options.resolver.stacks.is_running = true;
	runtimes__join(live->sampler.runtimes, live->session, true, true);
}

int live__open(struct live *live, const struct cli *cli, struct analysis *analysis, struct sampling *sampling,
               const struct target_options *target, char *const *command, struct error *err)
{
	if (sampler__prepare(&live->sampler, command, false, err) ||
	    sampler__open(&live->sampler, sampling, target, &cli->command_line, err))
		return -1;
	live__make_session(live, analysis);
	return 0;
}

int live__start(struct live *live, const struct consumer *consumer, struct error *err)
{
	live->arrived_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	live->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (live->arrived_fd < 0 || live->stop_fd < 0)
		return error__errno(err, "cannot make an eventfd");
	session__start(live->session, consumer);
	if (sampler__start(&live->sampler, err))
		return -1;
	live->sampler.capture.leaves_signals = true;

	const int code = start_thread(&live->drainer, drain_rings, live);

	live->draining = !code;
	return code ? error__set(err, "cannot start a thread: %s.", strerror(code)) : 0;
}

static void feed_block(struct live *live)
{
	struct block *block = backlog__take(&live->sampler.backlog);

	if (!session__is_stopped(live->session)) {
		runtimes__see_block(live->sampler.runtimes, block);
		block__feed(block, live->session);
	}
	if (block->end == BLOCK_ENDS_ROUND)
		session__end_round(live->session);
	block__delete(block);
}

bool live__pump(struct live *live, int extra_fd, u64 timeout_ns)
{
	struct pollfd polled[] = { { live->arrived_fd, POLLIN, 0 }, { extra_fd, POLLIN, 0 } };
	struct error reported_later;
	eventfd_t rounds;

	signals__poll(polled, ARRAY_SIZE(polled), backlog__has_block(&live->sampler.backlog) ? 0 : timeout_ns);
	eventfd_read(live->arrived_fd, &rounds);
	for (const u64 start = monotonic_ns();
	     backlog__has_block(&live->sampler.backlog) && monotonic_ns() - start < LONGEST_PUMP_NS;)
		feed_block(live);
	session__sync(live->session, false, &reported_later);
	runtimes__synced(live->sampler.runtimes);
	return !sampler__is_over(&live->sampler) && !session__is_stopped(live->session) &&
	       !(__atomic_load_n(&live->target_gone, __ATOMIC_RELAXED) && live->sampler.target.kind != TARGET_COMMAND);
}

static void stop_draining(struct live *live)
{
	if (!live->draining)
		return;
	__atomic_store_n(&live->stop_wanted, true, __ATOMIC_RELAXED);
	eventfd_write(live->stop_fd, 1);
	pthread_join(live->drainer, NULL);
	live->draining = false;
}

int live__finish(struct live *live, struct error *err)
{
	stop_draining(live);
	sampler__drain(&live->sampler, BLOCK_ENDS_RECORDING);
	while (backlog__has_block(&live->sampler.backlog))
		feed_block(live);
	return session__sync(live->session, true, err);
}

void live__close(struct live *live)
{
	stop_draining(live);
	session__delete(live->session);
	if (live->arrived_fd > 0)
		close(live->arrived_fd);
	if (live->stop_fd > 0)
		close(live->stop_fd);
	sampler__close(&live->sampler);
}
