/* The hot path of every report: from a sample to a node of the stack table. */
#include "util/base/sparse.h"
#include "util/dwarf/cfi-entries.h"
#include "util/profile/memos.h"
#include "util/profile/reshape.h"
#include "util/sys/id-set.h"

#define CACHED_NODES 8192

struct collector *collector__new(struct profile *profile)
{
	struct collector *collector = sparse_alloc(sizeof(*collector));

	collector->profile = profile;
	collector->screens_samples =
		profile->options.parent_pattern || profile->options.sockets || profile->options.parallelisms;
	collector->context_follows_thread = !collector->screens_samples;
	for (int i = 0; i < profile->context_keys.count; i++)
		collector->context_follows_thread &= keys[profile->context_keys.ids[i]].follows_thread;
	collector->locations_are_cheap = profile->options.granularity == BY_FUNCTION;
	collector->stack_flags =
		STACK_MARKED | STACK_SAMPLED | (profile->options.filter->hide_unresolved ? STACK_NAMED : 0);
	aggregate__init(&collector->aggregate);
	return collector;
}

void collector__flush(struct collector *collector)
{
	struct pending *pending = &collector->pending;

	collector__locate_waiting(collector);
	pending__apply(pending, &collector->aggregate, collector->profile->options.timeline);
	vec_for_each(waiting, &collector->waiting_addresses) {
		struct address_slot *recent = waiting->recent;

		for (u32 *memo = recent->memo; memo < recent->memo + ARRAY_SIZE(recent->memo); memo++) {
			if (*memo & IS_PENDING)
				*memo = pending__location_number(pending, *memo - 1) + 1;
		}
	}
	for (size_t i = 0; i < RECENT_THREADS; i++) {
		struct recent_frame *frames = collector->threads[i].stack.frames.items;

		for (size_t depth = collector->threads[i].stack.frames.count;
		     depth-- && (frames[depth].node & IS_PENDING);)
			frames[depth].node = pending__node(pending, frames[depth].node);
	}
	vec_for_each(known, &collector->waiting_callers)
		(*known)->node = pending__node(pending, (*known)->node);
	collector->waiting_addresses.count = collector->waiting_callers.count = 0;
	pending__clear(pending);
}

void collector__forget_stacks(struct collector *collector)
{
	aggregate__forget_stacks(&collector->aggregate);
	recent_callers__forget(&collector->callers);
	for (size_t i = 0; i < RECENT_THREADS; i++) {
		collector->threads[i].root = 0;
		collector->threads[i].stack.frames.count = 0;
	}
}

void collector__start_session(struct collector *collector, const char *host)
{
	collector__flush(collector);
	if (collector->host)
		memset(&collector->addresses, 0, sizeof(collector->addresses));
	recent_callers__forget(&collector->callers);
	collector->host = host;
	collector->inline_locations.count = 0;
	hashmap__free(&collector->texts);
	hashmap__free(&collector->name_keys);
	hashmap__free(&collector->unnamed_functions);
	hashmap__free(&collector->wait_roles);
}

void collector__delete(struct collector *collector)
{
	for (size_t i = 0; i < RECENT_THREADS; i++)
		vec_free(&collector->threads[i].stack.frames);
	aggregate__free(&collector->aggregate);
	vec_free(&collector->waiting_callers);
	vec_free(&collector->spilled_locations);
	pending__free(&collector->pending);
	vec_free(&collector->waiting_addresses);
	hashmap__free(&collector->texts);
	hashmap__free(&collector->name_keys);
	hashmap__free(&collector->unnamed_functions);
	hashmap__free(&collector->wait_roles);
	vec_free(&collector->chain);
	vec_free(&collector->inline_locations);
	outbuf__free(&collector->scratch);
	sparse_free(collector, sizeof(*collector));
}

