#include "util/resolve/stack.h"

/* The sampled address takes the place of another in the same function, since that is no further call. */
static void pick_leaf(struct resolver *resolver, const struct task_view *task, const struct sample *sample)
{
	const struct frame *own = resolver__sample_frame(resolver, task, sample);
	const struct frame *first = resolver__frame(resolver, task, resolver->chain.items[0], sample->time);

	if (own->symbol != first->symbol || own->dso != first->dso) {
		vec_reserve(&resolver->chain, resolver->chain.count + 1);
		memmove(resolver->chain.items + 1, resolver->chain.items,
		        resolver->chain.count++ * sizeof(struct chain_entry));
	}
	resolver->chain.items[0] = (struct chain_entry){ .ip = sample->ip, .cpumode = sample->cpumode };
}

static void drop_unnamed(struct resolver *resolver, const struct task_view *task, u64 time)
{
	size_t kept = 0;

	vec_for_each(entry, &resolver->chain) {
		if (resolver__frame(resolver, task, *entry, time)->symbol)
			resolver->chain.items[kept++] = *entry;
	}
	resolver->chain.count = kept;
}

void call_chain__reshape(struct call_chain *chain, struct resolver *resolver, const struct task_view *task,
                         const struct sample *sample, u32 flags)
{
	resolver->chain.count = chain->length;
	if ((flags & STACK_SAMPLED) && sample->ip && chain->entries[0].ip != sample->ip)
		pick_leaf(resolver, task, sample);
	if (flags & STACK_NAMED)
		drop_unnamed(resolver, task, sample->time);
	if ((flags & STACK_MARKED) && chain->is_cut)
		vec_push(&resolver->chain, (struct chain_entry){ .cpumode = CPUMODE_CUT });
	chain->entries = resolver->chain.items;
	chain->length = (u32)resolver->chain.count;
}
