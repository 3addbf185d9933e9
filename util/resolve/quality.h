/* How good a recording's stacks are, and what would make them better. */
#pragma once

#include "util/resolve/resolver.h"

/* Of one stack. A zeroed one counts for nothing. */
struct stack_verdict {
	bool is_checked;
	bool is_unchecked, is_broken; /* a frame-pointer chain that reaches user code */
	enum unwind_end end;
	struct dso *last; /* of a cut stack's outermost frame; may be NULL */
};

struct stack_quality {
	u64 ends[UNWIND_END_COUNT];
	u64 unchecked, broken;
	struct hashmap cuts; /* by the last DSO and the end */
	u32 copy_size;       /* the largest */
};

/* Without frame pointers, what the kernel takes for the first caller is missing or is no code at all. */
static inline struct stack_verdict unchecked_verdict(const struct dso *caller)
{
	return (struct stack_verdict){ .is_unchecked = true,
		                       .is_broken = !caller || caller->identity.kind == DSO_MEMORY };
}

static inline struct stack_verdict call_chain__judge(const struct call_chain *chain, struct resolver *resolver,
                                                     const struct task_view *task)
{
	u32 first_user = 0;

	if (chain->is_checked)
		return (struct stack_verdict){
			.is_checked = true,
			.end = chain->end,
			.last = chain->end && chain->length
			                ? resolver__address(resolver, task, chain->entries[chain->length - 1]).dso
			                : NULL
		};
	while (first_user < chain->length && chain->entries[first_user].cpumode != PERF_RECORD_MISC_USER)
		first_user++;
	if (first_user == chain->length || chain->length == (u32)resolver->options.max_stack)
		return (struct stack_verdict){ 0 };

	const struct map *caller = first_user + 1 < chain->length ? map_cache__find(&resolver->maps, &task->maps,
	                                                                            chain->entries[first_user + 1].ip)
	                                                          : NULL;

	return unchecked_verdict(caller ? caller->dso : NULL);
}

static inline struct stack_verdict unwound_stack__judge(const struct unwound_stack *stack, struct resolver *resolver,
                                                        const struct task_view *task)
{
	return call_chain__judge(&(struct call_chain){ stack->entries, stack->length, true, .end = stack->end },
	                         resolver, task);
}

static inline void stack_quality__count(struct stack_quality *quality, struct stack_verdict verdict,
                                        const struct evsel *evsel)
{
	quality->ends[verdict.end] += verdict.is_checked;
	quality->unchecked += verdict.is_unchecked;
	quality->broken += verdict.is_broken;
	if (unlikely(verdict.end)) {
		hashmap__slot(&quality->cuts, (uintptr_t)verdict.last, verdict.end)->number++;
		quality->copy_size = MAX(quality->copy_size, evsel->attr.sample_stack_user);
	}
}

void stack_quality__add(struct stack_quality *sum, const struct stack_quality *more);

/* Appends a line for each thing that there is to say, each after `prefix`. */
void stack_quality__advise(const struct stack_quality *quality, const char *prefix, struct outbuf *out);

static inline void stack_quality__free(struct stack_quality *quality)
{
	hashmap__free(&quality->cuts);
}
