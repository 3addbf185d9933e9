#include "util/base/text.h"
#include "util/hist/collector.h"
#include "util/hist/thread-counts.h"

struct session_run {
	struct profile *profile;
	u32_vec series_of_event;
};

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
	}
	vec_free(&profile->series);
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

static bool is_taken(const u32_vec *taken, u32 series)
{
	vec_for_each(other, taken) {
		if (*other == series)
			return true;
	}
	return false;
}

static u32 find_or_add_series(struct session_run *run, const struct evsel *evsel, u32 input)
{
	struct profile *profile = run->profile;
	const u32 index = (u32)profile->series.count;

	for (u32 i = 0; i < index; i++) {
		const struct series *series = &profile->series.items[i];

		if (series->input == input && !strcmp(series->name, evsel->name) && !is_taken(&run->series_of_event, i))
			return i;
	}

	/* A group stays one only if its members are neighbours. */
	u32 leader = evsel->leader->index < run->series_of_event.count
	                     ? run->series_of_event.items[evsel->leader->index]
	                     : index;

	if (leader != index && leader + profile->series.items[leader].group_size != index)
		leader = index;
	vec_push(&profile->series, (struct series){ .name = xstrdup(evsel->name),
	                                            .input = input,
	                                            .leader = leader,
	                                            .group_name = evsel->group_name ? xstrdup(evsel->group_name) : NULL,
	                                            .is_tracepoint = evsel->attr.type == PERF_TYPE_TRACEPOINT });
	profile->series.items[leader].group_size++;
	return index;
}

static void add_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct session_run *run = context;

	if (likely(event->evsel->index < run->series_of_event.count))
		collector__add(run->profile->collectors.items[worker->index], worker, event, sample,
		               run->series_of_event.items[event->evsel->index]);
	else
		worker->malformed++;
}

static void add_thread_count(void *context, UNUSED struct worker *worker, const struct event *event,
                             UNUSED const struct sample *sample)
{
	const struct session_run *run = context;

	if (event->evsel && event->evsel->index < run->series_of_event.count)
		thread_counts__add(run->profile->options.thread_counts, event,
		                   run->series_of_event.items[event->evsel->index]);
}

int profile__add_session(struct profile *profile, struct session *session, u32 input, struct progress *progress,
                         struct error *err)
{
	const char *host = session->header->hostname ? session->header->hostname : "[unknown]";
	struct session_run run = { .profile = profile };
	const struct consumer consumer = { .context = &run,
		                           .sample = add_sample,
		                           .record = profile->options.thread_counts ? add_thread_count : NULL,
		                           .commutative = true,
		                           .progress = progress };

	sample_filter__free(&profile->filter);
	if (sample_filter__init(&profile->filter, profile->options.filter, session->header, err))
		return -1;
	evlist_for_each(evsel, &session->header->evlist) {
		const u32 series = find_or_add_series(&run, evsel, input);

		vec_push(&run.series_of_event, series);
	}
	while (profile->collectors.count < (size_t)session->threads)
		vec_push(&profile->collectors, collector__new(profile));
	vec_for_each(collector, &profile->collectors)
		collector__start_session(*collector, profile__string(profile, host, strlen(host)));
	session->options.resolver.source_lines = profile->options.granularity != BY_FUNCTION;
	profile->threads = session->threads;

	const int result = session__run(session, &consumer, err);

	profile->lost_samples += session__lost_samples(session);
	vec_free(&run.series_of_event);
	return result;
}

void profile__finish(struct profile *profile)
{
	struct collector *largest = NULL;

	vec_for_each(collector, &profile->collectors) {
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
	hashmap__free(&profile->all.location_ids);
	stack_tree__build(&profile->tree, &profile->all.stacks);
	stack_table__free(&profile->all.stacks);
}

const char *profile__thread_name(const struct profile *profile, enum key_id key, u64 id)
{
	const struct thread_name *name = hashmap__get(&profile->all.thread_names, key, id).pointer;

	return name ? name->comm : "";
}

void location__format_symbol(const struct location *location, struct outbuf *out)
{
	if (!location->symbol) {
		outbuf__puts(out, location->offset ? "0x" : "");
		outbuf__put_hex(out, location->offset, 16, '0');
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
