/* HotSpot as a struct runtime: when a VM can be read, and keeping it readable while it exits. */
#include <errno.h>

#include "util/runtime/hotspot/jvm.h"
#include "util/runtime/ptracer.h"
#include "util/sys/procfs.h"

#define USUAL_LOAD_NS (20 * NSEC_PER_MSEC)
#define LONGEST_LOAD_NS (2 * NSEC_PER_SEC)

struct hotspot {
	struct runtime_host *host;
	struct runtime_table table;
	VEC(struct java_process *) loading;
	struct held_launch *launch;
	struct java_process *launched; /* the process of that, which can have no second tracer */

	pthread_mutex_t lock;
	pthread_cond_t has_passed;
	u64 passed;
};

struct java_process {
	struct jvm jvm;
	struct hotspot *hotspot;
	pid_t pid;
	char *path;
	u64 attached_at;
	struct ptracer *ptracer;
	bool is_released; /* under the lock of `hotspot` */
};

static void *start(struct runtime_host *host, struct runtime_table table, UNUSED char *const *command,
                   UNUSED bool is_expected)
{
	struct hotspot *hotspot = xcalloc(1, sizeof(*hotspot));

	hotspot->host = host;
	hotspot->table = table;
	hotspot->launch = held_launch__new(host);
	pthread_mutex_init(&hotspot->lock, NULL);
	pthread_cond_init(&hotspot->has_passed, NULL);
	return hotspot;
}

static void stop(void *state)
{
	struct hotspot *hotspot = state;

	held_launch__delete(hotspot->launch);
	vec_free(&hotspot->loading);
	pthread_cond_destroy(&hotspot->has_passed);
	pthread_mutex_destroy(&hotspot->lock);
	free(hotspot);
}

/* The launcher's first thread only waits for the others. Held at its exit, it keeps the memory for the last samples. */
static void hold_exit(void *context)
{
	const struct java_process *process = context;
	struct hotspot *hotspot = process->hotspot;
	const u64 now = clock_ns(hotspot->host->clock);
	const struct timespec limit = timespec_of(clock_ns(CLOCK_REALTIME) + LONGEST_HOLD_NS);

	runtime_host__hurry(hotspot->host);
	hold_lock(&hotspot->lock);
	while (hotspot->passed < now && !process->is_released &&
	       pthread_cond_timedwait(&hotspot->has_passed, &hotspot->lock, &limit) != ETIMEDOUT)
		;
}

static void set_tracing(void *data, bool is_on)
{
	static const struct ptracer_calls calls = { .exiting = hold_exit };
	struct java_process *process = data;
	struct hotspot *hotspot = process->hotspot;
	const enum target_kind kind = hotspot->host->target->kind;

	pthread_mutex_lock(&hotspot->lock);
	process->is_released = !is_on;
	pthread_mutex_unlock(&hotspot->lock);
	pthread_cond_broadcast(&hotspot->has_passed);
	ptracer__delete(process->ptracer);
	process->ptracer = is_on && process != hotspot->launched && kind != TARGET_CPUS && kind != TARGET_USER
	                           ? ptracer__new(process->pid, &(int_vec){ &process->pid, 1, 1 }, 0, &calls, process)
	                           : NULL;
}

static void end_launch(struct hotspot *hotspot)
{
	struct java_process *process = hotspot->launched;

	held_launch__delete(hotspot->launch);
	hotspot->launch = NULL;
	hotspot->launched = NULL;
	if (process)
		set_tracing(process, true);
}