/* While the table is in the cache, putting a step off costs more than taking it. */
static inline bool may_step_at_once(const struct collector *collector, u32 node, u32 location)
{
	return !((node | location) & IS_PENDING) && collector->aggregate.stacks.nodes.count < CACHED_NODES;
}

static inline u32 descend(struct collector *collector, u32 node, u32 memo)
{
	if (!(memo & HAS_INLINES))
		return may_step_at_once(collector, node, memo - 1)
		               ? stack_table__child(&collector->aggregate.stacks, node, memo - 1)
		               : pending__step(&collector->pending, node, memo - 1);

	const u32 *locations = &collector->inline_locations.items[memo & ~HAS_INLINES];

	for (u32 i = 1; i <= locations[0]; i++)
		node = pending__step(&collector->pending, node, locations[i]);
	return node;
}

static inline size_t count_shared_frames(struct recent_stack *recent, const struct task_view *task, u32 root,
                                         const struct call_chain *chain)
{
	const size_t limit = MIN(recent->frames.count, (size_t)chain->length);
	size_t shared = 0;

	if (recent->root != root || recent->maps_version != task->maps.version ||
	    recent->kernel_version != task->kernel_maps.version) {
		recent->root = root;
		recent->maps_version = task->maps.version;
		recent->kernel_version = task->kernel_maps.version;
		return 0;
	}
	for (; shared < limit; shared++) {
		const struct chain_entry *old = &recent->frames.items[shared].entry,
					 *new = &chain->entries[chain->length - 1 - shared];

		if (old->ip != new->ip || old->cpumode != new->cpumode || old->is_return != new->is_return)
			break;
	}
	return shared;
}

static inline __attribute__((always_inline)) struct call_chain
read_chain(struct collector *collector, const struct sample_source *source, struct stack_verdict *verdict)
{
	struct resolver *resolver = source->worker->resolver;
	const struct task_view *task = source->event->task;
	struct call_chain chain = resolver__chain(resolver, task, source->event->layout, source->sample);

	*verdict = call_chain__judge(&chain, resolver, task);
	stack_quality__count(&collector->aggregate.quality, *verdict, source->event->layout);
	call_chain__shape(&chain, resolver, task, source->sample, collector->stack_flags);
	return chain;
}

static inline __attribute__((always_inline)) u32 add_stack(struct collector *collector, struct recent_stack *recent,
                                                           const struct sample_source *source, u32 root,
                                                           struct call_chain chain)
{
	struct resolver *resolver = source->worker->resolver;
	const struct task_view *task = source->event->task;
	const struct chain_entry sampled = { .ip = source->sample->ip, .cpumode = source->sample->cpumode };

	if (unlikely(!chain.length) && collector->profile->options.lone_leaves)
		chain = (struct call_chain){ .entries = &sampled, .length = 1 };

	size_t depth = count_shared_frames(recent, task, root, &chain), reusable = chain.length;
	u32 node = depth ? recent->frames.items[depth - 1].node : root;

	vec_reserve(&recent->frames, chain.length);
	for (; depth < chain.length; depth++) {
		const struct chain_entry *entry = &chain.entries[chain.length - 1 - depth];
		const struct frame_address at = resolver__address(resolver, task, *entry);

		/* The same address of generated code may be another function next time. */
		if (unlikely(frame_address__is_generated(at)))
			reusable = MIN(reusable, depth);
		node = descend(collector, node, collector__memo(collector, source, at, entry, MEMO_CHAIN));
		recent->frames.items[depth] = (struct recent_frame){ *entry, node };
	}
	recent->frames.count = reusable;
	return node;
}

static __attribute__((noinline)) u32 walk_stack(struct collector *collector, struct recent_stack *recent,
                                                const struct sample_source *source, u32 root,
                                                struct known_callers *known)
{
	struct stack_verdict verdict;
	const struct call_chain chain = read_chain(collector, source, &verdict);
	const u32 leaf = add_stack(collector, recent, source, root, chain);

