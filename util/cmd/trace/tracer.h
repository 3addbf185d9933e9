/* The consumer behind perf trace: pairs entries with results, and decides what is printed and counted. */
#pragma once

#include "util/cmd/trace/payloads.h"
#include "util/cmd/trace/printer.h"
#include "util/session/session.h"

#define ENTER_EVENT "raw_syscalls:sys_enter"
#define EXIT_EVENT "raw_syscalls:sys_exit"
#define RUN_TIME_EVENT "sched:sched_stat_runtime"

enum event_use {
	USE_UNDECIDED,
	USE_NOTHING,
	USE_ENTER,
	USE_EXIT,
	USE_FIELDS,
	USE_COPY,
	USE_RUN_TIME,
	USE_FAULT,
	USE_OTHER,
};

struct event_handler {
	enum event_use use;
	const struct tracepoint_field *number, *values;   /* the arguments, or the result */
	const struct tracepoint_field *charged, *current; /* the threads of a run time */
	bool turns_on, turns_off;
	struct payload_fields payload;
};

struct tracer {
	const struct trace_options *options;
	struct syscall_table *table;
	struct traced_threads threads;
	struct trace_printer printer;

	/* Optional id sets. The first two hold processes or threads. */
	int_vec left_out, only_tasks, only_cpus;

	/* In a live trace, the events before this index are the user's own. */
	u32 first_own_event;
	bool is_live, hides_compat_calls;

	VEC(struct event_handler) handlers; /* by evsel index */
	struct outbuf stack;
	bool has_begun, selects_tasks, may_interrupt, saw_pointers, saw_contents;
	u64 lost;

	/* While it is muted, calls are still followed, so that they pair up and descriptors keep their names. */
	bool may_mute, is_muted, is_switched_off;
	u64 muted_until;
};

/* `machine` is as uname gives it, or NULL for this one. Call tracer__free() even on failure. */
int tracer__init(struct tracer *tracer, const struct trace_options *options, const char *machine, struct error *err);

/* Fails unless --switch-on and --switch-off name some of these. */
int tracer__check_switches(const struct tracer *tracer, const struct evlist *evlist, struct error *err);
struct consumer tracer__consumer(struct tracer *tracer);

/* Prints the calls that have not returned, the last losses and the summary. */
int tracer__finish(struct tracer *tracer, const struct session *session, struct error *err);
void tracer__free(struct tracer *tracer);
