/* The life of a profile: sessions fill its collectors, which are merged at the end. */
#include "util/profile/collector.h"
#include "util/profile/series.h"
#include "util/profile/thread-counts.h"

/* A worker may keep this many nodes of stacks, about 3 MB, however few are shared. */
#define PRIVATE_NODES (1 << 16)

struct profile *profile__new(const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->options = *options;
	for (int i = 0; i < options->keys.count; i++) {
		if (key_is_context(options->keys.ids[i]))
			key_list__add(&profile->context_keys, options->keys.ids[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(profile->string_parts); i++)
		pthread_mutex_init(&profile->string_parts[i].lock, NULL);
	pthread_mutex_init(&profile->spill_lock, NULL);
	return profile;
}

void profile__delete(struct profile *profile)
{
	if (!profile)
		return;
	vec_for_each(collector, &profile->collectors)
		collector__delete(*collector);
	vec_free(&profile->collectors);
	vec_for_each(series, &profile->series) {
		free(series->name);
		free(series->group_name);
		vec_free(&series->roots);
	}
	vec_free(&profile->series);
	vec_free(&profile->series_of_event);
	vec_free(&profile->cpus);
	aggregate__free(&profile->spilled);
	aggregate__free(&profile->all);
	stack_tree__free(&profile->tree);
	sample_filter__free(&profile->filter);
	for (size_t i = 0; i < ARRAY_SIZE(profile->string_parts); i++) {
		interner__free(&profile->string_parts[i].strings);
		pthread_mutex_destroy(&profile->string_parts[i].lock);
	}
	pthread_mutex_destroy(&profile->spill_lock);
	loop_pool__delete(profile->pool);
	free(profile);
}

/*
 * In time each worker would meet every stack, and memory would be the threads times the stacks. So together they keep
 * only as many nodes as they have passed on. One that finds another at it goes on for a while.
 */
static __attribute__((noinline)) void spill(struct profile *profile, struct collector *collector, size_t threads)
{
	struct aggregate *spilled = &profile->spilled;

	if (collector->aggregate.stacks.nodes.count > collector->most_nodes + PRIVATE_NODES / 2)
		pthread_mutex_lock(&profile->spill_lock);
	else if (pthread_mutex_trylock(&profile->spill_lock))
		return;
	collector__flush(collector);
	if (!spilled->stacks.nodes.count)
		aggregate__init(spilled);
	aggregate__merge_stacks(spilled, &collector->aggregate, &collector->spilled_locations);
	collector->most_nodes = MAX(spilled->stacks.nodes.count / threads, (size_t)PRIVATE_NODES);
	pthread_mutex_unlock(&profile->spill_lock);
	collector__forget_stacks(collector);
}

void profile__add_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct profile *profile = context;
	struct collector *collector = profile->collectors.items[worker->index];

	if (unlikely(!collector->resolver)) {
		collector->resolver = worker->resolver;
		collector->pending.caches = xcalloc(1, sizeof(*collector->pending.caches));
	}
	if (unlikely(collector->aggregate.stacks.nodes.count > collector->most_nodes))
		spill(profile, collector, (size_t)worker->session->threads);
	if (likely(event->evsel->index < profile->series_of_event.count))
		collector__add(collector, worker, event, sample, profile->series_of_event.items[event->evsel->index]);
	else
		worker->malformed++;
}

static void add_thread_count(void *context, UNUSED struct worker *worker, const struct event *event,
                             UNUSED const struct sample *sample)
{
	const struct profile *profile = context;

	if (event->evsel && event->evsel->index < profile->series_of_event.count)
		thread_counts__add(profile->options.thread_counts, event,
		                   profile->series_of_event.items[event->evsel->index]);
}

void profile__add_collectors(struct profile *profile, const struct session *session)
{
	const char *host = session->header->hostname ? session->header->hostname : "[unknown]";

	while (profile->collectors.count < (size_t)session->threads) {
		vec_push(&profile->collectors, collector__new(profile));

		/* Two workers hold each stack twice at most, which spilling would not better. */
		(*vec_last(&profile->collectors))->most_nodes = session->threads > 2 ? PRIVATE_NODES : SIZE_MAX;
	}
	vec_for_each(collector, &profile->collectors)
		collector__start_session(*collector, profile__string(profile, host, strlen(host)));
}

int profile__attach(struct profile *profile, struct session *session, u32 input, struct error *err)
{
	sample_filter__free(&profile->filter);
	if (sample_filter__init(&profile->filter, profile->options.filter, session->header, err))
		return -1;
	profile->cpus.count = 0;
	topology__load(&profile->cpus, session->header);
	profile__map_events(profile, session, input);
	profile__add_collectors(profile, session);
	session->options.resolver.source_lines = profile->options.granularity != BY_FUNCTION;
	session->options.resolver.pools_unmapped = profile->options.pools_unnamed;
	profile->pool = profile->pool ?: loop_pool__new(session->threads);
	return 0;
}

int profile__add_session(struct profile *profile, struct session *session, u32 input, struct error *err)
{
	struct progress progress;
	struct consumer consumer = { .context = profile,
		                     .sample = profile__add_sample,
		                     .record = profile->options.thread_counts ? add_thread_count : NULL,
		                     .commutative = true,
		                     .sorts_by_position = profile->options.timeline,
		                     .progress = &progress };

	if (profile__attach(profile, session, input, err))
		return -1;
	consumer.pool = profile->pool;
	progress__start(&progress, "Reading samples");

	const int result = session__run(session, &consumer, err);

	vec_for_each(collector, &profile->collectors)
		collector__flush(*collector);
	profile->lost_samples += session__lost_samples(session);
	return result;
}

static void list_roots(struct profile *profile)
{
	const struct stack_tree *tree = &profile->tree;

	vec_for_each(series, &profile->series)
		series->roots.count = 0;
	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end)
		vec_push(&profile__series_of(profile, tree->nodes[root].location)->roots, root);
}

