/* The command to profile. It is forked early and held back, so that it never runs if set-up fails. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct workload {
	pid_t pid; /* zero when there is none, or once it has been waited for */
	const char *program;
	string_vec environment; /* NAME=VALUE, for the program to get beside ours */
	int go_fd, failure_fd;
	bool started, held_after_exec;
	int status; /* as a shell would report it, after it has ended or failed to start */
};

/* `stdout_is_taken` sends its stdout to stderr. Call it before changing signals or limits, which it inherits. */
int workload__prepare(struct workload *workload, char *const *argv, bool stdout_is_taken, struct error *err);

/* Lets it exec, but stops it before its first instruction, when its addresses are known. */
int workload__load(struct workload *workload, struct error *err);
int workload__start(struct workload *workload, struct error *err);

/* Reaps it if it has ended. */
bool workload__has_ended(struct workload *workload);

/* Kills one that never started. Asks a running one to end and waits, unless the user interrupts the wait. */
void workload__stop(struct workload *workload);

/* The exit status of a run that failed: the shell's for a workload that could not be run, and otherwise `own`. */
int workload_failure_status(int workload_status, int own);
