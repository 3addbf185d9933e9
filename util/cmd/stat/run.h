/* One run of a job: its processes, its signals and its timers. */
#pragma once

#include <signal.h>

#include "util/cmd/stat/job.h"
#include "util/cmd/stat/store.h"
#include "util/record/control.h"

/* What lasts over all runs. */
struct job {
	struct stat_options *options;
	char *const *command;
	struct evlist *evlist;
	enum aggregation aggregation;
	struct target target;
	struct control control;
	struct stat_view view;
	struct store store;
	char *subject;
	char *smi_switch; /* the file in sysfs, if we have set it */
	string_vec refusals;
	sigset_t inherited_mask;
	struct sigaction inherited_interrupt;
	bool watches_signals, has_begun;
	int signal;   /* that ended the job */
	bool stopped; /* by a control command */
	int status;
	struct cpu_times command_times; /* of the last run */
};

/* Counts once, shows the intervals, and adds the run to the view. */
int job__run_once(struct job *job, struct error *err);

/* Runs the shell command `text` of an option, unless it is NULL. */
int job__run_hook(struct job *job, const char *option, const char *text, struct error *err);

bool job__is_interrupted(struct job *job);
