/* What every command that samples sets up: a workload or target, its open events, and the way out for their records. */
#pragma once

#include "util/capture/sampling.h"
#include "util/perf-data/header.h"
#include "util/record/losses.h"
#include "util/record/runtimes.h"

/* Beyond this the rings are left to fill, and the kernel counts what is lost. */
#define LARGEST_BACKLOG (256 * MIB)

struct sampler {
	const struct sampling *sampling;
	struct workload workload;
	struct target target;
	struct header header;
	struct capture capture;
	struct backlog backlog;
	struct detached_programs detached;
	struct runtimes *runtimes; /* may be NULL */
	char *const *command;
	int_vec switched_in; /* with --off-cpu, the threads that ran in this round */
	bool interrupted, paused;
	bool keeps_overwritten; /* backward rings are read only when a file ends */
	bool places_losses;     /* see losses.h; not for flight recorders */
	loss_totals losses;
};

/*
 * Forks the command, which may be empty, and holds it back. From here on the signals that end a run are watched.
 * Call sampler__close() even on failure.
 */
int sampler__prepare(struct sampler *sampler, char *const *command, bool stdout_is_taken, struct error *err);
int sampler__open(struct sampler *sampler, struct sampling *sampling, const struct target_options *target,
                  const string_vec *command_line, struct error *err);

/* Describes what exists already to the backlog, enables the events unless they start disabled, and runs the command. */
int sampler__start(struct sampler *sampler, struct error *err);

/* Copies fill a ring in a fraction of a second. With them or -r, this gets the calling thread alone a CPU sooner. */
void sampler__hasten_draining(const struct sampler *sampler);

/* Whether the user has interrupted the run or the workload has ended. */
bool sampler__is_over(struct sampler *sampler);

/* Moves the rings' records to the backlog. The last time, it disables the events first and adds what they lost. */
void sampler__drain(struct sampler *sampler, enum block_end end);

/* Lets go of its runtimes, so no worker may be unwinding. Ends the workload, and returns the status to exit with. */
int sampler__stop_workload(struct sampler *sampler);
void sampler__close(struct sampler *sampler);
