/* The hot path of every report: from a sample to a node of the stack table. */
#include "util/dwarf/cfi-entries.h"
#include "util/profile/memos.h"
#include "util/profile/reshape.h"
#include "util/sys/id-set.h"

struct collector *collector__new(struct profile *profile)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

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

void collector__forget_stacks(struct collector *collector)
{
	aggregate__forget_stacks(&collector->aggregate);
	pending__forget_paths(&collector->pending);
	for (size_t i = 0; i < RECENT_THREADS; i++)
		collector->threads[i].root = 0;
}

void collector__start_session(struct collector *collector, const char *host)
{
	free(collector->pending.caches);
	collector->pending.caches = NULL;
	pending__forget_paths(&collector->pending);
	collector->resolver = NULL;
	collector->host = host;
	collector->inline_locations.count = collector->inline_frames.count = 0;
	hashmap__free(&collector->texts);
	hashmap__free(&collector->unnamed_functions);
	hashmap__free(&collector->wait_roles);
}

void collector__delete(struct collector *collector)
{
	aggregate__free(&collector->aggregate);
	vec_free(&collector->spilled_locations);
	pending__free(&collector->pending);
	vec_free(&collector->searches);
	vec_free(&collector->found);
	vec_free(&collector->found_numbers);
	vec_free(&collector->unspanned);
	hashmap__free(&collector->texts);
	hashmap__free(&collector->unnamed_functions);
	hashmap__free(&collector->wait_roles);
	vec_free(&collector->callers);
	vec_free(&collector->chain);
	vec_free(&collector->inline_locations);
	vec_free(&collector->inline_frames);
	outbuf__free(&collector->scratch);
	free(collector);
}

static inline __attribute__((always_inline)) struct call_chain read_chain(struct collector *collector,
                                                                          const struct sample_source *source)
{
	struct resolver *resolver = source->worker->resolver;
	const struct task_view *task = source->event->task;
	struct call_chain chain = resolver__chain(resolver, task, source->event->layout, source->sample);

	stack_quality__count(&collector->aggregate.quality, call_chain__judge(&chain, resolver, task),
	                     source->event->layout);
	call_chain__shape(&chain, resolver, task, source->sample, collector->stack_flags);
	return chain;
}

static inline struct pending_frame known_frame(u32 memo, u32 flags, u32 level)
{
	return (struct pending_frame){ .at.offset = memo, .owner = OWNER_HAS_MEMO | flags, .level = level };
}

/* The same address of generated code may be another function next time, so it is looked up at once. */
static __attribute__((noinline)) u32 memo_of_generated(struct collector *collector, u64 time, struct frame_address at,
                                                       struct chain_entry entry, u32 flags)
{
	struct frame *frame = resolver__frame_at(collector->resolver, at, entry, time);

	return collector__memo(collector, frame, flags & OWNER_IS_SELF ? MEMO_SELF : MEMO_CHAIN);
}

static inline __attribute__((always_inline)) struct frame_address
set_frame(const struct sample_source *source, struct pending_frame *to, struct chain_entry entry, u32 flags, u32 level)
{
	struct collector *collector = source->collector;
	const struct frame_address at = resolver__address(collector->resolver, source->event->task, entry);
	const u32 owner = frame_owner(at, entry) | flags;

	if (unlikely(frame_address__is_generated(at))) {
		*to = known_frame(memo_of_generated(collector, source->sample->time, at, entry, flags), flags, level);
	} else {
		*to = (struct pending_frame){ at, owner, level };
		prefetch(pending__address_slot(&collector->pending, at.offset, owner));
	}
	return at;
}

static inline struct pending_frame *room_for_frames(struct pending *pending, u32 count)
{
	return vec_reserve(&pending->frames, pending->frames.count + count + 1) + pending->frames.count;
}

static inline __attribute__((always_inline)) void
add_frames(const struct sample_source *source, const struct chain_entry *entries, u32 count, u32 flags, u32 level)
{
	struct pending_frame *to = room_for_frames(&source->collector->pending, count);

	source->collector->pending.frames.count += count;
	for (u32 i = 0; i < count; i++)
		set_frame(source, &to[i], entries[i], flags, level + i);
}

static inline struct anchor *anchor_of(const struct sample_source *source)
{
	return &source->collector->pending.anchors[(u32)source->event->task->tid % RECENT_THREADS];
}

