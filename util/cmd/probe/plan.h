/* From what the user asks for to the lines that the kernel takes, with names that are free. */
#pragma once

#include "util/cmd/probe/registry.h"
#include "util/cmd/probe/syntax.h"
#include "util/cmd/probe/target.h"

struct probe_plan {
	const struct probe_registry *registry; /* NULL when the kernel is not asked */
	bool renames;                          /* a name that is taken gets a number, instead of an error */
	probe_definitions definitions;
	struct arena arena;
};

int probe_plan__add(struct probe_plan *plan, struct probe_target *target, const struct probe_request *request,
                    struct error *err);
void probe_plan__free(struct probe_plan *plan);
