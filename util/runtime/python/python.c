/* CPython as a struct runtime: which way each process is read. */
#include "util/runtime/python/python.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/bpf/relay.h"
#include "util/sys/procfs.h"

/* A tracer would cost a fork its setuid exec. So one is stopped only once it has shown that it goes on in Python. */
#define SAMPLES_OF_A_LASTING_FORK 4

struct python_process {
	struct python *python;
	struct python_image *image;
	pid_t pid;
	bool is_probed;
	u32 samples_to_wait;
	struct stopper *stopper;
	struct python_reader *reader; /* the stopper's */
};

/* It takes a while, so it waits for the first sign of Python. */
static void load_probe(struct python *python)
{
	const struct runtime_host *host = python->host;

	if (!python->tried_probe && host->capture)
		python->probe = relay__add(host->relay, "python", host->has_begun, python__take_message, python);
	python->tried_probe = true;
}

static void *start(struct runtime_host *host, struct runtime_table table, UNUSED char *const *command, bool is_expected)
{
	struct python *python = xcalloc(1, sizeof(*python));

	python->host = host;
	python->table = table;
	pthread_mutex_init(&python->lock, NULL);
	pthread_mutex_init(&python->readings.lock, NULL);
	if (is_expected)
		load_probe(python);
	return python;
}

static void stop(void *state)
{
	struct python *python = state;

	readings__free(&python->readings);
	for (size_t i = 0; i < ARRAY_SIZE(python->splicers); i++)
		python_splicer__delete(python->splicers[i]);
	hashmap__free(&python->images);
	pthread_mutex_destroy(&python->lock);
	free(python);
}

static struct python_process *new_process(struct python *python, struct python_image *image, pid_t pid)
{
	struct python_process *process = xmalloc(sizeof(*process));
	struct error err;

	load_probe(python);
	*process =
		(struct python_process){ python, image, pid,
		                         .is_probed = python->probe && !bpf_loader__set(python->probe, "programs", &pid,
		                                                                        &image->program, &err) };
	image->references++;
	runtime_host__hurry(python->host);
	return process;
}

static struct thread_reading *read_stopped(void *reader, const struct stopped_thread *thread,
                                           UNUSED struct sample *sample)
{
	return python_reader__read(reader, thread);
}

static void begin_stopping(struct python_process *process)
{
	struct python *python = process->python;
	struct runtime_host *host = python->host;
	const enum stopper_reach reach = stopper__reach(host);

	if (reach < STOPPER_REACHES_SOME) {
		runtime_host__say(host,
		                  "Python's functions have no names: reading them needs BPF, which takes root and "
		                  "Linux 5.17, and %s.",
		                  reach == STOPPER_WRONG_TARGET
		                          ? "perf stops only a command or the processes of -p to read them"
		                          : "stopping a thread cannot stand in for these events");
		return;
	}
	if (reach == STOPPER_REACHES_SOME)
		runtime_host__say(host,
		                  "Without BPF, only samples in user mode get Python's functions. BPF takes root.");
	process->reader = python_reader__new(python, process->image);
	process->stopper = stopper__new(host, &python->readings, process->pid, read_stopped, process->reader);

	/* One that has ended cannot be traced either. */
	if (!stopper__seize(process->stopper, SIGURG) && errno != ESRCH &&
	    procfs__stat_field(process->pid, STAT_STACK_TOP) != 0)
		runtime_host__say(host,
		                  "The Python functions of process %d have no names: it has a debugger, or "
		                  "kernel.yama.ptrace_scope forbids stopping it. Let perf start it, or run as root.",
		                  process->pid);
}

static void *attach(void *state, pid_t pid, const struct runtime_binary *binary)
{
	struct python *python = state;
	struct python_image *image = xcalloc(1, sizeof(*image));
	struct error err;

	if (python_image__read(image, binary, &err)) {
		runtime_host__say(python->host, "The Python functions of %s have no names, because %s.", binary->path,
		                  err.text);
		free(image);
		return NULL;
	}
	pthread_mutex_lock(&python->lock);
	image->program.serial = ++python->last_serial;
	hashmap__slot(&python->images, image->program.serial, 0)->pointer = image;
	pthread_mutex_unlock(&python->lock);

	struct python_process *process = new_process(python, image, pid);

	if (!process->is_probed && python->host->capture)
		begin_stopping(process);
	return process;
}

