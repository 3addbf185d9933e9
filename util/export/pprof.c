/*
 * A pprof sample for each distinct stack of each thread and event. An event has two values: samples and periods.
 * Field numbers are those of pprof's profile.proto.
 */
#include "util/base/compress.h"
#include "util/base/sort.h"
#include "util/export/export.h"
#include "util/export/protobuf.h"

/* Each stack has values for every event, nearly all zero, and pprof itself takes eight bytes for each. */
#define MOST_VALUES (1 * GIB)

/*
 * A profile merges processes that load a binary at different addresses. So each file gets a range of this size to
 * itself, in which an address is the range's start plus a file offset.
 */
#define FILE_RANGE BIT(40)
#define SMALLEST_PAGE (4 * KIB)

/* clang-format off */
enum {
	PPROF_SAMPLE_TYPE = 1, PPROF_SAMPLE, PPROF_MAPPING, PPROF_LOCATION, PPROF_FUNCTION, PPROF_STRING,
	PPROF_TIME = 9, PPROF_DURATION, PPROF_PERIOD_TYPE, PPROF_PERIOD, PPROF_COMMENT, PPROF_DEFAULT_SAMPLE_TYPE,
	VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL,
	LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER,
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE,
};
/* clang-format on */

struct binary_range {
	struct dso *dso;     /* NULL when no location lies in it */
	u64 lowest, highest; /* offsets */
	u64 base;            /* from an offset to its address in the profile */
	u64 samples;
	u32 id;
	bool has_functions, has_lines;
};

struct pprof_context {
	u32 node, series;
	u64 pid, tid;
	const char *comm, *pmu;
};

struct pprof {
	const struct profile *profile;
	const char *host; /* may be NULL */
	struct outbuf out;
	struct outbuf message, part, text; /* scratch, from the outer to the inner */
	struct interner strings;

	struct binary_range *mappings; /* by the DSO's index */
	struct hashmap function_ids;   /* by the addresses of the symbol and the file's name */
	struct interner functions;     /* the strings of each */
	u32 *location_ids; /* for each of the profile's locations; from one, in an order that is the same in each run */
	u32 *columns;      /* for each series */
	u32 column_count;

	u32 column; /* this and the labels are of the current context */
	struct outbuf labels;
	keyed_vec pending; /* nodes to visit, by their locations' ids */
	u32_vec path;      /* the ids of locations, outermost first */
};

/* Its place in the string table. Readers print strings as they are and want UTF-8, so they are escaped. */
static u32 pprof__string(struct pprof *pprof, const char *text)
{
	pprof->text.size = 0;
	outbuf__put_name(&pprof->text, text);
	return interner__add(&pprof->strings, outbuf__string(&pprof->text), pprof->text.size);
}

static bool is_file(const struct dso *dso)
{
	return dso->identity.kind == DSO_FILE || dso->identity.kind == DSO_VDSO;
}

static void survey_mappings(struct binary_range *mappings, const struct profile *profile)
{
	vec_for_each(location, &profile->all.locations) {
		if (!location->dso)
			continue;

		struct binary_range *mapping = &mappings[location->dso->index];

		mapping->lowest = mapping->dso ? MIN(mapping->lowest, location->offset) : location->offset;
		mapping->highest = MAX(mapping->highest, location->offset);
		mapping->dso = location->dso;
		mapping->has_functions |= location->symbol != NULL;
		mapping->has_lines |= location->file != NULL;
	}
	for (u32 i = 1; i < profile->tree.count; i++) {
		const struct dso *dso = profile->tree.nodes[i].depth > 1 ? profile__location_at(profile, i)->dso : NULL;

		if (dso)
			mappings[dso->index].samples += stack_tree__total(&profile->tree, i).count;
	}
}

