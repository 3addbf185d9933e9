/*
 * Finds the processes of known runtimes among the records, and adds their functions to the stacks. The thread that
 * feeds the session makes the calls, unless they say otherwise. Each does nothing for NULL.
 */
#pragma once

#include "util/record/backlog.h"

/* NULL in a build without them. The events are open, have one clock, and take stack copies. */
struct runtimes *runtimes__new(const struct capture *capture, struct workload *workload, bool keeps_copy_size);

/* A live session gets its frames from here. `keeps_names` is false if generated code will be named only later. */
void runtimes__join(struct runtimes *self, struct session *session, bool is_live, bool keeps_names);

/* On the draining thread, before samples are taken. `records` state what runs already. */
void runtimes__start(struct runtimes *self, char *const *command, const struct outbuf *records);

/* On that thread too, for the samples of synthesize_blocked_threads(). */
void runtimes__see_blocked(struct runtimes *self, const struct outbuf *samples);

/* Any thread. After runtimes__end_sampling(), the events may be closed. */
void runtimes__pause(struct runtimes *self, bool is_paused);
void runtimes__end_sampling(struct runtimes *self);
u64 runtimes__round_ns(const struct runtimes *self, u64 usual);

/* Any thread. Stacks have begun to fill their copies, so it pays to unwind them soon. */
void runtimes__expect_cuts(struct runtimes *self);

/* signals__suspend(), with no process traced meanwhile: it would stop with perf. Any thread, and also for NULL. */
void runtimes__suspend(struct runtimes *self);

/* Before the block is fed. It may take samples out of the block, and feeds the session records of its own. */
void runtimes__see_block(struct runtimes *self, struct block *block);

/* When the session is in sync. */
void runtimes__synced(struct runtimes *self);

/* For a worker, and a task with task->has_runtime. */
struct unwound_stack runtimes__unwind(struct runtimes *self, struct worker *worker, const struct task_view *task,
                                      const struct sample *sample);

/* Appends records with the functions that the file lacks, for the sample that is to follow them. */
void runtimes__put_new_functions(struct runtimes *self, const struct evsel *evsel, const struct record *sample,
                                 struct outbuf *out);
void runtimes__begin_file(struct runtimes *self);

/* Lets go of the processes. No worker may be unwinding, and the session's DSOs must still be there. */
void runtimes__delete(struct runtimes *self);
