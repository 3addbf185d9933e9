#include "util/sys/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The kernel closes a dead process's descriptors one by one, and until then what they use is busy. */
#define ATTEMPTS 300
#define PAUSE_NS (100 * NSEC_PER_MSEC)

int watchdog__start(struct watchdog *watchdog, int (*undo)(void *context, struct error *err), void *context,
                    struct error *err)
{
	const struct timespec pause = timespec_of(PAUSE_NS);
	sigset_t all, before;
	int alive[2];
	char nothing;

	if (pipe2(alive, O_CLOEXEC))
		return error__errno(err, "cannot make a pipe");
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	const pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_NAME, "perf-watchdog");
		setsid();
		close(alive[1]);
		dup2(alive[0], STDIN_FILENO);
		syscall(SYS_close_range, STDOUT_FILENO, UINT32_MAX, 0);
		log_level.verbose = -1;
		TEMP_FAILURE_RETRY(read(STDIN_FILENO, &nothing, 1));
		for (int attempt = 0; attempt < ATTEMPTS && undo(context, err); attempt++)
			nanosleep(&pause, NULL);
		_exit(0);
	}

	const int result = pid < 0 ? error__errno(err, "cannot fork") : 0;

	sigprocmask(SIG_SETMASK, &before, NULL);
	close(alive[0]);
	if (result)
		close(alive[1]);
	else
		*watchdog = (struct watchdog){ pid, alive[1] };
	return result;
}

void watchdog__dismiss(struct watchdog *watchdog)
{
	if (!watchdog->pid)
		return;
	kill(watchdog->pid, SIGKILL);
	waitpid(watchdog->pid, NULL, 0);
	close(watchdog->alive_fd);
	watchdog->pid = 0;
}
