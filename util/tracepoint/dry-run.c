#include "util/tracepoint/dry-run.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#define CPU_SECONDS_PER_ATTEMPT 1

static void give_up(int signal UNUSED)
{
	_exit(1);
}

/* A crash here is expected, so it leaves no core file, log line or message. */
static void die_quietly(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM };
	sigset_t others;

	sigfillset(&others);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		signal(signals[i], give_up);
		sigdelset(&others, signals[i]);
	}
	sigprocmask(SIG_SETMASK, &others, NULL);
	prctl(PR_SET_DUMPABLE, 0);
	close(STDERR_FILENO);
}

size_t dry_run__first_crash(size_t first, size_t end, void (*attempt)(void *context, size_t index), void *context)
{
	volatile size_t *index = mmap(NULL, sizeof(*index), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (index == MAP_FAILED)
		return end;
	*index = first;

	const pid_t child = fork();

	if (!child) {
		die_quietly();
		for (; *index < end; ++*index) {
			setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = CPU_SECONDS_PER_ATTEMPT },
			          NULL);
			attempt(context, *index);
		}
		_exit(0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	const size_t crashed = child > 0 ? *index : end;

	munmap((void *)index, sizeof(*index));
	return crashed;
}
