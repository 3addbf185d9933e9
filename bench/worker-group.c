#include "bench/worker-group.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define STACK_SIZE (256 * KIB)

enum phase {
	PHASE_GATHERING,
	PHASE_WORKING,
	PHASE_STOPPING,
	PHASE_CANCELLED,
};

/* In memory that processes share too. */
struct gate {
	u32 ready, phase;
	int failure; /* an errno */
};

struct task {
	struct group_member member;
	member_fn *work;
	pthread_t thread;
	pid_t pid; /* zero once it has ended */
};

struct worker_group {
	bool threads;
	struct gate *gate;
	VEC(struct task *) tasks;
	u64 start_ns;
};

static u32 load(const u32 *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static void enter_phase(struct worker_group *group, enum phase phase)
{
	__atomic_store_n(&group->gate->phase, phase, __ATOMIC_RELEASE);
	futex(&group->gate->phase, FUTEX_WAKE, INT32_MAX);
}

static void *run_task(void *argument)
{
	struct task *task = argument;
	struct gate *gate = task->member.group->gate;

	__atomic_add_fetch(&gate->ready, 1, __ATOMIC_RELEASE);
	futex(&gate->ready, FUTEX_WAKE, 1);
	while (load(&gate->phase) == PHASE_GATHERING)
		futex(&gate->phase, FUTEX_WAIT, PHASE_GATHERING);
	if (load(&gate->phase) != PHASE_CANCELLED && task->work(&task->member))
		__atomic_store_n(&gate->failure, errno ?: EIO, __ATOMIC_RELAXED);
	return NULL;
}

struct worker_group *worker_group__new(bool threads)
{
	struct worker_group *group = xcalloc(1, sizeof(*group));

	group->threads = threads;
	group->gate = mmap(NULL, sizeof(*group->gate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (group->gate == MAP_FAILED)
		out_of_memory();
	return group;
}

/* Both return an errno. */
static int start_thread(struct task *task)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	const int code = pthread_create(&task->thread, &attributes, run_task, task);

	pthread_attr_destroy(&attributes);
	return code;
}

static int start_process(struct task *task)
{
	const pid_t parent = getpid();

	task->pid = fork();
	if (task->pid)
		return task->pid < 0 ? errno : 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		run_task(task);
	_exit(task->member.group->gate->failure ? EXIT_FAILURE : EXIT_SUCCESS);
}

int worker_group__add(struct worker_group *group, member_fn *work, void *context, int count, struct error *err)
{
	signal(SIGCHLD, SIG_DFL);
	for (int i = 0; i < count; i++) {
		struct task *task = xcalloc(1, sizeof(*task));

		*task = (struct task){ .member = { group, context, i, 0 }, .work = work };

		const int code = group->threads ? start_thread(task) : start_process(task);

		if (code) {
			free(task);
			return error__set(err,
			                  "cannot start more than %zu tasks: %s. Ask for fewer, or raise 'ulimit -u'.",
			                  group->tasks.count, strerror(code));
		}
		vec_push(&group->tasks, task);
	}
	return 0;
}

void worker_group__start(struct worker_group *group)
{
	for (u32 ready; (ready = load(&group->gate->ready)) < group->tasks.count;)
		futex(&group->gate->ready, FUTEX_WAIT, ready);
	group->start_ns = monotonic_ns();
	enter_phase(group, PHASE_WORKING);
}

void worker_group__work_for(struct worker_group *group, int seconds)
{
	worker_group__start(group);

	const struct timespec end = timespec_of(group->start_ns + (u64)seconds * NSEC_PER_SEC);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
		;
	enter_phase(group, PHASE_STOPPING);
}

bool worker_group__should_stop(const struct worker_group *group)
{
	return load(&group->gate->phase) != PHASE_WORKING;
}

/* Once one has failed, the others would wait for it for ever. */
static bool reap_processes(struct worker_group *group)
{
	bool succeeded = true;
	int status;

	for (size_t left = group->tasks.count; left;) {
		const pid_t pid = wait(&status);

		if (pid < 0 && errno != EINTR)
			return false;
		vec_for_each(task, &group->tasks) {
			if ((*task)->pid == pid) {
				(*task)->pid = 0;
				succeeded = succeeded && !status;
				left--;
			}
		}
		vec_for_each(task, &group->tasks) {
			if (!succeeded && (*task)->pid)
				kill((*task)->pid, SIGKILL);
		}
	}
	return succeeded;
}

int worker_group__finish(struct worker_group *group, u64 *ns, u64_vec *operations, struct error *err)
{
	int result = group->start_ns ? 0 : -1;

	if (result)
		enter_phase(group, PHASE_CANCELLED);
	if (!group->threads && !reap_processes(group) && !result)
		result = error__set(err, "one of the benchmark's processes was killed.");
	vec_for_each(task, &group->tasks) {
		if (group->threads)
			pthread_join((*task)->thread, NULL);
		if (operations)
			vec_push(operations, (*task)->member.operations);
		free(*task);
	}
	*ns = monotonic_ns() - group->start_ns;
	if (group->gate->failure)
		result = error__set(err, "one of the benchmark's tasks failed: %s.", strerror(group->gate->failure));
	munmap(group->gate, sizeof(*group->gate));
	vec_free(&group->tasks);
	free(group);
	return result;
}

int usable_cpu_count(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? (int)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&cpus);
}
