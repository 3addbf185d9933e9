/* CPython as a struct runtime: which way each process is read. */
#include "util/runtime/python/python.h"

#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/sys/procfs.h"

/* A tracer would cost a fork its setuid exec. So one is stopped only once it has shown that it goes on in Python. */
#define SAMPLES_OF_A_LASTING_FORK 4

struct python_process {
	struct python *python;
	struct python_image *image;
	pid_t pid;
	bool is_probed;
	u32 samples_to_wait;
	struct python_stopper *stopper;
};

static void *start(struct runtime_host *host, struct runtime_table table, UNUSED char *const *command, bool is_expected)
{
	struct python *python = xcalloc(1, sizeof(*python));

	python->host = host;
	python->table = table;
	pthread_mutex_init(&python->lock, NULL);
	python->probe = python_probe__new(python, is_expected);
	return python;
}

static void stop(void *state)
{
	struct python *python = state;

	python_probe__delete(python->probe);
	python__drop_walks(python, UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(python->splicers); i++)
		python_splicer__delete(python->splicers[i]);
	hashmap__free(&python->walks);
	hashmap__free(&python->images);
	outbuf__free(&python->samples);
	pthread_mutex_destroy(&python->lock);
	free(python);
}

static struct python_process *new_process(struct python *python, struct python_image *image, pid_t pid)
{
	struct python_process *process = xmalloc(sizeof(*process));

	*process = (struct python_process){ python, image, pid,
		                            .is_probed = python_probe__follow(python->probe, pid, &image->program) };
	image->references++;
	runtime_host__hurry(python->host);
	return process;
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
		process->stopper = python_stopper__new(python, image, pid);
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
		python_stopper__seize(process->stopper);
	else if (process->stopper)
		python_stopper__let_go(process->stopper);
}

static void leave(void *data)
{
	struct python_process *process = data;

	if (process->is_probed)
		python_probe__leave(process->python->probe, process->pid);
	set_tracing(process, false);
	process->samples_to_wait = 0;
}

static void forget(void *data)
{
	struct python_process *process = data;
	struct python_image *image = process->image;

	python_stopper__delete(process->stopper);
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

	python_reader__read(reader, &thread);

	auto_free char *after = read_linef("/proc/%d/schedstat", sample->tid);

	pthread_mutex_lock(&process->python->lock);
	if (before && after && !strcmp(before, after))
		python_reader__add_walk(reader, sample->time, sample->time);
	pthread_mutex_unlock(&process->python->lock);
	python_reader__delete(reader);
}

static void poll_walks(void *state, u64 until, struct outbuf *samples)
{
	struct python *python = state;
	struct outbuf *taken = &python->samples;
	size_t size = 0;

	python_probe__poll(python->probe);
	hold_lock(&python->lock);
	while (size < taken->size) {
		const struct record *record = (const struct record *)(taken->data + size);

		if (load_u64((const u8 *)record + evlist__owner(python->host->evlist, record)->time_offset) > until)
			break;
		size += record->size;
	}
	if (!size)
		return;
	outbuf__put(samples, taken->data, size);
	memmove(taken->data, taken->data + size, taken->size -= size);
}

static bool replaces(void *data, const struct evsel *evsel, pid_t tid, u64 time)
{
	struct python_process *process = data;

	if (process->samples_to_wait && !--process->samples_to_wait && process->python->host->capture)
		process->stopper = python_stopper__new(process->python, process->image, process->pid);
	return process->stopper && python_stopper__replaces(process->stopper, evsel, tid, time);
}

static void passed(void *state, u64 time)
{
	python__drop_walks(state, time);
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
