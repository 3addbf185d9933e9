/* Native code as a struct runtime: when a process is read, and which way. */
#include "util/runtime/native/native.h"

#include <signal.h>

#include "util/bpf/relay.h"

/* Stops slow a thread down. They go on while one in so many makes a stack longer, as judged at these intervals. */
#define STOPS_FOR_EACH_GAIN 100
#define JUDGING_NS (500 * NSEC_PER_MSEC)

/* After stops that gained nothing, the next wait twice as long each time. A burst of cuts ends the wait. */
#define FIRST_REST_NS (100 * NSEC_PER_MSEC)
#define LONGEST_REST_NS (30 * NSEC_PER_SEC)
#define BURST_CUTS 3
#define BURST_NS (50 * NSEC_PER_MSEC)

/* Unless one stop in so many left its stack cut, as when that is too deep even for them. */
#define STOPS_FOR_EACH_FAILURE 10

/* Deep stacks would fill the probe's ring within a usual round. */
#define HURRY_NS (100 * NSEC_PER_MSEC)

enum native_way {
	NATIVE_UNREAD,
	NATIVE_WANTED,
	NATIVE_PROBED,
	NATIVE_STOPPED,
	NATIVE_LEFT,
};

struct native_process {
	struct native *native;
	pid_t pid;
	struct stopper *stopper;
	struct native_reader *reader;

	/* Under the lock. The times are monotonic. */
	enum native_way way;
	struct native_traits traits;
	u32 gains, failures; /* since the last judging */
	bool has_gained;     /* at some judging since its last rest */
	bool is_futile;
	u64 judged_at, rests_until, rest_ns;
	u64 burst; /* the samples' time, in units of BURST_NS */
	u32 burst_cuts;
};

struct native {
	struct runtime_host *host;
	struct bpf_loader *probe;
	bool tried_probe;
	struct readings readings;

	pthread_mutex_t lock;
	VEC(struct native_process *) watched; /* those that are wanted or stopped */
};

static void *start(struct runtime_host *host, UNUSED struct runtime_table table, UNUSED char *const *command,
                   UNUSED bool is_expected)
{
	struct native *native = xcalloc(1, sizeof(*native));

	native->host = host;
	pthread_mutex_init(&native->lock, NULL);
	pthread_mutex_init(&native->readings.lock, NULL);
	return native;
}

static void stop(void *state)
{
	struct native *native = state;

	readings__free(&native->readings);
	vec_free(&native->watched);
	pthread_mutex_destroy(&native->lock);
	free(native);
}

static void *attach(void *state, pid_t pid, UNUSED const struct runtime_binary *binary)
{
	struct native *native = state;

	return native->host->keeps_copy_size ? NULL
	                                     : xmemdup(&(struct native_process){ .native = native, .pid = pid },
	                                               sizeof(struct native_process));
}

static void rest(struct native_process *process, bool is_futile)
{
	process->is_futile = is_futile;
	process->way = NATIVE_UNREAD;
	process->rest_ns = process->has_gained ? 0 : MIN(MAX(2 * process->rest_ns, FIRST_REST_NS), LONGEST_REST_NS);
	process->rests_until = monotonic_ns() + process->rest_ns;
	process->has_gained = false;
}

static bool find_pieces(void *data, const struct task_view *task, const struct sample *sample,
                        struct stack_pieces *pieces)
{
	struct native_process *process = data;
	struct native *native = process->native;

	if (sample->user_regs.abi != PERF_SAMPLE_REGS_ABI_64)
		return false;

	const bool gains =
		readings__find(&native->readings, sample, pieces) && (pieces->own.size || pieces->other.size);

	if (gains && pieces->own.size)
		runtime_host__hurry_for(native->host, HURRY_NS);
	hold_lock(&native->lock);
	process->gains += gains;
	process->failures += !gains;
	process->burst_cuts = process->burst == sample->time / BURST_NS ? process->burst_cuts + 1 : 1;
	process->burst = sample->time / BURST_NS;
	if (process->way != NATIVE_UNREAD ||
	    (monotonic_ns() < process->rests_until && (process->is_futile || process->burst_cuts < BURST_CUTS)))
		return gains;
	if (native_traits__find(&process->traits, process->pid, &task->maps)) {
		process->way = NATIVE_WANTED;
		vec_push(&native->watched, process);
	} else {
		rest(process, true);
	}
	return gains;
}

static int take_message(void *context, void *bytes, UNUSED size_t size)
{
	struct native *native = context;
	const struct reading_message *message = bytes;

	if (message->kind == MESSAGE_PAGE)
		readings__add_page(&native->readings, bytes);
	else
		readings__add_probed(&native->readings, native->host, (pid_t)message->tid,
		                     thread_reading__new(message, 0));
	return 0;
}