/* Moves `node` from the sample's context past the callers that its thread's anchor has. Returns how many those are. */
static inline u32 share_callers(const struct sample_source *source, const unaligned_u64 *ips, u32 count,
                                bool are_returns, u32 *node)
{
	const struct anchor_key key = { source->event->task->maps.version, *node, are_returns };
	const u32 shared =
		anchor__share(anchor_of(source), key, ips, count, (u32)source->collector->pending.samples.count);

	*node = anchor__node(anchor_of(source), shared);
	return shared;
}

static u32 share_entries(const struct sample_source *source, const struct call_chain *chain, u32 *node)
{
	u64 *ips = vec_reserve(&source->collector->callers, chain->length);
	const bool are_returns = chain->entries[chain->length - 1].is_return;
	u32 first = chain->length;

	for (; first > 1 && chain->entries[first - 1].cpumode == PERF_RECORD_MISC_USER &&
	       chain->entries[first - 1].is_return == are_returns;
	     first--)
		ips[first - 1] = chain->entries[first - 1].ip;
	return first < chain->length ? share_callers(source, ips + first, chain->length - first, are_returns, node) : 0;
}

/*
 * Does what add_stack() does, in one pass, for a whole chain of the user alone that begins at the sampled address.
 * Its length is too random to predict more than once.
 */
static inline __attribute__((always_inline)) bool add_user_chain(const struct sample_source *source, u32 longest,
                                                                 u32 *node)
{
	const struct sample *sample = source->sample;
	const unaligned_u64 *ips = sample->chain;
	u32 length = sample->chain_length, start = *node;
	struct collector *collector = source->collector;

	if (length - 2 >= longest || ips[0] != (u64)PERF_CONTEXT_USER || ips[1] != sample->ip ||
	    sample->cpumode != PERF_RECORD_MISC_USER || sample->user_regs.abi)
		return false;

	/* The first caller is needed for the verdict. */
	if (length >= SHORTEST_ANCHORED_STACK)
		length -= share_callers(source, ips + 3, length - 3, true, &start);

	struct pending_frame *to = room_for_frames(&collector->pending, length);
	const struct dso *caller = NULL;

	for (u32 i = 1; i < length; i++) {
		if (unlikely(is_context_marker(ips[i]))) {
			anchor_of(source)->next_sample = 0;
			return false;
		}

		const struct chain_entry entry = { ips[i], PERF_RECORD_MISC_USER, .is_return = i > 1 };
		const struct dso *dso = set_frame(source, &to[i - 1], entry, 0, i).dso;

		caller = i == 2 ? dso : caller;
	}
	*node = start;
	collector->pending.frames.count += length - 1;
	stack_quality__count(&collector->aggregate.quality,
	                     source->event->layout->attr.sample_type & PERF_SAMPLE_STACK_USER
	                             ? (struct stack_verdict){ .is_checked = true }
	                             : unchecked_verdict(caller),
	                     source->event->layout);
	return true;
}

/* It has the frames that were added since the last one. */
static inline __attribute__((always_inline)) void add_sample(struct collector *collector, struct timed_sample timed)
{
	struct pending *pending = &collector->pending;
	const u32 first = pending->samples.count ? vec_last(&pending->samples)->end_frame : 0;
	struct pending_sample *sample = vec_extend(&pending->samples);

	sample->timed = timed;
	sample->first_frame = first;
	sample->end_frame = (u32)pending->frames.count;
	if (unlikely(pending->frames.count >= PENDING_FRAMES))
		collector__flush(collector);
}

