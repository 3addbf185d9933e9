#include "util/base/signals.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
	UNWATCHED,
	WATCHED,
	ARRIVED
};

static volatile sig_atomic_t signal_flags[NSIG];

static void note_arrival(int signal)
{
	signal_flags[signal] = ARRIVED;
}

void signals__watch(int signal)
{
	const struct sigaction action = { .sa_handler = note_arrival, .sa_flags = SA_NOCLDSTOP };
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	pthread_sigmask(SIG_BLOCK, &only, NULL);
	signal_flags[signal] = WATCHED;
	sigaction(signal, &action, NULL);
}

void signals__wait_mask(sigset_t *mask)
{
	pthread_sigmask(SIG_BLOCK, NULL, mask);
	for (int signal = 1; signal < NSIG; signal++) {
		if (signal_flags[signal] != UNWATCHED)
			sigdelset(mask, signal);
	}
}

void signals__watch_unless_ignored(int signal)
{
	struct sigaction action;

	if (!sigaction(signal, NULL, &action) && action.sa_handler != SIG_IGN)
		signals__watch(signal);
}

void signals__poll(struct pollfd *polled, size_t count, u64 timeout_ns)
{
	const struct timespec timeout = timespec_of(timeout_ns);
	sigset_t mask;

	signals__wait_mask(&mask);
	ppoll(polled, count, timeout_ns == NO_TIMEOUT ? NULL : &timeout, &mask);
}

bool signals__take(int signal)
{
	const struct timespec no_wait = { 0 };
	sigset_t only;

	if (signal_flags[signal] == UNWATCHED)
		return false;
	if (signal_flags[signal] == ARRIVED) {
		signal_flags[signal] = WATCHED;
		return true;
	}

	/* A ppoll() that always finds a ready descriptor never delivers the signal. */
	sigemptyset(&only);
	sigaddset(&only, signal);
	return sigtimedwait(&only, NULL, &no_wait) == signal;
}

void signals__unwatch(int number)
{
	sigset_t only;

	if (signal_flags[number] == UNWATCHED)
		return;
	signal_flags[number] = UNWATCHED;
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

void signals__suspend(void)
{
	raise(SIGTSTP);
	signals__unwatch(SIGTSTP);
	signals__watch(SIGTSTP);
}

static void explain_bus_error(int signal, siginfo_t *info, UNUSED void *context)
{
	static const char message[] = "Error: a file was truncated while perf was reading it. Run again on a copy.\n";

	if (info->si_code != BUS_ADRERR) {
		raise(signal);
		return;
	}
	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? 2 : 1);
}

void signals__explain_truncated_maps(void)
{
	const struct sigaction action = { .sa_sigaction = explain_bus_error, .sa_flags = SA_SIGINFO | SA_RESETHAND };

	sigaction(SIGBUS, &action, NULL);
}

static void supply_zero_page(int signal, siginfo_t *info, UNUSED void *context)
{
	const uintptr_t page_size = getauxval(AT_PAGESZ);
	const int cause = errno;
	u8 *page = (u8 *)info->si_addr - (uintptr_t)info->si_addr % page_size;

	if (info->si_code != BUS_ADRERR || mmap(page, page_size, PROT_READ | PROT_WRITE,
	                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(signal);
	}
	errno = cause;
}

void signals__survive_truncated_maps(void)
{
	const struct sigaction action = { .sa_sigaction = supply_zero_page, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}