	/* Generated callers change with time, and a cut may be blamed on the leaf. */
	if (!known || recent->frames.count + 1 < chain.length || (verdict.end && chain.length <= 2))
		return leaf;

	const u32 caller = chain.length > 1 ? recent->frames.items[chain.length - 2].node : root;

	recent_callers__keep(&collector->callers, known, source->event, source->sample, root, caller, verdict);
	if (caller & IS_PENDING)
		vec_push(&collector->waiting_callers, known);
	return leaf;
}

static __attribute__((noinline)) u32 recall_stack(struct collector *collector, struct recent_stack *recent,
                                                  const struct sample_source *source, u32 root, struct frame_address at)
{
	const struct sample *sample = source->sample;
	const struct chain_entry sampled = { .ip = sample->ip, .cpumode = sample->cpumode };
	struct known_callers *known =
		collector->stack_flags & STACK_NAMED ? NULL : recent_callers__slot(&collector->callers, sample, root);

	if (!known || !recent_callers__match(&collector->callers, known, source->event, sample, root))
		return walk_stack(collector, recent, source, root, known);
	collector->callers.hits++;
	stack_quality__count(&collector->aggregate.quality, known->verdict, source->event->layout);
	return descend(collector, known->node, collector__memo(collector, source, at, &sampled, MEMO_CHAIN));
}

static inline __attribute__((always_inline)) u32 add_sampled_stack(struct collector *collector,
                                                                   struct recent_stack *recent,
                                                                   const struct sample_source *source, u32 root,
                                                                   struct frame_address at)
{
	if (recent_callers__takes_sample(&collector->callers))
		return recall_stack(collector, recent, source, root, at);
	return add_stack(collector, recent, source, root, read_chain(collector, source, &(struct stack_verdict){ 0 }));
}

static inline __attribute__((always_inline)) void add_weight(struct collector *collector, struct timed_sample sample,
                                                             u32 location)
{
	struct pending *pending = &collector->pending;

	if (may_step_at_once(collector, sample.node, location)) {
		sample.node = stack_table__step(&collector->aggregate.stacks, sample.node, location | LOCATION_HIDDEN);
		aggregate__add_sample(&collector->aggregate, &sample, collector->profile->options.timeline);
		return;
	}
	if (!(sample.node & IS_PENDING) || pending->steps.items[sample.node ^ IS_PENDING].location != location)
		sample.node = pending__step(pending, sample.node, location | LOCATION_HIDDEN);
	vec_push(&pending->samples, sample);
	if (pending__is_full(pending))
		collector__flush(collector);
}

static inline struct recent_thread *recall_thread(struct collector *collector, const struct event *event, u32 series)
{
	const struct task_view *task = event->task;
	const struct profile_options *options = &collector->profile->options;
	struct recent_thread *thread = &collector->threads[(u32)task->tid % RECENT_THREADS];

	if (likely(thread->serial == task->serial && thread->evsel == event->evsel))
		return thread;
	if (thread->serial != task->serial) {
		union hashmap_value *comm = hashmap__slot(&collector->texts, KEY_COMM, (uintptr_t)task->comm);

		if (!comm->number)
			comm->number = (uintptr_t)profile__string(collector->profile, task->comm, strlen(task->comm));
		thread->comm = comm->pointer;
		thread->wanted = sample_filter__wants_task(&collector->profile->filter, task);
	}
	thread->serial = task->serial;
	thread->evsel = event->evsel;
	thread->root = 0;
	thread->is_reshaped =
		options->ignored_callees || options->branch_history ||
		(options->names_blockers && series__has_blockers(&collector->profile->series.items[series]));
	return thread;
}

static u8 matches_pattern(const struct frame *frame, const void *pattern)
{
	return frame->symbol && !regexec(pattern, symbol__name(frame->symbol), 0, NULL, 0);
}