static void *attach(void *state, pid_t pid, const struct runtime_binary *binary)
{
	struct hotspot *hotspot = state;
	struct runtime_host *host = hotspot->host;
	const u64 structs = runtime_binary__symbol(binary, "gHotSpotVMStructs", NULL);
	u64 word;

	errno = 0;
	if (!procfs__read_memory(pid, structs, &word, sizeof(word)) && errno == EPERM) {
		runtime_host__say(
			host,
			"The Java methods of process %d have no names: kernel.yama.ptrace_scope forbids reading "
			"its memory. Let perf start it, or run as root.",
			pid);
		return NULL;
	}

	struct java_process *process = xcalloc(1, sizeof(*process));

	process->jvm = (struct jvm){ .host = host,
		                     .table = hotspot->table,
		                     .structs = structs,
		                     .types = runtime_binary__symbol(binary, "gHotSpotVMTypes", NULL),
		                     .machine = binary->file->header.e_machine,
		                     .memory.pid = pid };
	pthread_mutex_init(&process->jvm.lock, NULL);
	process->hotspot = hotspot;
	process->path = xstrdup(binary->path);
	process->attached_at = monotonic_ns();
	process->pid = pid;
	if (held_launch__is_of(hotspot->launch, pid))
		hotspot->launched = process;
	set_tracing(process, true);
	if (host->target->kind == TARGET_COMMAND) {
		vec_push(&hotspot->loading, process);
		runtime_host__hurry(host);
	}
	return process;
}

static void leave(void *data)
{
	struct java_process *process = data;

	if (process == process->hotspot->launched)
		process->hotspot->launched = NULL;
	set_tracing(process, false);
	vec_keep_if(each, &process->hotspot->loading, *each != process);
}

static void forget(void *data)
{
	struct java_process *process = data;

	jvm__forget_all(&process->jvm);
	process_memory__free(&process->jvm.memory);
	pthread_mutex_destroy(&process->jvm.lock);
	free(process->path);
	free(process);
}

/* Otherwise the compilers note what is inlined only at calls and safepoints. It changes none of their code. */
static bool ask_for_all_places(struct java_process *process)
{
	struct jvm *jvm = &process->jvm;
	struct error err;

	hold_lock(&jvm->lock);
	if ((jvm->is_ready || !jvm__read_layout(jvm, &err)) && jvm__set_option(jvm, "DebugNonSafepoints")) {
		if (process == process->hotspot->launched)
			end_launch(process->hotspot);
		return true;
	}
	return monotonic_ns() - process->attached_at > LONGEST_LOAD_NS;
}

/* It waits for the loader, since the next chance comes only after the first samples have made us read the library. */
static bool ask_once_loaded(struct java_process *process)
{
	while (!ask_for_all_places(process)) {
		if (monotonic_ns() - process->attached_at > USUAL_LOAD_NS)
			return false;
		usleep(500);
	}
	return true;
}

static void poll_loading(void *state, UNUSED u64 until, UNUSED struct outbuf *samples)
{
	vec_keep_if(process, &((struct hotspot *)state)->loading, !ask_once_loaded(*process));
}

static void passed(void *state, u64 time)
{
	struct hotspot *hotspot = state;

	/* Its VM is none that can be read. */
	if (held_launch__began_before(hotspot->launch, time))
		end_launch(hotspot);
	hold_lock(&hotspot->lock);
	hotspot->passed = time;
	pthread_cond_broadcast(&hotspot->has_passed);
}

static enum runtime_step step_out(void *data, struct walk *walk)
{
	struct java_process *process = data;
	struct jvm *jvm = &process->jvm;
	struct error err;

	hold_lock(&jvm->lock);
	if (!jvm->is_ready && !jvm->is_refused) {
		jvm->is_refused = jvm__read_layout(jvm, &err);

		/* Nothing is read of one that has ended. */
		if (jvm->is_refused && process_memory__number(&jvm->memory, jvm->structs, sizeof(u64)))
			runtime_host__say(jvm->host, "The Java methods of %s have no names, because %s.", process->path,
			                  err.text);
		jvm->is_ready = !jvm->is_refused && jvm__read_code_cache(jvm);
	}
	return jvm->is_ready ? jvm__step_out(jvm, walk) : RUNTIME_HAS_NO_FRAME;
}

const struct runtime hotspot_runtime = {
	.table_name = "[java]",
	.symbol = "gHotSpotVMStructs",
	.start = start,
	.stop = stop,
	.attach = attach,
	.leave = leave,
	.forget = forget,
	.set_tracing = set_tracing,
	.poll = poll_loading,
	.passed = passed,
	.step_out = step_out,
};
