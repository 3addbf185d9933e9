/*
 * At the exec of a program that is setuid, setgid, has file capabilities or cannot be read, the kernel detaches all
 * events from the process. The records then show an exec and an exit with no map between them.
 */
#pragma once

#include "util/base/interner.h"
#include "util/capture/target.h"

struct detached_programs {
	struct hashmap processes;
	int_vec exited, exited_before; /* in this round and in the last */
	u64 loss_time;
	struct interner names;
};

/* Takes records other than samples, in any order within a round. */
void detached_programs__see(struct detached_programs *programs, const struct record *record, u64 time);
void detached_programs__end_round(struct detached_programs *programs);

/* Warns about those that were found, and forgets everything. */
void detached_programs__finish(struct detached_programs *programs);

/* For counting, which has no records: gets them for a command that has not run yet. NULL for other targets. */
struct exec_watch *exec_watch__new(const struct target *target);
void exec_watch__finish(struct exec_watch *watch);
