#include "util/base/text.h"
#include "util/profile/collector.h"
#include "util/profile/name-queues.h"
#include "util/profile/thread-counts.h"

const struct symbol cut_stack_symbol = { .raw_name = "[cut stack]", .name = "[cut stack]" };

struct profile *profile__new(const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->options = *options;
	for (int i = 0; i < options->keys.count; i++) {
		if (key_is_context(options->keys.ids[i]))
			key_list__add(&profile->context_keys, options->keys.ids[i]);
	}
	pthread_mutex_init(&profile->strings_lock, NULL);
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
	aggregate__free(&profile->all);
	stack_tree__free(&profile->tree);
	sample_filter__free(&profile->filter);
	interner__free(&profile->strings);
	pthread_mutex_destroy(&profile->strings_lock);
	free(profile);
}

const char *profile__string(struct profile *profile, const char *text, size_t length)
{
	pthread_mutex_lock(&profile->strings_lock);

	const u32 id = interner__add(&profile->strings, text, length);
	const char *interned = interner__bytes(&profile->strings, id);

	pthread_mutex_unlock(&profile->strings_lock);
	return interned;
}

static u32 add_series(struct profile *profile, const struct evsel *evsel, u32 input)
{
	const u32 index = (u32)profile->series.count;

	/* A group stays one only if its members are neighbours. */
	u32 leader = evsel->leader->index < profile->series_of_event.count
	                     ? profile->series_of_event.items[evsel->leader->index]
	                     : index;

	if (leader != index && leader + profile->series.items[leader].group_size != index)
		leader = index;
	vec_push(&profile->series, (struct series){ .name = xstrdup(evsel->name),
	                                            .input = input,
	                                            .leader = leader,
	                                            .group_name = evsel->group_name ? xstrdup(evsel->group_name) : NULL,
	                                            .is_tracepoint = evsel->attr.type == PERF_TYPE_TRACEPOINT,
	                                            .is_clock = evsel__is_software(evsel, PERF_COUNT_SW_CPU_CLOCK) ||
	                                                        evsel__is_software(evsel, PERF_COUNT_SW_TASK_CLOCK),
	                                            .is_off_cpu = evsel__is_off_cpu(evsel),
	                                            .frequency = evsel->attr.freq ? evsel->attr.sample_freq : 0 });
	profile->series.items[leader].group_size++;
	return index;
}

void profile__add_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct profile *profile = context;

	if (likely(event->evsel->index < profile->series_of_event.count))
		collector__add(profile->collectors.items[worker->index], worker, event, sample,
		               profile->series_of_event.items[event->evsel->index]);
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

	while (profile->collectors.count < (size_t)session->threads)
		vec_push(&profile->collectors, collector__new(profile));
	vec_for_each(collector, &profile->collectors)
		collector__start_session(*collector, profile__string(profile, host, strlen(host)));
}

int profile__attach(struct profile *profile, struct session *session, u32 input, struct error *err)
{
	struct name_queues earlier = { 0 };

	sample_filter__free(&profile->filter);
	if (sample_filter__init(&profile->filter, profile->options.filter, session->header, err))
		return -1;
	vec_for_each(series, &profile->series) {
		if (series->input == input)
			name_queues__add(&earlier, series->name, strlen(series->name),
			                 (u32)(series - profile->series.items));
	}
	profile->series_of_event.count = 0;
	evlist_for_each(evsel, &session->header->evlist) {
		const s64 known = name_queues__take(&earlier, evsel->name, strlen(evsel->name));
		const u32 series = known >= 0 ? (u32)known : add_series(profile, evsel, input);

		vec_push(&profile->series_of_event, series);
		profile->has_stacks |= evsel__has_stacks(evsel);
	}
	profile__add_collectors(profile, session);
	name_queues__free(&earlier);
	session->options.resolver.source_lines = profile->options.granularity != BY_FUNCTION;
	session->options.resolver.pools_unmapped = profile->options.pools_unnamed;
	profile->threads = session->threads;
	return 0;
}

int profile__add_session(struct profile *profile, struct session *session, u32 input, struct progress *progress,
                         struct error *err)
{
	const struct consumer consumer = { .context = profile,
		                           .sample = profile__add_sample,
		                           .record = profile->options.thread_counts ? add_thread_count : NULL,
		                           .commutative = true,
		                           .progress = progress };

	if (profile__attach(profile, session, input, err))
		return -1;

