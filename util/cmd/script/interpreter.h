/*
 * The child Python that runs a script. It shares our stdin, stdout and stderr, and talks to us over a socket:
 *
 *   to Python   a pickle of the modules of python/, and the names of the recorded machine's system calls
 *   to perf     after trace_begin(): a line "NAME ARGUMENTS" for each function of the script, then an empty line
 *   to Python   one pickle that calls the handlers, and whose value says whether trace_end() is due
 */
#pragma once

#include <signal.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct script_function {
	char *name;
	int arguments; /* the named positional ones */
};

struct interpreter {
	const char *program;
	pid_t pid;
	int socket;
	sigset_t saved_mask;
	bool is_ready; /* false when the script ended before it was sent any event */
	VEC(struct script_function) functions;
};

/* Loads the script and runs its trace_begin(). `arguments` ends with NULL. From here on SIGINT is held back. */
int interpreter__start(struct interpreter *python, const char *script, char *const *arguments, const char *machine,
                       struct error *err);

/* NULL when the script has none of that name. */
const struct script_function *interpreter__function(const struct interpreter *python, const char *name);

bool interpreter__is_interrupted(void);

/* Waits for Python's end, frees everything, and returns the exit status or -1. */
int interpreter__finish(struct interpreter *python, struct error *err);
