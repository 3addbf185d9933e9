/* What perf does only on a terminal: the pager, colour and the progress bar. */
#pragma once

#include <sys/types.h>

#include "util/cli/config.h"
#include "util/cli/options.h"

struct pager {
	bool disabled;
	pid_t pid;
	int saved_stderr;
};

/* If stdout is a terminal, sends it through the user's pager, and stderr too if that is a terminal. */
void pager__start(struct pager *pager, const struct config *config);

/* Waits for the user to leave the pager. Returns false if the shell could not run it. */
bool pager__finish(struct pager *pager);

/* --stdio-color, for a `const char *` that is then the `when` below. */
extern const struct option color_option_table[];

/* `when` is "always", "never", "auto" or NULL, which asks color.ui. Call it before the pager starts. */
int terminal__wants_color(const char *when, const struct config *config, bool *color, struct error *err);

/* The columns of stdout, or 0 when it is not a terminal. Ask before the pager starts. */
int terminal__width(void);

#define CLEAR_SCREEN "\033[H\033[2J"

#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_RESET "\033[m"

/* A bar on stderr. It appears only on a terminal, and only once the work has taken a moment. */
struct progress {
	const char *title;
	u64 next_draw_ns;
	bool enabled, drawn;
};

void progress__start(struct progress *progress, const char *title);

/* `total` is zero when it is unknown; the bytes done are shown instead. */
void progress__update(struct progress *progress, u64 done, u64 total);
void progress__finish(struct progress *progress);
