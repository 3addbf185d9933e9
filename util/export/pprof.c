/* A pprof sample for each distinct stack of each thread and event. An event has two values: samples and periods. */
#include "util/export/pprof.h"

#include "util/base/compress.h"
#include "util/base/sort.h"

/* Each stack has values for every event, nearly all zero, and pprof itself takes eight bytes for each. */
#define MOST_VALUES (1 * GIB)

enum {
	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};

struct context {
	u32 node, series;
	u64 pid, tid;
	const char *comm;
};

struct sample_writer {
	struct pprof *pprof;
	const char *host; /* may be NULL */
	u32 *columns;     /* for each series */
	u32 column_count;

	u32 column; /* this and the labels are of the current context */
	struct outbuf labels;
	keyed_vec pending; /* nodes to visit, by their locations' ids */
	u32_vec path;      /* the profile's locations, outermost first */
};

static void put_value_type(struct pprof *pprof, u32 field, const char *name, const char *unit)
{
	protobuf__put_number(&pprof->message, VALUE_TYPE_NAME, pprof__string(pprof, name));
	protobuf__put_number(&pprof->message, VALUE_TYPE_UNIT, pprof__string(pprof, unit));
	protobuf__nest(&pprof->out, field, &pprof->message);
}

/* Stores know CPU time as "cpu", and join a type's names with colons. Only type names have been interned so far. */
static char *type_name(const struct pprof *pprof, const struct evsel *evsel)
{
	const bool is_cpu = evsel__is_clock(evsel) && interner__find(&pprof->strings, "cpu", strlen("cpu")) < 0;
	char *name = xstrdup(is_cpu ? "cpu" : evsel__is_off_cpu(evsel) ? "off_cpu" : evsel->name);

	for (char *colon = strchr(name, ':'); colon; colon = strchr(colon, ':'))
		*colon = '_';
	if (interner__find(&pprof->strings, name, strlen(name)) < 0)
		return name;

	auto_free char *taken = name;

	return xasprintf("%s_%u", taken, evsel->index + 1);
}

/* Events without samples count too, so that all pieces of a recording have the same types and can be merged. */
static void put_sample_types(struct sample_writer *writer, const struct evlist *evlist)
{
	struct pprof *pprof = writer->pprof;

	for (u32 series = 0; series < pprof->profile->series.count; series++) {
		const struct evsel *evsel = evlist__at(evlist, series);
		const bool is_idle = evsel__is_dummy(evsel) && evlist->evsels.count > 1 &&
		                     !pprof->profile->series.items[series].total.count;

		writer->columns[series] = writer->column_count;
		if (is_idle)
			continue;

		auto_free char *name = type_name(pprof, evsel), *count_name = xasprintf("%s_samples", name);
		const char *unit = evsel__counts_time(evsel) ? "nanoseconds" : "count";
		const bool is_first = !writer->column_count++;

		put_value_type(pprof, PPROF_SAMPLE_TYPE, is_first ? "samples" : count_name, "count");
		put_value_type(pprof, PPROF_SAMPLE_TYPE, name, unit);
		if (!is_first)
			continue;
		put_value_type(pprof, PPROF_PERIOD_TYPE, name, unit);
		protobuf__put_number(&pprof->out, PPROF_DEFAULT_SAMPLE_TYPE, pprof__string(pprof, name));
		if (evsel__is_clock(evsel) || !evsel->attr.freq)
			protobuf__put_number(&pprof->out, PPROF_PERIOD,
			                     evsel->attr.freq ? export__interval(evsel) : evsel->attr.sample_period);
	}
}

static void put_label(struct sample_writer *writer, const char *key, u32 field, u64 value)
{
	struct pprof *pprof = writer->pprof;

	protobuf__put_number(&pprof->part, LABEL_KEY, pprof__string(pprof, key));
	protobuf__put_number(&pprof->part, field, value);
	protobuf__nest(&writer->labels, SAMPLE_LABEL, &pprof->part);
}

static void enter_context(struct sample_writer *writer, const struct context *context)
{
	writer->column = writer->columns[context->series];
	writer->labels.size = 0;
	put_label(writer, "thread", LABEL_TEXT, pprof__string(writer->pprof, context->comm));
	put_label(writer, "pid", LABEL_NUMBER, (u64)(s32)context->pid);
	put_label(writer, "tid", LABEL_NUMBER, (u64)(s32)context->tid);
	if (writer->host)
		put_label(writer, "host", LABEL_TEXT, pprof__string(writer->pprof, writer->host));
}