static const char *find_parent(const struct sample_source *source, const regex_t *pattern)
{
	stack_for_each_frame(each, source->worker->resolver, source->event->task, source->event->layout, source->sample,
	                     0) {
		if (frame__verdict(each.frame, matches_pattern, pattern))
			return symbol__name(each.frame->symbol);
	}
	return NULL;
}

static bool passes_screen(struct sample_source *source)
{
	const struct profile_options *options = &source->collector->profile->options;

	if (options->parent_pattern)
		source->parent = find_parent(source, options->parent_pattern);
	return (!options->exclude_other || source->parent) &&
	       (!options->sockets || id_set__contains(options->sockets, sample_source__socket(source))) &&
	       (!options->parallelisms ||
	        id_set__contains(options->parallelisms, (int)sample_source__parallelism(source)));
}

/* The root node of the sample's context, or zero when the sample is to be left out. */
static u32 add_context(struct sample_source *source, u32 series)
{
	const struct profile *profile = source->collector->profile;
	struct aggregate *aggregate = &source->collector->aggregate;
	const size_t count = (size_t)profile->context_keys.count;
	u64 values[1 + MAX_KEYS];

	if (unlikely(source->collector->screens_samples) && !passes_screen(source))
		return 0;
	values[0] = series;
	for (size_t i = 0; i < count; i++)
		values[1 + i] = keys[profile->context_keys.ids[i]].value(source, profile->context_keys.ids[i]);
	return stack_table__child(&aggregate->stacks, 0,
	                          interner__add(&aggregate->contexts, values, (1 + count) * sizeof(u64)));
}

static void add_branches(struct collector *collector, struct sample_source *source, u32 series)
{
	struct resolver *resolver = source->worker->resolver;
	const struct sample *sample = source->sample;

	for (u32 i = 0; i < sample->branch_count; i++) {
		source->branch = &sample->branches[i];

		struct frame *from =
			resolver__any_frame(resolver, source->event->task, source->branch->from, sample->time);
		const u32 root = add_context(source, series);

		if (root)
			add_weight(collector, (struct timed_sample){ .node = root, .period = 1 },
			           collector__self_location(collector, resolver, from));
	}
}

static u64 divide_period(struct collector *collector, const struct sample_source *source, u32 series)
{
	const u32 threads = sample_source__parallelism(source);

	vec_grow_zeroed(&collector->aggregate.undivided, series + 1);
	collector->aggregate.undivided.items[series] += source->sample->period;
	return (source->sample->period + threads / 2) / threads;
}

static void place_in_unnamed_function(struct collector *collector, const struct frame *frame, struct hit *hit)
{
	union hashmap_value *known = hashmap__slot(&collector->unnamed_functions, frame->offset, (uintptr_t)frame->dso);
	u64 address;

	known->pointer = known->pointer ?: (void *)dso__unnamed_function(frame->dso, frame->offset) ?: frame->dso;
	if (known->pointer == frame->dso || !dso__address_of(frame->dso, frame->offset, &address))
		return;
	hit->symbol = known->pointer;
	hit->offset = (u32)(address - hit->symbol->start);
}

static void add_hit(struct collector *collector, const struct sample_source *source, struct frame *frame,
                    struct hit hit)
{
	hit.symbol = frame->symbol;
	hit.offset = frame->symbol_offset;

	if (frame_kind_goes_by_name(frame->kind)) {
		const u32 own = collector__self_location(collector, source->worker->resolver, frame);

		hit.shared_key = profile__function_id(collector->profile, &collector->aggregate.locations.items[own]);
	}
	if (!frame->symbol && frame->dso)
		place_in_unnamed_function(collector, frame, &hit);
	hit.offset -= frame->is_return && hit.offset;
	if (hit.symbol)
		hits__add(&collector->aggregate.hits, &hit);
}

