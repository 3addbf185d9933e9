/* A recorded schedule as a list of steps for each task, which threads can act out. */
#pragma once

#include "util/cmd/sched/scheduler.h"

enum replay_step_kind {
	STEP_RUN,   /* for `amount` ns of CPU time */
	STEP_SLEEP, /* for `amount` ns: what woke the task is not a task */
	STEP_WAIT,  /* for the wake-up of number `amount` */
	STEP_WAKE,
	STEP_KINDS,
};

struct replay_step {
	enum replay_step_kind kind;
	u64 amount;
};

struct role {
	VEC(struct replay_step) steps;
	u64 planned_until; /* the recorded time that its steps reach */
};

/* A wait follows its wake-up in recorded time, so the steps cannot deadlock. A zeroed one is empty. */
struct scenario {
	struct scheduler scheduler;
	VEC(struct role) roles; /* by task index */
	u64 counts[STEP_KINDS];
};

int scenario__read(struct scenario *scenario, struct session *session, struct error *err);
void scenario__free(struct scenario *scenario);
