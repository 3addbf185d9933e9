/*
 * Follows the scheduler through one batch, on a worker, without knowing what came before. A CPU is known from its first
 * switch on, and a task once it has left a known CPU. An event that is usual, and involves only what is known, is
 * followed here. Any other is put off as a step for the model, after steps that bring its tasks up to date there.
 */
#pragma once

#include "util/cmd/sched/model.h"

struct partial_task {
	struct sched_task task; /* no comm, pid or parent. Its index is its place in `changes`. */
	s64 pid;                /* the last one that the model was told of */
	bool knows_turn, has_changed;
};

enum sched_step_kind {
	STEP_DIGESTS,
	STEP_EVENT,
	STEP_TASK,
};

struct sched_step {
	enum sched_step_kind kind;
	size_t drafted; /* the size of the drafts that come before it */
	union {
		size_t digests; /* how many of the next */
		const struct event *event;
		u32 change;
	};
};

struct partial_cpu {
	struct partial_task *current; /* NULL while the CPU is not known */
	struct partial_task *idle;
};

struct sched_partial {
	struct scheduler *scheduler; /* a worker reads only its options and formats */
	VEC(struct sched_step) steps;
	VEC(struct sched_digest) digests;
	VEC(struct partial_task) changes; /* tasks as they were when they were handed over */
	VEC(const void *) labels;         /* the observer's, beside those */
	struct outbuf notes;              /* likewise */
	size_t note_size;
	struct outbuf drafts;
	u64 samples, switches, last_time;
	bool follows; /* otherwise it puts everything off */
	u32 rest;     /* for so many more batches it will */

	VEC(struct partial_cpu) cpus;
	VEC(struct partial_task *) tasks;
	struct hashmap by_tid;
	struct partial_task *recent[RECENT_TASKS];
	struct arena arena;
	struct state_letters letters;
};

static inline void *sched_partial__note(const struct sched_partial *partial, u32 change)
{
	return partial->note_size ? partial->notes.data + change * partial->note_size : NULL;
}

/* For struct reducer. The context is the partial result. */
void *sched_partial__begin(void *scheduler, void *context);
size_t sched_partial__reduce(void *context, struct worker *worker, const struct queued_record *records, size_t count);
void sched_partial__add_event(void *context, struct worker *worker, const struct event *event);
void sched_partial__end(void *context);
void sched_partial__free(void *context);
