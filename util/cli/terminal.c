#include "util/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "util/base/text.h"

#define PROGRESS_DELAY_NS (300 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define PROGRESS_WIDTH 30
#define SHELL_CANNOT_RUN 126
#define SHELL_NOT_FOUND 127

void pager__start(struct pager *pager, const struct config *config)
{
	const char *fallback = "if command -v less >/dev/null; then exec less; else exec cat; fi";
	const char *command = getenv("PERF_PAGER") ?: config__get(config, "core.pager") ?: getenv("PAGER") ?: fallback;
	char *const argv[] = { "sh", "-c", (char *)command, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pager->disabled || pager->pid || !isatty(STDOUT_FILENO) || !*command || !strcmp(command, "cat") ||
	    pipe2(ends, O_CLOEXEC))
		return;

	/* Quit if it fits one screen, pass colours, chop long lines, leave the text on the screen. */
	setenv("LESS", "FRSX", 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	if (posix_spawn(&pager->pid, "/bin/sh", &actions, NULL, argv, environ)) {
		pager->pid = 0;
	} else {
		/* Quitting the pager early must not end us before it has restored the terminal. */
		signal(SIGPIPE, SIG_IGN);
		dup2(ends[1], STDOUT_FILENO);
		pager->saved_stderr = isatty(STDERR_FILENO) ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
		if (pager->saved_stderr >= 0)
			dup2(ends[1], STDERR_FILENO);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	close(ends[1]);
}

bool pager__finish(struct pager *pager)
{
	int status = 0;

	if (!pager->pid)
		return true;
	fflush(stdout);
	close(STDOUT_FILENO);
	if (pager->saved_stderr >= 0) {
		dup2(pager->saved_stderr, STDERR_FILENO);
		close(pager->saved_stderr);
	}
	signal(SIGINT, SIG_IGN);
	TEMP_FAILURE_RETRY(waitpid(pager->pid, &status, 0));
	pager->pid = 0;
	return !WIFEXITED(status) ||
	       (WEXITSTATUS(status) != SHELL_CANNOT_RUN && WEXITSTATUS(status) != SHELL_NOT_FOUND);
}

static int set_color(void *target, const char *value, UNUSED struct error *err)
{
	*(const char **)target = value ?: "always";
	return 0;
}

const struct option color_option_table[] = {
	OPT_CALLBACK(0, "stdio-color", FOLLOWING, set_color, "always|never|auto", "colour the percentages"),
	OPT_END,
};

int terminal__wants_color(const char *when, const struct config *config, bool *color, struct error *err)
{
	const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
	bool allowed = true;

	if (!when)
		when = config__get(config, "color.ui");
	if (when && !strcmp(when, "always")) {
		*color = true;
		return 0;
	}
	if (when && !strcmp(when, "never"))
		allowed = false;
	else if (when && strcmp(when, "auto") != 0 && !parse_bool(when, &allowed))
		return error__set(err, "'%s' is not a colour mode. Use always, never or auto.", when);
	*color = allowed && isatty(STDOUT_FILENO) && term && strcmp(term, "dumb") != 0 && !(no_color && *no_color);
	return 0;
}

int terminal__width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

void progress__start(struct progress *progress, const char *title)
{
	*progress = (struct progress){
		.title = title,
		.enabled = !log_level.verbose && isatty(STDERR_FILENO),
		.next_draw_ns = monotonic_ns() + PROGRESS_DELAY_NS,
	};
}

void progress__update(struct progress *progress, u64 done, u64 total)
{
	if (!progress->enabled || monotonic_ns() < progress->next_draw_ns)
		return;
	progress->next_draw_ns = monotonic_ns() + PROGRESS_INTERVAL_NS;
	progress->drawn = true;
	if (!total) {
		fprintf(stderr, "\r%s: %" PRIu64 " MB", progress->title, done / MIB);
		return;
	}

	const double share = (double)MIN(done, total) / (double)total;
	char bar[PROGRESS_WIDTH + 1] = { 0 };

	memset(bar, '=', (size_t)(share * PROGRESS_WIDTH));
	fprintf(stderr, "\r%s [%-*s] %3.0f%%", progress->title, PROGRESS_WIDTH, bar, share * 100);
}

void progress__finish(struct progress *progress)
{
	if (progress->drawn)
		fputs("\r\033[K", stderr);
	progress->drawn = progress->enabled = false;
}
