/* perf stat and perf stat record: runs the command or watches the target, and counts. */
#pragma once

#include "util/cmd/stat/events.h"
#include "util/cmd/stat/view.h"

struct stat_options {
	struct event_choice events;
	struct target_options target;
	struct view_options view;
	int repeats;  /* zero for no end */
	int delay_ms; /* -1 waits for an enable command */
	int timeout_ms, interval_ms, interval_count;
	const char *control, *pre_command, *post_command;
	bool sync;
	const char *recording; /* or NULL */
	const string_vec *command_line;
};

/* `command` may be empty. `status` is what to exit with, on failure too. */
int count_events(struct stat_options *options, char *const *command, int *status, struct error *err);