static void put_sample(struct sample_writer *writer, struct weight weight, bool leaf_is_apart)
{
	struct pprof *pprof = writer->pprof;
	const struct location *locations = pprof->profile->all.locations.items;
	const u32 *path = writer->path.items;
	size_t depth = writer->path.count - 1;
	const struct symbol *function = locations[path[depth]].symbol;

	/* A precise event's address lies a little before where its stack was taken. That is no further call. */
	protobuf__put_varint(&pprof->part, pprof->location_ids[path[depth]]);
	if (leaf_is_apart && depth && function && function == locations[path[depth - 1]].symbol)
		depth--;
	while (depth--)
		protobuf__put_varint(&pprof->part, pprof->location_ids[path[depth]]);
	protobuf__nest(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	for (u32 column = 0; column < writer->column_count; column++) {
		protobuf__put_varint(&pprof->part, column == writer->column ? weight.count : 0);
		protobuf__put_varint(&pprof->part, column == writer->column ? weight.period : 0);
	}
	protobuf__nest(&pprof->message, SAMPLE_VALUES, &pprof->part);
	outbuf__put(&pprof->message, writer->labels.data, writer->labels.size);
	protobuf__nest(&pprof->out, PPROF_SAMPLE, &pprof->message);
}

static void queue_children(struct sample_writer *writer, u32 parent)
{
	const struct tree_node *nodes = writer->pprof->profile->tree.nodes;
	const size_t first = writer->pending.count;

	for (u32 child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
		const u32 location = nodes[child].location;
		const u32 id = writer->pprof->location_ids[location & ~LOCATION_HIDDEN];

		vec_push(&writer->pending, (struct keyed){ id | (location & LOCATION_HIDDEN), child });
	}
	if (writer->pending.count - first > 1)
		sort_keyed(writer->pending.items + first, writer->pending.count - first);
}

/* The tree's own order varies with the workers, so this walks it by the locations' ids. */
static void put_stacks(struct sample_writer *writer, u32 root)
{
	const struct stack_tree *tree = &writer->pprof->profile->tree;

	queue_children(writer, root);
	while (writer->pending.count) {
		const u32 index = (u32)writer->pending.items[--writer->pending.count].value;
		const struct tree_node *node = &tree->nodes[index];
		const struct weight weight = stack_tree__self(tree, index);

		writer->path.count = node->depth - 2;
		vec_push(&writer->path, node->location & ~LOCATION_HIDDEN);
		if (weight.count)
			put_sample(writer, weight, node->location & LOCATION_HIDDEN);
		queue_children(writer, index);
	}
}

static int compare_contexts(const void *a, const void *b)
{
	const struct context *first = a, *second = b;
	int order = COMPARE(first->series, second->series);

	order = order ? order : COMPARE(first->pid, second->pid);
	order = order ? order : COMPARE(first->tid, second->tid);
	return order ? order : strcmp(first->comm, second->comm);
}

static void put_samples(struct sample_writer *writer)
{
	const struct profile *profile = writer->pprof->profile;
	VEC(struct context) contexts = { 0 };

	for (u32 node = 1; node < profile->tree.count; node = profile->tree.nodes[node].end) {
		const u32 id = profile->tree.nodes[node].location;

		vec_push(&contexts,
		         (struct context){ node, (u32)profile__context(profile, id)[0],
		                           profile__context_value(profile, id, KEY_TGID),
		                           profile__context_value(profile, id, KEY_TID),
		                           (const char *)(uintptr_t)profile__context_value(profile, id, KEY_COMM) });
	}
	vec_sort(&contexts, compare_contexts);
	vec_for_each(context, &contexts) {
		enter_context(writer, context);
		put_stacks(writer, context->node);
	}
	vec_free(&contexts);
}

static void encode(struct pprof *pprof, const struct session *session)
{
	struct sample_writer writer = { .pprof = pprof, .host = session->header->hostname };
	const u64 first = session->stats.first_sample_time;

	writer.columns = xcalloc(pprof->profile->series.count + 1, sizeof(u32));
	pprof__string(pprof, "");
	put_sample_types(&writer, &session->header->evlist);
	pprof__put_code(pprof, session->machine.dsos);
	put_samples(&writer);
	protobuf__put_number(&pprof->out, PPROF_TIME, export__wall_time(session, first));
	protobuf__put_number(&pprof->out, PPROF_DURATION, session->stats.last_sample_time - first);
	vec_for_each(string, &pprof->strings.values)
		protobuf__put_bytes(&pprof->out, PPROF_STRING, string->bytes, string->size);
	free(writer.columns);
	vec_free(&writer.pending);
	vec_free(&writer.path);
	outbuf__free(&writer.labels);
}

/* Returns the message, not compressed. */
static struct outbuf encode_profile(const struct profile *profile, const struct session *session)
{
	struct pprof pprof = { .profile = profile };

	encode(&pprof, session);
	outbuf__free(&pprof.message);
	outbuf__free(&pprof.part);
	outbuf__free(&pprof.text);
	interner__free(&pprof.strings);
	free(pprof.location_ids);
	return pprof.out;
}

static int check_size(const struct profile *profile, struct error *err)
{
	u64 stacks = 0;

	for (u32 node = 1; node < profile->tree.count; node++)
		stacks += stack_tree__self(&profile->tree, node).count != 0;
	if (2 * stacks * profile->series.count <= MOST_VALUES)
		return 0;
	return error__set(err,
	                  "%" PRIu64 " stacks of %zu events are too many for pprof, which gives each stack values for "
	                  "all events. Record fewer events, or use --to-json.",
	                  stacks, profile->series.count);
}

int export_pprof(struct session *session, struct progress *progress, struct destination *to, struct error *err)
{
	const struct filter_options everything = { 0 };
	const struct profile_options options = { .keys = { { KEY_COMM, KEY_TID, KEY_TGID }, 3 },
		                                 .granularity = BY_INSTRUCTION,
		                                 .stacks = true,
		                                 .filter = &everything };

	if (isatty(to->fd))
		return error__set(err, "pprof is binary, and %s is a terminal. Pipe it, or name a file.", to->name);

	struct profile *profile = profile__new(&options);
	const int unread = profile__add_session(profile, session, 0, progress, err);

	if (!unread)
		profile__finish(profile);
	if (unread || check_size(profile, err)) {
		profile__delete(profile);
		return -1;
	}

	struct outbuf message = encode_profile(profile, session), packed = { 0 };

	profile__delete(profile);
	gzip_all(message.data, message.size, &packed);

	const int result = destination__write(to, &packed, err);

	outbuf__free(&message);
	outbuf__free(&packed);
	return result;
}
