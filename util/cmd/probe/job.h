/* What one perf probe is asked to do, and in which program or module. */
#pragma once

#include "util/cli/command.h"
#include "util/cmd/probe/syntax.h"
#include "util/cmd/probe/targets.h"

enum probe_action {
	ACTION_ADD,
	ACTION_DEFINE,
	ACTION_DELETE,
	ACTION_LIST,
	ACTION_LINES,
	ACTION_VARIABLES,
	ACTION_FUNCTIONS,
};

#define REPLACING (BIT(ACTION_ADD) | BIT(ACTION_DELETE))

struct probe_task {
	enum probe_action action;
	const char *text;
	size_t targets_before;
	struct probe_request request;
	struct source_range range;
};

struct probe_job {
	VEC(struct probe_task) tasks;
	VEC(struct target_name) target_names;
	u64 actions; /* a bit for each */
	struct probe_targets targets;
	const char *filter;
	bool dry_run, force, externs, demangle, cache, bootconfig;
	struct arena arena;
};

/* Checks the syntax of `text`, which must outlive the job. */
int probe_job__add(struct probe_job *job, enum probe_action action, const char *text, struct error *err);

/* Fails if no task is for one of the programs or modules. */
int probe_job__check_targets(const struct probe_job *job, struct error *err);

/* Prints what it finds and each error, and returns the exit status. */
int probe_job__run(struct probe_job *job, struct cli *cli);