/* NULL when the file is gone. */
static const struct elf_segment *code_segment(const struct binary_range *mapping)
{
	const struct elf_file *image = dso__image(mapping->dso);

	if (!image)
		return NULL;
	vec_for_each(segment, &image->segments) {
		if (segment->executable && segment->offset <= mapping->lowest)
			return segment;
	}
	return NULL;
}

/* Readers expect a mapping to start with its segment, and Go's disassembles only at link-time addresses. */
static void place_file(struct binary_range *mapping)
{
	const struct elf_segment *segment = code_segment(mapping);

	mapping->base = segment && mapping->id == 1 ? segment->address - segment->offset : mapping->id * FILE_RANGE;
	mapping->lowest = segment ? segment->offset - segment->offset % SMALLEST_PAGE : 0;
	mapping->highest = MAX(mapping->highest, FILE_RANGE / 2 - 1);
}

static void put_mapping(struct pprof *pprof, struct binary_range *mapping, u32 id)
{
	struct outbuf *message = &pprof->message;
	char build_id[BUILD_ID_TEXT_SIZE];

	mapping->id = id;
	if (is_file(mapping->dso))
		place_file(mapping);
	protobuf__put_number(message, MAPPING_ID, id);
	protobuf__put_number(message, MAPPING_START, mapping->base + mapping->lowest);
	protobuf__put_number(message, MAPPING_LIMIT, mapping->base + mapping->highest + 1);
	protobuf__put_number(message, MAPPING_OFFSET, mapping->lowest);
	protobuf__put_number(message, MAPPING_FILE, pprof__string(pprof, dso__long_name(mapping->dso)));
	protobuf__put_number(message, MAPPING_BUILD_ID, pprof__string(pprof, export__build_id(mapping->dso, build_id)));
	protobuf__put_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	protobuf__put_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf__put_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf__put_number(message, MAPPING_HAS_INLINES, mapping->has_lines);
	protobuf__nest(&pprof->out, PPROF_MAPPING, message);
}

static bool is_program(const struct dso *dso)
{
	return dso && dso->identity.kind == DSO_FILE && !strstr(dso->name, ".so");
}

/* Readers take the first mapping for the main program. */
static void put_mappings(struct pprof *pprof, struct binary_range *mappings, size_t count)
{
	struct binary_range *busiest = NULL;
	u32 id = 0;

	for (struct binary_range *mapping = mappings; mapping < mappings + count; mapping++) {
		if (is_program(mapping->dso) && (!busiest || mapping->samples > busiest->samples))
			busiest = mapping;
	}
	if (busiest)
		put_mapping(pprof, busiest, ++id);
	for (struct binary_range *mapping = mappings; mapping < mappings + count; mapping++) {
		if (mapping->dso && !mapping->id)
			put_mapping(pprof, mapping, ++id);
	}
}

/* pprof has files only in functions, so a function with lines in two files is written twice. */
static u64 function_id(struct pprof *pprof, const struct source_frame *source)
{
	union hashmap_value *id =
		hashmap__slot(&pprof->function_ids, (uintptr_t)source->function, (uintptr_t)source->file);
	u32 strings[3];

	if (id->number)
		return id->number;
	strings[0] = pprof__string(pprof, symbol__name(source->function));
	strings[1] = pprof__string(pprof, source->function->raw_name);
	strings[2] = pprof__string(pprof, source->file ? source->file : "");
	id->number = interner__add(&pprof->functions, strings, sizeof(strings)) + 1;
	return id->number;
}

static void put_functions(struct pprof *pprof)
{
	struct outbuf *message = &pprof->message;

	for (u32 i = 0; i < pprof->functions.values.count; i++) {
		const u32 *strings = interner__bytes(&pprof->functions, i);

		protobuf__put_number(message, FUNCTION_ID, i + 1);
		protobuf__put_number(message, FUNCTION_NAME, strings[0]);
		protobuf__put_number(message, FUNCTION_SYSTEM_NAME, strings[1]);
		protobuf__put_number(message, FUNCTION_FILE, strings[2]);
		protobuf__nest(&pprof->out, PPROF_FUNCTION, message);
	}
}

