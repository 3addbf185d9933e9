/* The probes that time one function. They have a group of their own, and are gone when this process is. */
#pragma once

#include "util/cmd/probe/registry.h"
#include "util/cmd/probe/targets.h"
#include "util/sys/watchdog.h"

/* The fields of their events. Go moves its stacks, so a frame is known by its goroutine and the top of that's stack. */
#define STEPS_FIELD "steps"
#define STACK_POINTER_FIELD "sp"
#define CALLER_FIELD "caller"
#define GOROUTINE_FIELD "goroutine"
#define STACK_TOP_FIELD "top"

struct timed_function {
	const char *name;
	struct target_name target;
	struct symbol_options symbols;
	bool return_probes;
};

/* A zeroed one has none. */
struct call_probes {
	string_vec events; /* as -e takes them; the first is that of the entries */
	u64 popped;        /* what a return adds to the stack pointer */
	bool skips_caller; /* the kernel's own chain lacks the caller of a function that has just been entered */

	struct probe_registry registry;
	probe_definitions definitions;
	struct watchdog watchdog;
	struct arena arena;
};

/* Free them even after a failure, and only once their events are closed. */
int call_probes__add(struct call_probes *probes, const struct timed_function *function, struct error *err);
void call_probes__free(struct call_probes *probes);