static __attribute__((noinline)) void add_reshaped(struct collector *collector, struct recent_stack *recent,
                                                   struct sample_source *source, u32 series, struct weight weight)
{
	const struct profile_options *options = &collector->profile->options;
	const struct event *event = source->event;
	const struct series *own = &collector->profile->series.items[series];
	const struct reshaped_sample reshaped = collector__reshape(
		collector, source,
		evsel__has_stacks(event->layout) ? read_chain(collector, source, &(struct stack_verdict){ 0 })
						 : (struct call_chain){ 0 },
		options->names_blockers && series__has_blockers(own));

	source->wait = reshaped.wait;

	const u32 root = add_context(source, series);

	if (!root)
		return;

	const u32 leaf = options->stacks ? add_stack(collector, recent, source, root, reshaped.chain) : root;
	const bool is_call =
		reshaped.frame != resolver__sample_frame(source->worker->resolver, event->task, source->sample);

	add_weight(collector,
	           (struct timed_sample){ source->sample->time, weight.period, leaf, event->position, own->is_off_cpu },
	           reshaped.location);
	if (options->addresses)
		add_hit(collector, source, reshaped.frame,
		        (struct hit){ .series = series, .weight = weight, .is_call = is_call });
}

void collector__add(struct collector *collector, struct worker *worker, const struct event *event,
                    const struct sample *sample, u32 series)
{
	const struct profile_options *options = &collector->profile->options;
	const struct sample_filter *filter = &collector->profile->filter;
	struct sample part;

	if (unlikely(filter->has_heap) && options->timeline && evsel__is_heap_live(event->evsel) &&
	    sample_filter__wants_task(filter, event->task))
		heap_usage__add(&collector->aggregate.heap, sample);
	sample = sample_filter__clip(filter, event->evsel, sample, &part);
	if (!sample_filter__covers(filter, sample))
		return;

	struct recent_thread *thread = recall_thread(collector, event, series);
	struct sample_source source = {
		.collector = collector, .worker = worker, .event = event, .sample = sample, .comm = thread->comm
	};
	struct weight weight = { sample->period, 1 };

	if (options->mode == PROFILE_LATENCY)
		weight.period = divide_period(collector, &source, series);
	else if (options->mode == PROFILE_MEMORY)
		weight.period = MAX(sample->weight, UINT64_C(1));
	else if (options->mode == PROFILE_BRANCHES)
		weight = (struct weight){ sample->branch_count, sample->branch_count };
	vec_grow_zeroed(&collector->aggregate.totals, series + 1);
	weight__add(&collector->aggregate.totals.items[series], weight);
	if (!thread->wanted || (options->selected_only && !sample_filter__selects(filter, worker, event, sample)))
		return;
	if (options->mode == PROFILE_BRANCHES) {
		add_branches(collector, &source, series);
		return;
	}
	if (!thread->root && unlikely(thread->is_reshaped)) {
		add_reshaped(collector, &thread->stack, &source, series, weight);
		return;
	}

	const u32 root = thread->root ? thread->root : add_context(&source, series);

	if (!root)
		return;
	if (collector->context_follows_thread)
		thread->root = root;

	const struct chain_entry sampled = { .ip = sample->ip, .cpumode = sample->cpumode };
	const struct frame_address at = resolver__address(worker->resolver, event->task, sampled);
	const u32 leaf = options->stacks && (evsel__has_stacks(event->layout) || options->lone_leaves)
	                         ? add_sampled_stack(collector, &thread->stack, &source, root, at)
	                         : root;
	const u32 location = collector__memo(collector, &source, at, &sampled, MEMO_SELF) - 1;
	const bool is_wait = options->timeline && collector->profile->series.items[series].is_off_cpu;

	add_weight(collector, (struct timed_sample){ sample->time, weight.period, leaf, event->position, is_wait },
	           location);
	if (options->addresses)
		add_hit(collector, &source, resolver__sample_frame(worker->resolver, event->task, sample),
		        (struct hit){ .series = series, .weight = weight });
}