static bool begin_stopping(struct native_process *process)
{
	struct native *native = process->native;

	if (process->traits.traces_itself || stopper__reach(native->host) < STOPPER_REACHES_SOME)
		return false;
	if (!process->stopper) {
		process->reader = native_reader__new();
		process->stopper = stopper__new(native->host, &native->readings, process->pid, native_reader__read,
		                                process->reader);
	}
	native_reader__begin(process->reader, process->traits.goroutine_offset);
	process->gains = process->failures = 0;
	process->judged_at = monotonic_ns();

	/* Go preempts with SIGURG, and two of one signal would merge. */
	return stopper__seize(process->stopper, process->traits.is_go ? SIGWINCH : SIGURG);
}

static bool begin_probing(const struct native_process *process)
{
	const struct native *native = process->native;
	struct error err;

	return native->probe && !bpf_loader__set(native->probe, "goroutine_offsets", &process->pid,
	                                         &process->traits.goroutine_offset, &err);
}

/* The probe takes some 50 ms to load, and stops serve until then. */
static void begin_reading(struct native_process *process)
{
	struct native *native = process->native;
	const bool is_stopped = !native->probe && begin_stopping(process);

	if (!native->tried_probe && relay__is_harmless(native->host->relay))
		native->probe = relay__add(native->host->relay, "native", true, take_message, native);
	native->tried_probe = true;
	process->way = begin_probing(process) ? NATIVE_PROBED : NATIVE_STOPPED;
	if (is_stopped && process->way == NATIVE_PROBED)
		stopper__let_go(process->stopper);
	else if (!is_stopped && process->way == NATIVE_STOPPED)
		rest(process, true);
}

static void judge_stops(struct native_process *process)
{
	const u32 stops = native_reader__take_count(process->reader), gains = process->gains,
		  failures = process->failures;

	process->gains = process->failures = 0;
	process->judged_at = monotonic_ns();
	if (gains && (u64)gains * STOPS_FOR_EACH_GAIN >= stops) {
		process->has_gained = true;
		return;
	}
	stopper__let_go(process->stopper);
	rest(process, (u64)failures * STOPS_FOR_EACH_FAILURE > stops);
}

/* Returns whether the process is still to be watched. */
static bool tend(struct native_process *process)
{
	if (process->way == NATIVE_STOPPED && monotonic_ns() - process->judged_at >= JUDGING_NS)
		judge_stops(process);
	else if (process->way == NATIVE_WANTED)
		begin_reading(process);
	return process->way == NATIVE_STOPPED;
}

static void passed(void *state, u64 time)
{
	struct native *native = state;

	readings__drop(&native->readings, time);
	hold_lock(&native->lock);
	if (native->host->capture)
		vec_keep_if(process, &native->watched, tend(*process));
}

static void change_way(struct native_process *process, enum native_way way)
{
	struct native *native = process->native;

	hold_lock(&native->lock);
	if (process->way == NATIVE_PROBED && way == NATIVE_LEFT)
		bpf_loader__unset(native->probe, "goroutine_offsets", &process->pid);
	else if (process->way == NATIVE_PROBED)
		return;
	if (process->way == NATIVE_STOPPED)
		stopper__let_go(process->stopper);
	vec_keep_if(other, &native->watched, *other != process);
	process->way = way;
}

/* The next cut brings the stops back. */
static void set_tracing(void *process, bool is_on)
{
	if (!is_on)
		change_way(process, NATIVE_UNREAD);
}

static void leave(void *process)
{
	change_way(process, NATIVE_LEFT);
}

static void forget(void *data)
{
	struct native_process *process = data;

	stopper__delete(process->stopper);
	native_reader__delete(process->reader);
	free(process);
}

static void poll_readings(void *state, u64 until, struct outbuf *samples)
{
	struct native *native = state;

	if (native->probe)
		bpf_loader__read_ring(native->probe);
	readings__take_samples(&native->readings, native->host->evlist, until, samples);
}

static bool replaces(void *data, const struct evsel *evsel, pid_t tid, u64 time)
{
	const struct native_process *process = data;

	return process->stopper && stopper__replaces(process->stopper, evsel, tid, time);
}

const struct runtime native_runtime = {
	.start = start,
	.stop = stop,
	.attach = attach,
	.leave = leave,
	.forget = forget,
	.set_tracing = set_tracing,
	.poll = poll_readings,
	.replaces = replaces,
	.passed = passed,
	.find_pieces = find_pieces,
};
