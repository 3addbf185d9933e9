/* How good a recording's stacks are, and what would make them better. */
#pragma once

#include "util/resolve/resolver.h"

struct stack_quality {
	u64 whole, cut;        /* of the stacks unwound from DWARF */
	u64 unchecked, broken; /* of the frame-pointer chains that reach user code */
};

/* Without frame pointers, what the kernel takes for the first caller is missing or is no code at all. */
static inline void stack_quality__count(struct stack_quality *quality, struct resolver *resolver,
                                        const struct task_view *task, const struct call_chain *chain)
{
	u32 first_user = 0;

	if (chain->state != STACK_UNCHECKED) {
		quality->whole += chain->state == STACK_WHOLE;
		quality->cut += chain->state == STACK_CUT;
		return;
	}
	while (first_user < chain->length && chain->entries[first_user].cpumode != PERF_RECORD_MISC_USER)
		first_user++;
	if (first_user == chain->length || chain->length == (u32)resolver->options.max_stack)
		return;

	const struct map *caller = first_user + 1 < chain->length ? map_cache__find(&resolver->maps, &task->maps,
	                                                                            chain->entries[first_user + 1].ip)
	                                                          : NULL;

	quality->unchecked++;
	quality->broken += !caller || caller->dso->identity.kind == DSO_MEMORY;
}

void stack_quality__add(struct stack_quality *sum, const struct stack_quality *more);

/* Appends a line for each thing that there is to say, each after `prefix`. */
void stack_quality__advise(const struct stack_quality *quality, const char *prefix, struct outbuf *out);
