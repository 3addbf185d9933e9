/*
 * A place in tracefs to trace in: an instance of our own or, where the kernel offers a tracer or a setting only there,
 * the top level. Some settings are shared even by instances, so each that was changed is put back in either case.
 */
#pragma once

#include "util/base/vec.h"
#include "util/sys/watchdog.h"

#define TRACER_IS_ABSENT (-1) /* an error's code */

struct tracer_setting {
	const char *file;
	const char *option; /* what asked for it; NULL for a default, which a kernel without the file has too */
	string_vec values;  /* a list may have any number, and the others have one */
	string_vec before;
	bool is_list, differs;
};

/* A zeroed one is closed. */
struct trace_instance {
	VEC(struct tracer_setting) settings;
	char *folder;
	bool is_own;
	size_t applied;
	int lock_fd;
	struct watchdog watchdog;
};

/* They are made in this order, and undone in the other. A NULL `value` makes an empty list. */
struct tracer_setting *trace_instance__want(struct trace_instance *instance, const char *file, const char *option,
                                            const char *value);

bool kernel_has_tracer(const char *root, const char *tracer);

/* Makes the settings and starts the tracer, with tracing off. Free it even after a failure. */
int trace_instance__open(struct trace_instance *instance, const char *root, const char *tracer, struct error *err);
int trace_instance__switch(const struct trace_instance *instance, bool on, struct error *err);

/* Its trace_pipe must be closed. */
void trace_instance__free(struct trace_instance *instance);
