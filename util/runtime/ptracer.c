#include "util/runtime/ptracer.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "util/base/threads.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

/* Ends the thread's wait. */
#define WAKING_SIGNAL SIGURG

#define SEIZING_PASSES 8

struct ptracer {
	pid_t pid;
	const int_vec *wanted; /* only until they are seized */
	enum ptracer_follows follows;
	const struct ptracer_calls *calls;
	void *context;

	pthread_t thread;
	sem_t seized;
	int refusal;
	int_vec tids;
	bool stop_wanted;
};

static void add_thread(struct ptracer *self, pid_t tid)
{
	id_set__add(&self->tids, tid);
	if (self->calls->thread_began)
		self->calls->thread_began(self->context, tid);
}

static void end_threads(struct ptracer *self, pid_t only)
{
	vec_for_each(tid, &self->tids) {
		if ((!only || *tid == only) && self->calls->thread_ended)
			self->calls->thread_ended(self->context, *tid);
	}
	vec_keep_if(tid, &self->tids, only && *tid != only);
}

/* A thread may begin meanwhile. And the tracer of the process's last program may not have let go yet. */
static void seize(struct ptracer *self)
{
	const uintptr_t options = (self->follows & FOLLOW_EXECS ? 0 : PTRACE_O_TRACEEXEC) |
	                          (self->follows & FOLLOW_NEW_THREADS ? PTRACE_O_TRACECLONE : 0) |
	                          (self->calls->exiting ? PTRACE_O_TRACEEXIT : 0);
	bool goes_on = true;

	for (int pass = 0; goes_on && pass < SEIZING_PASSES; pass++) {
		auto_vec int_vec present = { 0 };

		procfs__threads(self->pid, &present);
		goes_on = false;
		self->refusal = ESRCH;
		vec_for_each(tid, &present) {
			if (id_set__contains(&self->tids, *tid) ||
			    (self->wanted && !id_set__contains(self->wanted, *tid)))
				continue;
			if (ptrace(PTRACE_SEIZE, *tid, NULL, (void *)options)) {
				self->refusal = errno;
				continue;
			}
			add_thread(self, *tid);
			goes_on = true;
		}
		if (!self->tids.count && self->refusal == EPERM)
			goes_on = !usleep(500);
	}
	self->refusal = self->tids.count ? 0 : self->refusal;
}

static bool stops_group(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* Returns false when the program is gone. */
static bool resume(struct ptracer *self, pid_t tid, int event, int signal)
{
	struct task_status status;

	if (!id_set__contains(&self->tids, tid) && event != PTRACE_EVENT_EXEC) {
		/* clone() can make a process too. */
		if (!procfs__status(tid, &status) || status.tgid != self->pid) {
			ptrace(PTRACE_DETACH, tid, NULL, NULL);
			return true;
		}
		if (!__atomic_load_n(&self->stop_wanted, __ATOMIC_RELAXED))
			add_thread(self, tid);
	}
	if (event == PTRACE_EVENT_EXEC)
		end_threads(self, 0);
	if (event == PTRACE_EVENT_EXIT)
		self->calls->exiting(self->context);
	ptrace(event == PTRACE_EVENT_STOP && stops_group(signal) ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL,
	       (void *)(intptr_t)(event ? 0 : signal));
	return event != PTRACE_EVENT_EXEC;
}

/* It only peeks: the end of the process is for its parent to take, which may be another thread of ours. */
static bool serve(struct ptracer *self, int flags)
{
	siginfo_t news = { 0 };

	if (waitid(P_ALL, 0, &news, WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD | flags))
		return errno == EINTR;

	const pid_t tid = news.si_pid;
	const int event = news.si_status >> 8, signal = news.si_status & 0xff;

	if (!tid || (news.si_code != CLD_TRAPPED && tid == self->pid))
		return false;
	if (news.si_code != CLD_TRAPPED) {
		waitpid(tid, NULL, __WALL);
		end_threads(self, tid);
		return true;
	}
	if (!event && self->calls->takes_signal && self->calls->takes_signal(self->context, tid, signal)) {
		ptrace(PTRACE_CONT, tid, NULL, NULL);
		return true;
	}
	return resume(self, tid, event, signal);
}

static void ignore_signal(UNUSED int signal)
{
}

static void *run(void *argument)
{
	struct ptracer *self = argument;
	sigset_t waking;

	pthread_setname_np(pthread_self(), "perf-tracer");
	sigemptyset(&waking);
	sigaddset(&waking, WAKING_SIGNAL);
	seize(self);
	sem_post(&self->seized);
	pthread_sigmask(SIG_UNBLOCK, &waking, NULL);
	while (!__atomic_load_n(&self->stop_wanted, __ATOMIC_RELAXED) && serve(self, 0))
		;

	/* A thread that has just stopped would get the signal that was meant for us. */
	const size_t count = self->tids.count;

	end_threads(self, 0);
	for (size_t i = 0; i < count && serve(self, WNOHANG); i++)
		;
	end_threads(self, 0);
	return NULL;
}

struct ptracer *ptracer__new(pid_t pid, const int_vec *tids, enum ptracer_follows follows,
                             const struct ptracer_calls *calls, void *context)
{
	struct ptracer *self = xmalloc(sizeof(*self));

	*self = (struct ptracer){ .pid = pid, .wanted = tids, .follows = follows, .calls = calls, .context = context };
	sem_init(&self->seized, 0, 0);
	sigaction(WAKING_SIGNAL, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);

	const int code = start_thread(&self->thread, run, self);

	if (code) {
		free(self);
		errno = code;
		return NULL;
	}
	while (sem_wait(&self->seized))
		;

	const int refusal = self->refusal;

	if (!refusal)
		return self;
	ptracer__delete(self);
	errno = refusal;
	return NULL;
}

void ptracer__delete(struct ptracer *self)
{
	struct timespec soon;

	if (!self)
		return;
	__atomic_store_n(&self->stop_wanted, true, __ATOMIC_RELAXED);

	/* The signal can come just before the wait. */
	do {
		pthread_kill(self->thread, WAKING_SIGNAL);
		soon = timespec_of(clock_ns(CLOCK_REALTIME) + NSEC_PER_MSEC);
	} while (pthread_timedjoin_np(self->thread, NULL, &soon) == ETIMEDOUT);
	sem_destroy(&self->seized);
	vec_free(&self->tids);
	free(self);
}