/* One location stands for all compilations of a generated function. The most sampled is the one to annotate. */
static void choose_compilations(struct profile *profile)
{
	struct aggregate *all = &profile->all;
	struct hashmap hottest = { 0 }; /* by key: a hit of the symbol, and with 1 its samples */

	for (struct hit *hit = all->hits.all.items, *end = hit; hit && hit < all->hits.all.items + all->hits.all.count;
	     hit = end) {
		u64 samples = 0;

		for (; end < all->hits.all.items + all->hits.all.count && end->symbol == hit->symbol; end++)
			samples += end->weight.count;
		if (hit->shared_key && samples > hashmap__get(&hottest, hit->shared_key, 1).number) {
			hashmap__slot(&hottest, hit->shared_key, 0)->pointer = hit;
			hashmap__slot(&hottest, hit->shared_key, 1)->number = samples;
		}
	}
	for (size_t i = 0; hottest.count && i < all->locations.count; i++) {
		struct location *location = &all->locations.items[i];
		const struct hit *hit = hashmap__get(&hottest, profile__function_id(profile, location), 0).pointer;

		location->symbol = hit && !location->offset ? hit->symbol : location->symbol;
	}
	hashmap__free(&hottest);
}

static int compare_sizes(const void *a, const void *b)
{
	return COMPARE((*(struct collector *const *)a)->aggregate.stacks.nodes.count,
	               (*(struct collector *const *)b)->aggregate.stacks.nodes.count);
}

static void merge_collectors(struct profile *profile)
{
	vec_for_each(collector, &profile->collectors)
		collector__flush(*collector);
	vec_sort(&profile->collectors, compare_sizes);
	if (profile->spilled.stacks.nodes.count) {
		profile->all = profile->spilled;
		profile->spilled = (struct aggregate){ 0 };
	} else if (profile->collectors.count) {
		struct collector *largest = profile->collectors.items[--profile->collectors.count];

		profile->all = largest->aggregate;
		largest->aggregate = (struct aggregate){ 0 };
		collector__delete(largest);
	} else {
		aggregate__init(&profile->all);
	}
	vec_for_each(collector, &profile->collectors) {
		if (collector == vec_last(&profile->collectors))
			aggregate__merge_last(&profile->all, &(*collector)->aggregate, profile->pool);
		else
			aggregate__merge(&profile->all, &(*collector)->aggregate);
		collector__delete(*collector);
	}
	vec_free(&profile->collectors);
}

void profile__finish(struct profile *profile)
{
	merge_collectors(profile);
	for (size_t i = 0; i < profile->all.totals.count; i++)
		profile->series.items[i].total = profile->all.totals.items[i];
	number_index__free(&profile->all.location_index);
	hits__finish(&profile->all.hits);
	heap_usage__finish(&profile->all.heap);
	choose_compilations(profile);

	auto_free u32 *places =
		profile->options.timeline ? xreallocarray(NULL, profile->all.stacks.nodes.count, sizeof(u32)) : NULL;

	stack_tree__build(&profile->tree, &profile->all.stacks, places, profile->pool);
	timeline__finish(&profile->all.timeline, places, profile->pool);
	stack_table__free(&profile->all.stacks);
	list_roots(profile);
}