	const int result = session__run(session, &consumer, err);

	profile->lost_samples += session__lost_samples(session);
	return result;
}

static void list_roots(struct profile *profile)
{
	const struct stack_tree *tree = &profile->tree;

	vec_for_each(series, &profile->series)
		series->roots.count = 0;
	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end)
		vec_push(&profile->series.items[profile__context(profile, tree->nodes[root].location)[0]].roots, root);
}

void profile__finish(struct profile *profile)
{
	struct collector *largest = NULL;

	vec_for_each(collector, &profile->collectors) {
		collector__flush(*collector);
		if (!largest || (*collector)->aggregate.stacks.nodes.count > largest->aggregate.stacks.nodes.count)
			largest = *collector;
	}
	if (largest) {
		profile->all = largest->aggregate;
		largest->aggregate = (struct aggregate){ 0 };
	} else {
		aggregate__init(&profile->all);
	}
	vec_for_each(collector, &profile->collectors) {
		if (*collector != largest)
			aggregate__merge(&profile->all, &(*collector)->aggregate);
		collector__delete(*collector);
	}
	vec_free(&profile->collectors);
	for (size_t i = 0; i < profile->all.totals.count; i++)
		profile->series.items[i].total = profile->all.totals.items[i];
	location_index__free(&profile->all.location_index);
	hits__finish(&profile->all.hits);

	auto_free u32 *places =
		profile->options.timeline ? xcalloc(profile->all.stacks.nodes.count, sizeof(u32)) : NULL;

	stack_tree__build_placing(&profile->tree, &profile->all.stacks, places);
	timeline__finish(&profile->all.timeline, places);
	stack_table__free(&profile->all.stacks);
	list_roots(profile);
}

u64 profile__context_value(const struct profile *profile, u32 context, enum key_id key)
{
	for (int i = 0; i < profile->context_keys.count; i++) {
		if (profile->context_keys.ids[i] == key)
			return profile__context(profile, context)[1 + i];
	}
	return 0;
}

u64 profile__function_id(const struct profile *profile, const struct location *location)
{
	if (!location->symbol)
		return hash_pair(location->key, location->key2);
	return location->key - (profile->options.granularity == BY_LINE && location->file ? KEY_HAS_LINE : 0);
}

const char *profile__thread_name(const struct profile *profile, enum key_id key, u64 id)
{
	const struct thread_name *name = hashmap__get(&profile->all.thread_names, key, id).pointer;

	return name ? name->comm : "";
}

void location__format_symbol(const struct location *location, struct outbuf *out)
{
	if (!location->symbol) {
		format_bare_address(location->offset, out);
		return;
	}
	outbuf__put_name(out, symbol__name(location->symbol));
	if (location->symbol->flags & SYMBOL_INLINED)
		outbuf__puts(out, " (inlined)");
}

void location__format_line(const struct location *location, struct outbuf *out)
{
	if (location->file) {
		outbuf__put_name(out, path_basename(location->file));
		outbuf__printf(out, ":%u", location->line);
	} else if (location->symbol) {
		outbuf__put_name(out, symbol__name(location->symbol));
		outbuf__printf(out, "+%u", location->symbol_offset);
	} else {
		outbuf__put_name(out, location__dso_name(location));
		outbuf__printf(out, "[%" PRIx64 "]", location->offset);
	}
}

static int compare_symbols(const struct symbol *a, const struct symbol *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);

	const int order = a == b ? 0 : strcmp(symbol__name(a), symbol__name(b));

	return order ? order : COMPARE(a->flags & SYMBOL_INLINED, b->flags & SYMBOL_INLINED);
}

int location__compare(const struct location *a, const struct location *b)
{
	int order = compare_symbols(a->symbol, b->symbol);

	order = order ? order : strcmp(location__dso_name(a), location__dso_name(b));
	order = order ? order : COMPARE(a->offset, b->offset);
	order = order ? order : strcmp(a->file ? a->file : "", b->file ? b->file : "");
	order = order ? order : COMPARE(a->line, b->line);
	order = order ? order : COMPARE(a->cpumode, b->cpumode);
	if (order || !a->dso || !b->dso)
		return order;
	order = COMPARE(a->dso->index, b->dso->index);
	if (order || !a->symbol || !b->symbol)
		return order;
	order = COMPARE(a->symbol->start, b->symbol->start);
	return order ? order : strcmp(a->symbol->raw_name, b->symbol->raw_name);
}