/* The workers have read the DWARF of these addresses already. Only they know the lines of generated code. */
static void put_lines(struct pprof *pprof, const struct location *location)
{
	const struct frame frame = { .dso = location->dso, .symbol = location->symbol, .offset = location->offset };
	struct source_frame functions[MAX_SOURCE_FRAMES];
	const size_t count = location->file ? frame__read_source(&frame, true, functions) : 1;

	if (count == 1)
		functions[0] = (struct source_frame){ location->symbol, location->file, location->line };
	for (size_t i = 0; i < count && functions[i].function; i++) {
		protobuf__put_number(&pprof->part, LINE_FUNCTION, function_id(pprof, &functions[i]));
		protobuf__put_number(&pprof->part, LINE_NUMBER, functions[i].line);
		protobuf__nest(&pprof->message, LOCATION_LINE, &pprof->part);
	}
}

static void put_location(struct pprof *pprof, const struct location *location, u32 id)
{
	const struct binary_range *mapping = location->dso ? &pprof->mappings[location->dso->index] : NULL;
	struct outbuf *message = &pprof->message;

	protobuf__put_number(message, LOCATION_ID, id);
	protobuf__put_number(message, LOCATION_MAPPING, mapping ? mapping->id : 0);
	protobuf__put_number(message, LOCATION_ADDRESS, (mapping ? mapping->base : 0) + location->offset);
	put_lines(pprof, location);
	protobuf__nest(&pprof->out, PPROF_LOCATION, message);
}

/* Names decide only between functions that a JIT put at one address, which makes this much faster than by name. */
static int compare_locations(const void *a, const void *b)
{
	const struct location *first = *(const struct location *const *)a, *second = *(const struct location *const *)b;
	int order = COMPARE(first->dso ? first->dso->index : UINT32_MAX, second->dso ? second->dso->index : UINT32_MAX);

	order = order ? order : COMPARE(first->offset, second->offset);
	return order ? order : location__compare(first, second);
}

static void put_code(struct pprof *pprof, const struct dsos *dsos)
{
	const struct aggregate *all = &pprof->profile->all;
	auto_vec VEC(const struct location *) sorted = { 0 };

	survey_mappings(pprof->mappings, pprof->profile);
	put_mappings(pprof, pprof->mappings, dsos->all.count);
	vec_for_each(location, &all->locations)
		vec_push(&sorted, location);
	vec_sort(&sorted, compare_locations);
	for (u32 i = 0; i < sorted.count; i++) {
		pprof->location_ids[sorted.items[i] - all->locations.items] = i + 1;
		put_location(pprof, sorted.items[i], i + 1);
	}
	put_functions(pprof);
}

static void put_value_type(struct pprof *pprof, u32 field, const char *name, const char *unit)
{
	protobuf__put_number(&pprof->message, VALUE_TYPE_NAME, pprof__string(pprof, name));
	protobuf__put_number(&pprof->message, VALUE_TYPE_UNIT, pprof__string(pprof, unit));
	protobuf__nest(&pprof->out, field, &pprof->message);
}

/* Stores know CPU time as "cpu", and join a type's names with colons. Only type names have been interned so far. */
static char *type_name(const struct pprof *pprof, const struct series *series)
{
	const bool is_cpu = series->is_clock && interner__find(&pprof->strings, "cpu", strlen("cpu")) < 0;
	char *name = xstrdup(is_cpu ? "cpu" : series->is_off_cpu ? "off_cpu" : series->name);

	for (char *colon = strchr(name, ':'); colon; colon = strchr(colon, ':'))
		*colon = '_';
	if (interner__find(&pprof->strings, name, strlen(name)) < 0)
		return name;

	auto_free char *taken = name;

	return xasprintf("%s_%td", taken, series - pprof->profile->series.items + 1);
}

