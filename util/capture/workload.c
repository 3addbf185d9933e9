#include "util/capture/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/signals.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

static _Noreturn void run_child(char *const *argv, int go_fd, int failure_fd, bool stdout_is_taken)
{
	prctl(PR_SET_NAME, "perf-exec");
	if (stdout_is_taken)
		dup2(STDERR_FILENO, STDOUT_FILENO);

	/* The word to go is an empty string, after any variables. */
	size_t size = 0;
	char *text = read_fd(go_fd, &size);

	if (!text || !size)
		_exit(EXIT_FAILURE);
	for (; *text; text += strlen(text) + 1)
		putenv(text);
	execvp(argv[0], argv);

	const int cause = errno;

	_exit(write(failure_fd, &cause, sizeof(cause)) < 0 ? EXIT_FAILURE : STATUS_NOT_FOUND);
}

int workload__prepare(struct workload *workload, char *const *argv, bool stdout_is_taken, struct error *err)
{
	int go[2], failed[2];

	/* A socket, because writing to it cannot raise SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, go))
		return error__errno(err, "cannot prepare to run %s", argv[0]);
	if (pipe2(failed, O_CLOEXEC)) {
		close(go[0]);
		close(go[1]);
		return error__errno(err, "cannot prepare to run %s", argv[0]);
	}

	const pid_t pid = fork();

	if (!pid) {
		close(go[1]);
		run_child(argv, go[0], failed[1], stdout_is_taken);
	}
	if (pid < 0)
		error__format_errno(err, "cannot fork to run %s", argv[0]);
	close(go[0]);
	close(failed[1]);
	*workload =
		(struct workload){ .pid = MAX(pid, 0), .program = argv[0], .go_fd = go[1], .failure_fd = failed[0] };

	/* If our parent ignores it, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	return pid < 0 ? -1 : 0;
}

static int exec_now(struct workload *workload, struct error *err)
{
	ssize_t got;
	int cause = 0;

	vec_for_each(variable, &workload->environment)
		send(workload->go_fd, *variable, strlen(*variable) + 1, MSG_NOSIGNAL);
	if (send(workload->go_fd, "", 1, MSG_NOSIGNAL) != 1 || shutdown(workload->go_fd, SHUT_WR))
		return error__errno(err, "cannot start %s", workload->program);
	while ((got = read(workload->failure_fd, &cause, sizeof(cause))) < 0 && errno == EINTR)
		;
	if (got <= 0)
		return 0;
	workload->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
	error__format(err, cause, "cannot run %s: %s. Check its path and permissions.", workload->program,
	              strerror(cause));
	return -1;
}

int workload__load(struct workload *workload, struct error *err)
{
	int status;

	if (ptrace(PTRACE_SEIZE, workload->pid, NULL, (void *)(PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)))
		return error__errno(err, "cannot hold %s with ptrace to find its symbols' addresses",
		                    workload->program);
	if (exec_now(workload, err))
		return -1;
	while (waitpid(workload->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		workload->held_after_exec = status >> 16 == PTRACE_EVENT_EXEC;
		if (workload->held_after_exec)
			return 0;
		ptrace(PTRACE_CONT, workload->pid, NULL, (void *)(intptr_t)WSTOPSIG(status));
	}
	workload->pid = 0;
	return error__set(err, "%s ended before it had started.", workload->program);
}

int workload__start(struct workload *workload, struct error *err)
{
	if (workload->held_after_exec && ptrace(PTRACE_DETACH, workload->pid, NULL, NULL))
		return error__errno(err, "cannot start %s", workload->program);
	if (!workload->held_after_exec && exec_now(workload, err))
		return -1;
	workload->started = true;
	return 0;
}

bool workload__has_ended(struct workload *workload)
{
	siginfo_t news = { 0 };
	int status;

	/* Another thread may be its tracer, whose stops would be reported here too. */
	if (workload->pid && !waitid(P_PID, (id_t)workload->pid, &news, WEXITED | WNOHANG | WNOWAIT) && news.si_pid &&
	    news.si_code != CLD_TRAPPED && waitpid(workload->pid, &status, WNOHANG) == workload->pid) {
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		workload->pid = 0;
	}
	return !workload->pid;
}

void workload__stop(struct workload *workload)
{
	if (!workload->program)
		return;
	if (workload->pid && !workload->started) {
		kill(workload->pid, SIGKILL);
		waitpid(workload->pid, NULL, 0);
	} else if (!workload__has_ended(workload)) {
		kill(workload->pid, SIGTERM);
		while (!workload__has_ended(workload) && !signals__take(SIGINT) && !signals__take(SIGTERM))
			signals__poll(NULL, 0, 100 * NSEC_PER_MSEC);
		workload->status = 0;
	}
	string_vec__free(&workload->environment);
	close(workload->go_fd);
	close(workload->failure_fd);
	workload->pid = 0;
	workload->program = NULL;
}

int workload_failure_status(int workload_status, int own)
{
	return workload_status == STATUS_NOT_FOUND || workload_status == STATUS_NOT_EXECUTABLE ? workload_status : own;
}
