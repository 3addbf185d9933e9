#include "util/profile/reshape.h"

#include "util/profile/memos.h"

#define LONGEST_LOOP 32

/* The length of the run of branches from `first` on that the following ones repeat, or zero. */
static u32 loop_length(const struct sample *sample, u32 first)
{
	const struct branch *run = sample->branches + first;

	for (u32 length = 1; length <= MIN((sample->branch_count - first) / 2, (u32)LONGEST_LOOP); length++) {
		u32 same = 0;

		while (same < length && run[same].from == run[length + same].from &&
		       run[same].to == run[length + same].to)
			same++;
		if (same == length)
			return length;
	}
	return 0;
}

static void add_branch_end(struct collector *collector, const struct sample_source *source, u64 address)
{
	const struct frame *frame =
		resolver__any_frame(source->worker->resolver, source->event->task, address, source->sample->time);

	if (address)
		vec_push(&collector->chain, (struct chain_entry){ .ip = address, .cpumode = frame->cpumode });
}

/* The sampled address, then the target and the source of each branch, newest first. A loop is there once. */
static void add_branch_history(struct collector *collector, const struct sample_source *source)
{
	const struct sample *sample = source->sample;

	vec_push(&collector->chain, (struct chain_entry){ .ip = sample->ip, .cpumode = sample->cpumode });
	for (u32 i = 0; i < sample->branch_count;) {
		const u32 repeated = loop_length(sample, i);

		if (!repeated) {
			add_branch_end(collector, source, sample->branches[i].to);
			add_branch_end(collector, source, sample->branches[i].from);
		}
		i += repeated ?: 1;
	}
}

static bool ignores_callees(struct collector *collector, const struct frame *frame)
{
	union hashmap_value *known = hashmap__slot(&collector->texts, NO_KEY, (uintptr_t)frame);

	if (!known->number)
		known->number = 1 + (frame->symbol && !regexec(collector->profile->options.ignored_callees,
		                                               symbol__name(frame->symbol), 0, NULL, 0));
	return known->number > 1;
}

/* Returns the outermost frame that matches, which is then the leaf, or NULL. */
static struct frame *cut_callees(struct collector *collector, const struct sample_source *source,
                                 struct call_chain *chain)
{
	for (u32 i = chain->length; i--;) {
		struct frame *frame = resolver__frame(source->worker->resolver, source->event->task, chain->entries[i],
		                                      source->sample->time);

		if (ignores_callees(collector, frame)) {
			chain->entries += i;
			chain->length -= i;
			return frame;
		}
	}
	return NULL;
}

struct reshaped_sample collector__reshape(struct collector *collector, const struct sample_source *source,
                                          struct call_chain chain, bool is_wait)
{
	const struct profile_options *options = &collector->profile->options;
	const bool has_history = options->branch_history && source->sample->branch_count;
	struct resolver *resolver = source->worker->resolver;

	/* A copy, because the search for a parent uses the resolver's. */
	collector->chain.count = 0;
	if (has_history)
		add_branch_history(collector, source);
	for (u32 i = has_history; i < chain.length; i++)
		vec_push(&collector->chain, chain.entries[i]);
	chain.entries = collector->chain.items;
	chain.length = (u32)collector->chain.count;

	struct blocker own = is_wait ? collector__find_blocker(collector, source, &chain)
	                             : (struct blocker){ .frame = resolver__sample_frame(resolver, source->event->task,
		                                                                         source->sample) };
	struct frame *leaf = options->ignored_callees ? cut_callees(collector, source, &chain) : NULL;

	if (leaf)
		own = (struct blocker){ .kind = own.kind, .frame = leaf };
	return (struct reshaped_sample){
		.chain = chain,
		.frame = own.frame,
		.location = own.inlined ? collector__inlined_location(collector, resolver, own.frame, own.inlined - 1)
		                        : collector__self_location(collector, resolver, own.frame),
		.wait = own.kind,
	};
}