static void *fork_process(void *state, void *parent, pid_t pid)
{
	struct python_process *process = new_process(state, ((struct python_process *)parent)->image, pid);

	process->samples_to_wait = process->is_probed ? 0 : SAMPLES_OF_A_LASTING_FORK;
	return process;
}

static void set_tracing(void *data, bool is_on)
{
	const struct python_process *process = data;

	if (process->stopper && is_on)
		stopper__seize(process->stopper, SIGURG);
	else if (process->stopper)
		stopper__let_go(process->stopper);
}

static void leave(void *data)
{
	struct python_process *process = data;

	if (process->is_probed)
		bpf_loader__unset(process->python->probe, "programs", &process->pid);
	set_tracing(process, false);
	process->samples_to_wait = 0;
}

static void forget(void *data)
{
	struct python_process *process = data;
	struct python_image *image = process->image;

	stopper__delete(process->stopper);
	if (process->reader)
		python_reader__delete(process->reader);
	if (!--image->references) {
		hold_lock(&process->python->lock);
		hashmap__remove(&process->python->images, image->program.serial, 0);
		hashmap__free(&image->codes);
		arena__free(&image->arena);
		free(image);
	}
	free(process);
}

/* The thread's registers cannot be had. But glibc's list of robust futexes lies in the thread's own data. */
static void see_blocked(void *data, const struct sample *sample)
{
	const struct python_process *process = data;
	struct stopped_thread thread = { sample->tid,
		                         .first_stack_top = procfs__stat_field(process->pid, STAT_STACK_TOP) };
	size_t size;

	if (!sample__stack_pointer(sample, &thread.sp) ||
	    syscall(SYS_get_robust_list, sample->tid, &thread.thread_pointer, &size))
		return;

	struct python_reader *reader = python_reader__new(process->python, process->image);
	auto_free char *before = read_linef("/proc/%d/schedstat", sample->tid);
	struct thread_reading *reading = python_reader__read(reader, &thread);
	auto_free char *after = read_linef("/proc/%d/schedstat", sample->tid);

	python_reader__delete(reader);
	reading->began = reading->ended = sample->time;
	hold_lock(&process->python->readings.lock);
	if (before && after && !strcmp(before, after))
		readings__add(&process->python->readings, sample->tid, reading);
	else
		thread_reading__delete(reading);
}

static void poll_walks(void *state, u64 until, struct outbuf *samples)
{
	struct python *python = state;

	if (python->probe)
		bpf_loader__read_ring(python->probe);
	readings__take_samples(&python->readings, python->host->evlist, until, samples);
}

static bool replaces(void *data, const struct evsel *evsel, pid_t tid, u64 time)
{
	struct python_process *process = data;

	if (process->samples_to_wait && !--process->samples_to_wait && process->python->host->capture)
		begin_stopping(process);
	return process->stopper && stopper__replaces(process->stopper, evsel, tid, time);
}

static void passed(void *state, u64 time)
{
	readings__drop(&((struct python *)state)->readings, time);
}

static struct unwound_stack splice_frames(void *data, int worker, struct unwinder *unwinder,
                                          const struct task_view *task, const struct sample *sample)
{
	return python__splice(((struct python_process *)data)->python, worker, unwinder, task, sample);
}

const struct runtime python_runtime = {
	.table_name = "[python]",
	.symbol = "PyEval_EvalCode",
	.commands = (const char *const[]){ "python*", NULL },
	.start = start,
	.stop = stop,
	.attach = attach,
	.fork = fork_process,
	.leave = leave,
	.forget = forget,
	.set_tracing = set_tracing,
	.see_blocked = see_blocked,
	.poll = poll_walks,
	.replaces = replaces,
	.passed = passed,
	.splice = splice_frames,
};
