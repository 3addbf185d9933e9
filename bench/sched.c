/* The cost of waking tasks and switching between them. */
#include <errno.h>
#include <sys/socket.h>

#include "bench/bench.h"
#include "bench/worker-group.h"
#include "util/base/file.h"

#define GROUP_SIZE 20 /* senders, and as many receivers */
#define MESSAGE_SIZE 100

struct sched_options {
	int groups, loops;
	bool pipes, threads;
};

/* Channels that a few tasks share. */
struct group {
	int loops, channel_count;
	int channels[GROUP_SIZE][2];
};

static int read_all(int fd, char *bytes, size_t size)
{
	while (size) {
		const ssize_t got = read(fd, bytes, size);

		if (!got)
			errno = EPIPE;
		if (got <= 0)
			return -1;
		bytes += got;
		size -= (size_t)got;
	}
	return 0;
}

static int open_channels(struct group *group, int count, bool pipes, struct error *err)
{
	for (; group->channel_count < count; group->channel_count++) {
		int *ends = group->channels[group->channel_count];

		if (pipes ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
			return error__set(err, "cannot open a channel: %s. Ask for fewer groups, or raise 'ulimit -n'.",
			                  strerror(errno));
	}
	return 0;
}

static void close_channels(struct group *group)
{
	for (; group->channel_count; group->channel_count--) {
		close(group->channels[group->channel_count - 1][0]);
		close(group->channels[group->channel_count - 1][1]);
	}
}

static int send_messages(struct group_member *member)
{
	const struct group *group = member->context;
	const char message[MESSAGE_SIZE] = "";

	for (s64 i = 0; i < (s64)group->loops * GROUP_SIZE; i++) {
		if (write_all(group->channels[i % GROUP_SIZE][1], message, sizeof(message)))
			return -1;
	}
	return 0;
}

static int receive_messages(struct group_member *member)
{
	const struct group *group = member->context;
	char message[MESSAGE_SIZE];

	for (s64 i = 0; i < (s64)group->loops * GROUP_SIZE; i++) {
		if (read_all(group->channels[member->index][0], message, sizeof(message)))
			return -1;
	}
	return 0;
}

static int add_groups(struct worker_group *workers, struct group *groups, const struct sched_options *options,
                      struct error *err)
{
	for (struct group *group = groups; group < groups + options->groups; group++) {
		group->loops = options->loops;
		if (open_channels(group, GROUP_SIZE, options->pipes, err) ||
		    worker_group__add(workers, receive_messages, group, GROUP_SIZE, err) ||
		    worker_group__add(workers, send_messages, group, GROUP_SIZE, err))
			return -1;
		if (!options->threads)
			close_channels(group);
	}
	return 0;
}

static int run_messaging(const void *context, const struct bench_settings *settings, struct outbuf *out,
                         struct error *err)
{
	const struct sched_options *options = context;
	const char *tasks = options->threads ? "threads" : "processes";
	auto_free struct group *groups = xcalloc((size_t)options->groups, sizeof(*groups));
	struct worker_group *workers = worker_group__new(options->threads);
	u64 ns;

	raise_descriptor_limit();
	if (!add_groups(workers, groups, options, err))
		worker_group__start(workers);

	const int result = worker_group__finish(workers, &ns, NULL, err);

	for (int i = 0; i < options->groups; i++)
		close_channels(&groups[i]);
	if (result)
		return -1;
	if (!settings->simple)
		outbuf__printf(out, "# %d sender and receiver %s per group\n# %d groups == %d %s run\n\n", GROUP_SIZE,
		               tasks, options->groups, options->groups * 2 * GROUP_SIZE, tasks);
	put_total_time(settings, ns, out);
	return 0;
}

static int play_ping_pong(struct group_member *member)
{
	const struct group *group = member->context;
	const bool serves = !member->index;
	const int from = group->channels[serves][0], to = group->channels[!serves][1];
	char ball[sizeof(int)] = "";

	for (int i = 0; i < group->loops; i++) {
		if ((!serves && read_all(from, ball, sizeof(ball))) || write_all(to, ball, sizeof(ball)) ||
		    (serves && read_all(from, ball, sizeof(ball))))
			return -1;
	}
	return 0;
}

static int run_pipe(const void *context, const struct bench_settings *settings, struct outbuf *out, struct error *err)
{
	const struct sched_options *options = context;
	struct group players = { .loops = options->loops };
	struct worker_group *workers = worker_group__new(options->threads);
	u64 ns;

	if (!open_channels(&players, 2, true, err) && !worker_group__add(workers, play_ping_pong, &players, 2, err))
		worker_group__start(workers);

	const int result = worker_group__finish(workers, &ns, NULL, err);

	close_channels(&players);
	if (result)
		return -1;
	if (!settings->simple)
		outbuf__printf(out, "# Executed %d pipe operations between two %s\n\n", options->loops,
		               options->threads ? "threads" : "processes");
	put_operation_rate(settings, ns, (u64)options->loops, out);
	return 0;
}

#define OPTION_STRUCT struct sched_options
static const struct option messaging_options[] = {
	OPT_INT('g', "group", groups, 1, "n", "groups of 20 senders and 20 receivers; 10 by default"),
	OPT_INT('l', "nr_loops", loops, 1, "n", "messages from each sender to each receiver; 100 by default"),
	OPT_BOOL('p', "pipe", pipes, "use pipes, not sockets"),
	OPT_BOOL('t', "thread", threads, "use threads, not processes"),
	OPT_END,
};

static const struct option pipe_options[] = {
	OPT_INT('l', "loop", loops, 1, "n", "round trips; a million by default"),
	OPT_BOOL('T', "threaded", threads, "use threads, not processes"),
	OPT_END,
};

static const struct sched_options messaging_defaults = { .groups = 10, .loops = 100 };
static const struct sched_options pipe_defaults = { .loops = 1000000 };

const struct benchmark sched_messaging_benchmark = {
	BENCHMARK("sched", "messaging", "Many tasks that send each other messages", messaging_options,
	          messaging_defaults, run_messaging),
};

const struct benchmark sched_pipe_benchmark = {
	BENCHMARK("sched", "pipe", "Round trips between two tasks", pipe_options, pipe_defaults, run_pipe),
};