/* Events without samples count too, so that all pieces of a recording have the same types and can be merged. */
static void put_sample_types(struct pprof *pprof)
{
	vec_for_each(series, &pprof->profile->series) {
		pprof->columns[series - pprof->profile->series.items] = pprof->column_count;
		if (series->is_dummy && pprof->profile->series.count > 1 && !series->total.count)
			continue;

		auto_free char *name = type_name(pprof, series), *count_name = xasprintf("%s_samples", name);
		const char *unit = series__counts_time(series) ? "nanoseconds" : series->is_heap ? "bytes" : "count";
		const bool is_first = !pprof->column_count++;

		put_value_type(pprof, PPROF_SAMPLE_TYPE, is_first ? "samples" : count_name, "count");
		put_value_type(pprof, PPROF_SAMPLE_TYPE, name, unit);
		if (!is_first)
			continue;
		put_value_type(pprof, PPROF_PERIOD_TYPE, name, unit);
		protobuf__put_number(&pprof->out, PPROF_DEFAULT_SAMPLE_TYPE, pprof__string(pprof, name));
		protobuf__put_number(&pprof->out, PPROF_PERIOD,
		                     series->is_clock ? series__interval(series) : series->period);
	}
}

static void put_label(struct pprof *pprof, const char *key, u32 field, u64 value)
{
	protobuf__put_number(&pprof->part, LABEL_KEY, pprof__string(pprof, key));
	protobuf__put_number(&pprof->part, field, value);
	protobuf__nest(&pprof->labels, SAMPLE_LABEL, &pprof->part);
}

static void enter_context(struct pprof *pprof, const struct pprof_context *context)
{
	pprof->column = pprof->columns[context->series];
	pprof->labels.size = 0;
	put_label(pprof, "thread", LABEL_TEXT, pprof__string(pprof, context->comm));
	put_label(pprof, "pid", LABEL_NUMBER, (u64)(s32)context->pid);
	put_label(pprof, "tid", LABEL_NUMBER, (u64)(s32)context->tid);
	if (pprof->profile->series.items[context->series].spans_pmus)
		put_label(pprof, "pmu", LABEL_TEXT, pprof__string(pprof, context->pmu));
	if (pprof->host)
		put_label(pprof, "host", LABEL_TEXT, pprof__string(pprof, pprof->host));
}

