/*
 * Pairs the beginning of each call with its end. A call is known by its frame's place on the stack, not by its thread,
 * so recursion, exceptions, longjmp() and coroutines that change threads need no rules of their own.
 */
#pragma once

#include "util/cmd/ftrace/histogram.h"
#include "util/cmd/ftrace/probes.h"
#include "util/cmd/ftrace/stacks.h"
#include "util/record/sieve.h"

struct call_fields {
	const struct tracepoint_field *steps, *stack_pointer, *caller, *goroutine, *stack_top;
};

struct calls {
	const struct call_probes
		*probes; /* NULL when the first event begins a thread's "call" and the second ends it */
	int_vec cpus;    /* if any, only calls that begin on these count */
	struct histogram *histogram;
	struct calling_stacks stacks;
	pid_t own_pid;
	u64 unfinished, jumped_away;

	struct hashmap open;
	VEC(struct call_fields) fields;     /* by evsel */
	size_t diverted;                    /* of the open ones */
	const struct sifted_record *sifted; /* during calls__sift() */
	u64 now;
};

/* For a live session. */
struct consumer calls__consumer(struct calls *calls);

/* For the recorder instead: each call becomes a sample with the stack of its entry, and its duration as the period. */
void calls__sift(void *context, const struct sifted_record *sifted);

/* Settles those that are still open. */
void calls__finish(struct calls *calls);
void calls__free(struct calls *calls);
