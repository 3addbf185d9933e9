/* The targets that one command opens, each once. */
#pragma once

#include "util/cmd/probe/syntax.h"
#include "util/cmd/probe/target.h"

struct target_name {
	enum probe_target_kind kind;
	const char *name; /* NULL for the kernel */
};

struct opened_target {
	char *name;
	struct probe_target *target;
};

struct probe_targets {
	struct probe_options options;
	VEC(struct opened_target) opened;
};

/* With a point, the kernel gives way to the loaded module that has its function. */
struct probe_target *probe_targets__get(struct probe_targets *targets, struct target_name name,
                                        const struct probe_point *point, struct error *err);
void probe_targets__free(struct probe_targets *targets);