static void put_sample(struct pprof *pprof, struct weight weight)
{
	for (size_t depth = pprof->path.count; depth--;)
		protobuf__put_varint(&pprof->part, pprof->path.items[depth]);
	protobuf__nest(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	for (u32 column = 0; column < pprof->column_count; column++) {
		protobuf__put_varint(&pprof->part, column == pprof->column ? weight.count : 0);
		protobuf__put_varint(&pprof->part, column == pprof->column ? weight.period : 0);
	}
	protobuf__nest(&pprof->message, SAMPLE_VALUES, &pprof->part);
	outbuf__put(&pprof->message, pprof->labels.data, pprof->labels.size);
	protobuf__nest(&pprof->out, PPROF_SAMPLE, &pprof->message);
}

static void queue_children(struct pprof *pprof, u32 parent)
{
	const struct tree_node *nodes = pprof->profile->tree.nodes;
	const size_t first = pprof->pending.count;

	for (u32 child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
		vec_push(&pprof->pending,
		         (struct keyed){ pprof->location_ids[nodes[child].location & ~LOCATION_HIDDEN], child });
	}
	if (pprof->pending.count - first > 1)
		sort_keyed(pprof->pending.items + first, pprof->pending.count - first);
}

/* The tree's own order varies with the workers, so this walks it by the locations' ids. */
static void put_stacks(struct pprof *pprof, u32 root)
{
	const struct stack_tree *tree = &pprof->profile->tree;

	queue_children(pprof, root);
	while (pprof->pending.count) {
		const struct keyed next = pprof->pending.items[--pprof->pending.count];
		const u32 node = (u32)next.value;

		pprof->path.count = tree->nodes[node].depth - 2;
		vec_push(&pprof->path, (u32)next.key);
		if (stack_tree__self(tree, node).count)
			put_sample(pprof, stack_tree__self(tree, node));
		queue_children(pprof, node);
	}
}

static int compare_contexts(const void *a, const void *b)
{
	const struct pprof_context *first = a, *second = b;
	int order = COMPARE(first->series, second->series);

	order = order ? order : COMPARE(first->pid, second->pid);
	order = order ? order : COMPARE(first->tid, second->tid);
	order = order ? order : strcmp(first->comm, second->comm);
	return order ? order : strcmp(first->pmu, second->pmu);
}

static void put_samples(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	auto_vec VEC(struct pprof_context) contexts = { 0 };

	for (u32 node = 1; node < profile->tree.count; node = profile->tree.nodes[node].end) {
		const u32 id = profile->tree.nodes[node].location;

		vec_push(&contexts, (struct pprof_context){
					    node, (u32)profile__context(profile, id)[0],
					    profile__context_value(profile, id, KEY_TGID),
					    profile__context_value(profile, id, KEY_TID),
					    (const char *)(uintptr_t)profile__context_value(profile, id, KEY_COMM),
					    (const char *)(uintptr_t)profile__context_value(profile, id, KEY_PMU) });
	}
	vec_sort(&contexts, compare_contexts);
	vec_for_each(context, &contexts) {
		enter_context(pprof, context);
		put_stacks(pprof, context->node);
	}
}

static void pprof__free(struct pprof *pprof)
{
	struct outbuf *buffers[] = { &pprof->out, &pprof->message, &pprof->part, &pprof->text, &pprof->labels };

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		outbuf__free(buffers[i]);
	interner__free(&pprof->strings);
	interner__free(&pprof->functions);
	hashmap__free(&pprof->function_ids);
	vec_free(&pprof->pending);
	vec_free(&pprof->path);
	free(pprof->mappings);
	free(pprof->location_ids);
	free(pprof->columns);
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

static int write_pprof(const struct export *export, struct error *err)
{
	const struct session *session = export->session;
	const u64 first = session->stats.first_sample_time;
	auto_free char *loss = export__loss_notice(export->profile);
	auto_struct(pprof) pprof = {
		.profile = export->profile,
		.host = session->header->hostname,
		.mappings = xcalloc(session->machine.dsos->all.count, sizeof(struct binary_range)),
		.location_ids = xcalloc(export->profile->all.locations.count + 1, sizeof(u32)),
		.columns = xcalloc(export->profile->series.count + 1, sizeof(u32)),
	};

	if (check_size(export->profile, err))
		return -1;
	pprof__string(&pprof, "");
	put_sample_types(&pprof);
	put_code(&pprof, session->machine.dsos);
	put_samples(&pprof);
	protobuf__put_number(&pprof.out, PPROF_TIME, export__wall_time(session, first));
	protobuf__put_number(&pprof.out, PPROF_DURATION, session->stats.last_sample_time - first);
	protobuf__put_number(&pprof.out, PPROF_COMMENT, pprof__string(&pprof, loss ?: ""));
	vec_for_each(string, &pprof.strings.values)
		protobuf__put_bytes(&pprof.out, PPROF_STRING, string->bytes, string->size);
	gzip_all(pprof.out.data, pprof.out.size, &export->to->text);
	return 0;
}

static const struct profile_options by_address = { .keys = { { KEY_COMM, KEY_TID, KEY_TGID, KEY_PMU }, 4 },
	                                           .granularity = BY_INSTRUCTION,
	                                           .stacks = true };

const struct export_format pprof_format = { "pprof", .is_binary = true, .profile = &by_address, .write = write_pprof };
