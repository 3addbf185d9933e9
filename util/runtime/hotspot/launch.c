/*
 * A JDK's launcher loads the VM, and then starts a thread to run it. Holding that thread lets perf set options before
 * anything is compiled, however late it hears of the VM.
 */
#include "util/base/file.h"
#include "util/runtime/hotspot/jvm.h"
#include "util/runtime/ptracer.h"

struct held_launch {
	struct runtime_host *host;
	pid_t pid;
	struct ptracer *ptracer;
	u64 held_at; /* atomic; zero before */
};

/* The end of the tracer cuts the sleep short. */
static void hold_thread(void *context, pid_t tid)
{
	struct held_launch *self = context;
	const struct timespec limit = timespec_of(LONGEST_HOLD_NS);

	if (tid == self->pid || self->held_at)
		return;
	__atomic_store_n(&self->held_at, clock_ns(self->host->clock), __ATOMIC_RELAXED);
	runtime_host__hurry(self->host);
	nanosleep(&limit, NULL);
}

static bool is_launcher(const char *name)
{
	auto_free char *path = find_program(name);
	auto_ptr(elf_file) file = path ? elf_file__open(path) : NULL;

	/* It would not get its privileges while it has a tracer. */
	return file && elf_file__mentions(file, "JLI_Launch") && !grants_privileges(path);
}

struct held_launch *held_launch__new(struct runtime_host *host)
{
	static const struct ptracer_calls calls = { .thread_began = hold_thread };
	const struct workload *workload = host->workload;

	if (host->target->kind != TARGET_COMMAND || workload->held_after_exec || !is_launcher(workload->program))
		return NULL;

	struct held_launch *self = xmalloc(sizeof(*self));

	*self = (struct held_launch){ .host = host, .pid = workload->pid };
	self->ptracer = ptracer__new(self->pid, NULL, FOLLOW_NEW_THREADS | FOLLOW_EXECS, &calls, self);
	return self;
}

bool held_launch__is_of(const struct held_launch *self, pid_t pid)
{
	return self && self->pid == pid;
}

bool held_launch__began_before(const struct held_launch *self, u64 time)
{
	const u64 held_at = self ? __atomic_load_n(&self->held_at, __ATOMIC_RELAXED) : 0;

	return held_at && held_at < time;
}

void held_launch__delete(struct held_launch *self)
{
	if (self)
		ptracer__delete(self->ptracer);
	free(self);
}