static inline __attribute__((always_inline)) void
add_stack(struct collector *collector, const struct sample_source *source, bool has_stack, u32 *node)
{
	const struct chain_entry sampled = { .ip = source->sample->ip, .cpumode = source->sample->cpumode };
	struct call_chain chain = has_stack ? read_chain(collector, source) : (struct call_chain){ 0 };

	if (unlikely(has_stack && !chain.length) && collector->profile->options.lone_leaves)
		chain = (struct call_chain){ .entries = &sampled, .length = 1 };

	const bool is_leaf = chain.length && chain.entries[0].ip == sampled.ip &&
	                     chain.entries[0].cpumode == sampled.cpumode && !chain.entries[0].is_return;

	if (chain.length >= SHORTEST_ANCHORED_STACK)
		chain.length -= share_entries(source, &chain, node);
	if (!is_leaf)
		add_frames(source, &sampled, 1, OWNER_IS_SELF, 0);
	if (chain.length)
		add_frames(source, chain.entries, chain.length, 0, 1);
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
	thread->longest_user_chain = options->stacks && !(collector->stack_flags & STACK_NAMED)
	                                     ? resolver__longest_plain_chain(collector->resolver, event->layout)
	                                     : 0;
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

		if (!root)
			continue;
		vec_push(&collector->pending.frames,
		         known_frame(collector__self_location(collector, resolver, from), OWNER_IS_SELF, 0));
		add_sample(collector, (struct timed_sample){ .node = root, .period = 1 });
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

static __attribute__((noinline)) void add_reshaped(struct collector *collector, struct sample_source *source,
                                                   u32 series, struct weight weight)
{
	const struct profile_options *options = &collector->profile->options;
	const struct event *event = source->event;
	const struct series *own = &collector->profile->series.items[series];
	const struct reshaped_sample reshaped = collector__reshape(
		collector, source,
		evsel__has_stacks(event->layout) ? read_chain(collector, source) : (struct call_chain){ 0 },
		options->names_blockers && series__has_blockers(own));

	source->wait = reshaped.wait;

	const u32 root = add_context(source, series);

	if (!root)
		return;

	const struct chain_entry sampled = { .ip = source->sample->ip, .cpumode = source->sample->cpumode };
	const bool is_call =
		reshaped.frame != resolver__sample_frame(source->worker->resolver, event->task, source->sample);

	vec_push(&collector->pending.frames, known_frame(reshaped.location, OWNER_IS_SELF, 0));
	if (options->stacks && reshaped.chain.length)
		add_frames(source, reshaped.chain.entries, reshaped.chain.length, 0, 1);
	else if (options->stacks && options->lone_leaves)
		add_frames(source, &sampled, 1, 0, 1);
	add_sample(collector, (struct timed_sample){ source->sample->time, weight.period, root, event->position,
	                                             own->is_off_cpu });
	if (options->addresses)
		add_hit(collector, source, reshaped.frame,
		        (struct hit){ .series = series, .weight = weight, .is_call = is_call });
}

static inline __attribute__((always_inline)) void add_at_root(struct collector *collector,
                                                              const struct sample_source *source, u32 series, u32 root,
                                                              u64 period, u32 longest_user_chain)
{
	const struct profile_options *options = &collector->profile->options;
	const bool is_wait = options->timeline && collector->profile->series.items[series].is_off_cpu;

	if (!add_user_chain(source, longest_user_chain, &root))
		add_stack(collector, source,
		          options->stacks && (evsel__has_stacks(source->event->layout) || options->lone_leaves), &root);
	add_sample(collector,
	           (struct timed_sample){ source->sample->time, period, root, source->event->position, is_wait });
}

static __attribute__((noinline)) void add_with_checks(struct collector *collector, struct worker *worker,
                                                      const struct event *event, const struct sample *sample,
                                                      u32 series)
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
		add_reshaped(collector, &source, series, weight);
		return;
	}

	const u32 root = thread->root ? thread->root : add_context(&source, series);

	if (!root)
		return;
	if (collector->context_follows_thread)
		thread->root = root;
	thread->is_usual = options->mode == PROFILE_SAMPLES && !options->selected_only && !options->addresses &&
	                   !filter->has_heap && !filter->cpus.count && !filter->times.count;
	add_at_root(collector, &source, series, root, weight.period, 0);
	if (options->addresses)
		add_hit(collector, &source, resolver__sample_frame(worker->resolver, event->task, sample),
		        (struct hit){ .series = series, .weight = weight });
}

void collector__add(struct collector *collector, struct worker *worker, const struct event *event,
                    const struct sample *sample, u32 series)
{
	const struct recent_thread *thread = &collector->threads[(u32)event->task->tid % RECENT_THREADS];
	const struct sample_source source = {
		.collector = collector, .worker = worker, .event = event, .sample = sample
	};

	if (unlikely(thread->serial != event->task->serial || thread->evsel != event->evsel || !thread->root ||
	             !thread->is_usual)) {
		add_with_checks(collector, worker, event, sample, series);
		return;
	}
	weight__add(&collector->aggregate.totals.items[series], (struct weight){ sample->period, 1 });
	add_at_root(collector, &source, series, thread->root, sample->period, thread->longest_user_chain);
}
