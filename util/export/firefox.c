/* The Firefox Profiler's processed format: tables in columns, which refer to each other's rows by number. */
#include "util/base/json.h"
#include "util/export/export.h"

/* The profiler upgrades older versions as it loads them. This is the first in which threads share their stacks. */
#define PROCESSED_VERSION 60
#define GECKO_VERSION 32
#define RESOURCE_IS_LIBRARY "1"

/* Written as null. */
#define NO_ROW UINT32_MAX

#define NUMBERS_PER_PART 8192
#define LONGEST_NUMBER 32

/* Rows are made of u32s alone, so that they can be interned, and a column can be written by its offset. */
struct frame_row {
	u32 function, symbol, line, inline_depth, category;
};

struct function_row {
	u32 name, library, source;
};

struct symbol_row {
	u32 name, library, address, size;
};

struct library_row {
	u32 name, path, build_id; /* strings */
};

struct track_sample {
	u64 time, weight;
	u32 stack; /* a node of the stack table, which is its row plus one */
	bool is_wait;
};

/* The samples of one series in one thread. Waits share the track of the series that stands for CPU time. */
struct firefox_track {
	s32 pid, tid;
	const struct series *series;
	u32 root;         /* of the latest sample */
	const char *comm; /* likewise */
	VEC(struct track_sample) samples;
};

/* What a node of the profile's tree became. Zero until a sample needs it. */
struct firefox_node {
	u32 stack, frame;
	u32 root;  /* its context's node */
	u32 track; /* of a context, plus one */
};

struct location_row {
	struct frame_row row;
	u32 frame; /* NO_ROW for an inlined function */
	bool is_made;
};

struct firefox {
	const struct export *export;
	const struct profile *profile;
	const struct series *main; /* its tracks bear the plain names of their threads */
	bool counts_intervals;     /* beside waits, its samples stand for the time between two */

	/* Rows are numbered as the samples come to need them, and so alike at any thread count. */
	struct interner strings, frames, functions, symbols, libraries, sources;
	struct stack_table stacks;
	VEC(struct firefox_track) tracks;
	struct hashmap track_ids, string_ids; /* plus one: by thread and series, and by the text's address */
	struct firefox_node *nodes;
	struct location_row *location_rows;
	u32_vec path;
	u32 blocked_frame;

	struct json json;
	u64 start; /* times are written from here on */
};

static bool is_timed(const struct firefox *firefox, const struct series *series)
{
	return series__counts_time(series) || (series == firefox->main && firefox->counts_intervals);
}

static u32 add_string(struct firefox *firefox, const char *text)
{
	return interner__add(&firefox->strings, text, strlen(text));
}

/* For texts that outlive the run, some of which are long and come up for thousands of addresses. */
static u32 add_name(struct firefox *firefox, const char *name)
{
	union hashmap_value *id = hashmap__slot(&firefox->string_ids, (uintptr_t)name, 0);

	if (!id->number)
		id->number = add_string(firefox, name) + 1;
	return (u32)id->number - 1;
}

static u32 add_library(struct firefox *firefox, const struct dso *dso)
{
	char build_id[BUILD_ID_TEXT_SIZE];
	struct library_row row;

	if (!dso)
		return NO_ROW;
	row.name = add_name(firefox, dso->name);
	row.path = add_name(firefox, dso__long_name(dso));
	row.build_id = add_string(firefox, export__build_id(dso, build_id));
	return interner__add(&firefox->libraries, &row, sizeof(row));
}

/* The format's addresses have 32 bits, and count from the library's start. */
static u32 add_symbol(struct firefox *firefox, const struct location *location, u32 library)
{
	const struct dso *dso = location->dso;
	const u64 base = dso__is_kernel(dso) ? dso->identity.load_address + dso->bias : 0;
	struct symbol_row row = { .name = add_name(firefox, symbol__name(location->symbol)), .library = library };

	if (!frame_kind_goes_by_name(location->kind)) {
		row.address = (u32)(location->symbol->start - base) & INT32_MAX;
		row.size = location->symbol->size;
	}
	return interner__add(&firefox->symbols, &row, sizeof(row));
}

static bool is_inlined(const struct location *location)
{
	return location->symbol && (location->symbol->flags & SYMBOL_INLINED);
}

/* An inlined function's row lacks what depends on its caller. A binary's code without symbols is one function. */
static u32 add_frame(struct firefox *firefox, const struct location *location, struct frame_row *row)
{
	const bool is_code = frame_kind_is_function(location->kind), has_file = location->symbol && location->file;
	struct function_row function = { .library = add_library(firefox, is_code ? location->dso : NULL),
		                         .source = NO_ROW };
	auto_outbuf struct outbuf name = { 0 };

	row->symbol = is_code && location->symbol && !is_inlined(location)
	                      ? add_symbol(firefox, location, function.library)
	                      : NO_ROW;
	if (!location->symbol)
		format_frame_name(location->dso, NULL, &name);
	function.name = location->symbol ? add_name(firefox, symbol__name(location->symbol))
	                                 : add_string(firefox, outbuf__string(&name));
	if (has_file)
		function.source =
			interner__add(&firefox->sources, &(u32){ add_name(firefox, location->file) }, sizeof(u32));
	row->function = interner__add(&firefox->functions, &function, sizeof(function));
	row->line = has_file && location->line ? location->line : NO_ROW;
	row->category =
		location->dso || location->kind == FRAME_KERNEL ? frame_kinds[location->kind].category : CATEGORY_OTHER;
	return is_inlined(location) ? NO_ROW : interner__add(&firefox->frames, row, sizeof(*row));
}

static const struct frame_row *frame_row_at(const struct firefox *firefox, u32 frame)
{
	return interner__bytes(&firefox->frames, frame);
}

static u32 frame_of(struct firefox *firefox, u32 node, u32 caller)
{
	const struct location *location = profile__location_at(firefox->profile, node);
	struct location_row *known = &firefox->location_rows[location - firefox->profile->all.locations.items];

	if (!known->is_made)
		known->frame = add_frame(firefox, location, &known->row);
	known->is_made = true;
	if (known->frame != NO_ROW)
		return known->frame;

	struct frame_row row = known->row;

	row.symbol = frame_row_at(firefox, caller)->symbol;
	row.inline_depth = row.symbol == NO_ROW ? 0 : frame_row_at(firefox, caller)->inline_depth + 1;
	return interner__add(&firefox->frames, &row, sizeof(row));
}

/* Adds the node's stack, as far as it is not there yet. */
static const struct firefox_node *add_stack(struct firefox *firefox, u32 leaf)
{
	const struct stack_tree *tree = &firefox->profile->tree;

	for (u32 at = leaf; at && !firefox->nodes[at].root; at = tree->nodes[at].parent)
		vec_push(&firefox->path, at);
	while (firefox->path.count) {
		const u32 at = firefox->path.items[--firefox->path.count];
		struct firefox_node node = firefox->nodes[tree->nodes[at].parent];

		if (!node.root) {
			node.root = at;
		} else if (stack_tree__is_frame(tree, at)) {
			node.frame = frame_of(firefox, at, node.frame);
			node.stack = stack_table__child(&firefox->stacks, node.stack, node.frame);
		}
		firefox->nodes[at] = node;
	}
	return &firefox->nodes[leaf];
}

static u32 find_track(struct firefox *firefox, u32 root)
{
	const struct profile *profile = firefox->profile;
	const u32 context = profile->tree.nodes[root].location;
	const struct series *series = profile__series_of(profile, context);
	const u64 pid = profile__context_value(profile, context, KEY_TGID),
		  tid = profile__context_value(profile, context, KEY_TID);

	if (series->is_off_cpu && is_timed(firefox, firefox->main))
		series = firefox->main;

	union hashmap_value *id = hashmap__slot(&firefox->track_ids, pid << 32 | tid, (uintptr_t)series);

	if (!id->number) {
		vec_push(&firefox->tracks,
		         (struct firefox_track){ .pid = (s32)pid, .tid = (s32)tid, .series = series });
		id->number = firefox->tracks.count;
	}
	return (u32)id->number;
}

static struct firefox_track *track_of(struct firefox *firefox, u32 root)
{
	const struct profile *profile = firefox->profile;
	u32 *number = &firefox->nodes[root].track;

	*number = *number ?: find_track(firefox, root);

	struct firefox_track *track = &firefox->tracks.items[*number - 1];

	if (track->root != root)
		track->comm = (const char *)(uintptr_t)profile__context_value(
			profile, profile->tree.nodes[root].location, KEY_COMM);
	track->root = root;
	return track;
}

/* The profiler draws a stack from its sample to the next. So a wait stands at its start, and again, empty, at its end.
 */
static void add_sample(struct firefox *firefox, const struct timed_sample *sample, u64 time)
{
	const struct firefox_node *node = add_stack(firefox, sample->node);
	struct firefox_track *track = track_of(firefox, node->root);
	const u64 earliest = track->samples.count ? vec_last(&track->samples)->time : 0;
	const u64 start = MAX(earliest, time - (sample->is_wait ? MIN(time, sample->period) : 0));
	struct track_sample added = { start, sample->period, node->stack, sample->is_wait };

	if (sample->is_wait && frame_row_at(firefox, node->frame)->category != CATEGORY_BLOCKED)
		added.stack = stack_table__child(&firefox->stacks, added.stack, firefox->blocked_frame);
	else if (!sample->is_wait && track->series == firefox->main && firefox->counts_intervals)
		added.weight = series__interval(track->series);
	large_vec_make_room(&track->samples, 2);
	vec_push(&track->samples, added);
	if (sample->is_wait)
		vec_push(&track->samples, (struct track_sample){ MAX(start, time), 0, added.stack, true });
}

static void add_samples(struct firefox *firefox)
{
	const struct timeline *timeline = &firefox->profile->all.timeline;
	const bool has_times = evlist__sample_types(&firefox->export->session->header->evlist) & PERF_SAMPLE_TIME;
	auto_free u32 *order = timeline__order(timeline);

	for (size_t i = 0; i < timeline->samples.count; i++) {
		const struct timed_sample *sample = &timeline->samples.items[order[i]];
		const u32 ahead = timeline->samples.items[order[MIN(i + 8, timeline->samples.count - 1)]].node;

		prefetch(&firefox->nodes[ahead]);
		prefetch(&firefox->profile->tree.nodes[ahead]);
		add_sample(firefox, sample, has_times ? sample->time : i * NSEC_PER_MSEC);
	}
}

static void choose_main_series(struct firefox *firefox)
{
	const struct series *all = firefox->profile->series.items;

	firefox->main = all;
	while (firefox->main->is_dummy && firefox->main + 1 < all + firefox->profile->series.count)
		firefox->main++;
	if (!evlist__off_cpu(&firefox->export->session->header->evlist))
		return;

	const struct function_row function = { add_string(firefox, "[blocked]"), NO_ROW, NO_ROW };
	const struct frame_row row = { interner__add(&firefox->functions, &function, sizeof(function)), NO_ROW, NO_ROW,
		                       0, CATEGORY_BLOCKED };

	firefox->blocked_frame = interner__add(&firefox->frames, &row, sizeof(row));
	firefox->counts_intervals = firefox->main->frequency && !series__counts_time(firefox->main);
}

static inline struct outbuf *next_item(struct firefox *firefox)
{
	destination__drain(firefox->export->to);
	return json__value(&firefox->json, NULL);
}

#define put_array(firefox, key, count, put_item)                                                                       \
	do {                                                                                                           \
		json__open(&(firefox)->json, key, '[');                                                                \
		for (u32 i = 0; i < (count); i++)                                                                      \
			put_item;                                                                                      \
		json__close(&(firefox)->json, ']');                                                                    \
	} while (0)

static void put_row(struct outbuf *out, u32 row, const char *absent)
{
	if (row == NO_ROW)
		outbuf__puts(out, absent);
	else
		outbuf__put_unsigned(out, row, 0, ' ');
}

static void put_milliseconds(struct outbuf *out, u64 ns)
{
	outbuf__put_unsigned(out, ns / NSEC_PER_MSEC, 0, ' ');
	if (!(ns % NSEC_PER_MSEC))
		return;
	outbuf__putc(out, '.');
	outbuf__put_unsigned(out, ns % NSEC_PER_MSEC, 6, '0');
	while (out->data[out->size - 1] == '0')
		out->size--;
}

static void put_plain(struct outbuf *out, u64 value)
{
	outbuf__put_unsigned(out, value, 0, ' ');
}

static void put_row_or_null(struct outbuf *out, u64 row)
{
	put_row(out, (u32)row, "null");
}

struct number_kind {
	u64 (*value)(const struct firefox *firefox, const void *rows, size_t index);
	void (*put)(struct outbuf *out, u64 value);
};

struct long_column {
	const struct firefox *firefox;
	const void *rows;
	size_t count;
	const struct number_kind *kind;
};

static void format_numbers(void *context, size_t part, struct outbuf *out)
{
	const struct long_column *column = context;
	u64 last = 0;
	char text[LONGEST_NUMBER] = { 0 };
	size_t length = 0;

	for (size_t i = part * NUMBERS_PER_PART; i < MIN(column->count, (part + 1) * NUMBERS_PER_PART); i++) {
		const u64 value = column->kind->value(column->firefox, column->rows, i);

		if (i)
			outbuf__putc(out, ',');

		/* Most weights are the same as the last. */
		if (value == last && length) {
			memcpy(outbuf__reserve(out, sizeof(text)), text, sizeof(text));
			out->size += length;
			continue;
		}

		const size_t start = out->size;

		column->kind->put(out, value);
		length = value == last ? out->size - start : 0;
		if (length)
			memcpy(text, out->data + start, length);
		last = value;
	}
}

/* Those of stacks and samples are most of the file, so they are formatted in parallel. */
static void put_long_column(struct firefox *firefox, const char *key, const void *rows, size_t count,
                            const struct number_kind *kind)
{
	struct long_column column = { firefox, rows, count, kind };

	json__open(&firefox->json, key, '[');
	if (count > NUMBERS_PER_PART)
		parallel_format(firefox->profile->pool, (count - 1) / NUMBERS_PER_PART + 1, format_numbers, &column,
		                destination__take_part, firefox->export->to);
	else
		format_numbers(&column, 0, firefox->json.out);
	json__close(&firefox->json, ']');
}

#define NUMBER(name, type, value, put)                                                                                 \
	static u64 name##_of(UNUSED const struct firefox *firefox, const void *rows, size_t index)                     \
	{                                                                                                              \
		const struct type *row = (const struct type *)rows + index;                                            \
                                                                                                                       \
		return value;                                                                                          \
	}                                                                                                              \
	static const struct number_kind name = { name##_of, put };

/* The stack table's root is no row, so its children's prefix wraps round to NO_ROW. */
/* clang-format off */
NUMBER(stack_frame, stack_node, row->location, put_row_or_null)
NUMBER(stack_prefix, stack_node, row->parent - 1, put_row_or_null)
NUMBER(sample_stack, track_sample, row->stack - 1, put_row_or_null)
NUMBER(sample_time, track_sample, row->time - firefox->start, put_milliseconds)
NUMBER(sample_duration, track_sample, row->weight, put_milliseconds)
NUMBER(sample_cpu_time, track_sample, row->is_wait ? 0 : row->weight, put_plain)
NUMBER(sample_weight, track_sample, row->weight, put_plain)
/* clang-format on */

/* A column holds the rows' field at `offset`, or else `constant` for each, or else their own numbers. */
struct json_column {
	const char *name;
	bool is_field;
	size_t offset;
	const char *constant; /* for a field, what stands for NO_ROW */
};

/* clang-format off */
#define FIELD_OR(name, type, field, absent) { name, true, offsetof(struct type, field), absent }
#define FIELD(name, type, field) FIELD_OR(name, type, field, "null")
#define CONSTANT(name, text) { name, false, 0, text }
#define ROW_NUMBER(name) CONSTANT(name, NULL)

static const struct json_column frame_columns[] = {
	CONSTANT("address", "-1"), FIELD("inlineDepth", frame_row, inline_depth), FIELD("category", frame_row, category),
	CONSTANT("subcategory", "0"), FIELD("func", frame_row, function), FIELD("nativeSymbol", frame_row, symbol),
	CONSTANT("innerWindowID", "0"), FIELD("line", frame_row, line), CONSTANT("column", "null"), { 0 },
}, function_columns[] = {
	FIELD("name", function_row, name), CONSTANT("isJS", "false"), CONSTANT("relevantForJS", "false"),
	FIELD_OR("resource", function_row, library, "-1"), FIELD("source", function_row, source),
	CONSTANT("lineNumber", "null"), CONSTANT("columnNumber", "null"), { 0 },
}, symbol_columns[] = {
	FIELD("libIndex", symbol_row, library), FIELD("address", symbol_row, address), FIELD("name", symbol_row, name),
	FIELD("functionSize", symbol_row, size), { 0 },
}, resource_columns[] = {
	ROW_NUMBER("lib"), FIELD("name", library_row, name), CONSTANT("host", "null"),
	CONSTANT("type", RESOURCE_IS_LIBRARY), { 0 },
}, source_columns[] = { CONSTANT("uuid", "null"), { "filename", true, 0, "null" }, { 0 } };
/* clang-format on */

static u32 cell_of(const struct json_column *column, const struct interner *rows, u32 row)
{
	return column->is_field   ? load_u32((const u8 *)interner__bytes(rows, row) + column->offset)
	       : column->constant ? NO_ROW
	                          : row;
}

static void put_table(struct firefox *firefox, const char *name, const struct interner *rows,
                      const struct json_column *column)
{
	json__open(&firefox->json, name, '{');
	json__unsigned(&firefox->json, "length", rows->values.count);
	for (; column->name; column++)
		put_array(firefox, column->name, rows->values.count,
		          put_row(next_item(firefox), cell_of(column, rows, i), column->constant ?: ""));
	json__close(&firefox->json, '}');
}

static void put_shared(struct firefox *firefox)
{
	const struct stack_node *stacks = firefox->stacks.nodes.items + 1;
	const size_t count = firefox->stacks.nodes.count - 1;

	json__open(&firefox->json, "shared", '{');
	put_array(firefox, "stringArray", firefox->strings.values.count,
	          json__put_string(next_item(firefox), interner__bytes(&firefox->strings, i)));
	put_table(firefox, "sources", &firefox->sources, source_columns);
	put_table(firefox, "resourceTable", &firefox->libraries, resource_columns);
	put_table(firefox, "nativeSymbols", &firefox->symbols, symbol_columns);
	put_table(firefox, "funcTable", &firefox->functions, function_columns);
	put_table(firefox, "frameTable", &firefox->frames, frame_columns);
	json__open(&firefox->json, "stackTable", '{');
	json__unsigned(&firefox->json, "length", count);
	put_long_column(firefox, "frame", stacks, count, &stack_frame);
	put_long_column(firefox, "prefix", stacks, count, &stack_prefix);
	json__close(&firefox->json, '}');
	json__close(&firefox->json, '}');
}

static void put_library(struct firefox *firefox, const struct library_row *row)
{
	static const u8 guid_order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	const char *name = interner__bytes(&firefox->strings, row->name),
		   *path = interner__bytes(&firefox->strings, row->path);
	const char *build_id = interner__bytes(&firefox->strings, row->build_id);
	struct json *json = &firefox->json;
	struct build_id id = { 0 };

	/* The first 16 bytes as a little-endian GUID, then an age of zero. */
	build_id__parse(&id, build_id);
	json__open(json, NULL, '{');
	outbuf__putc(json__value(json, "breakpadId"), '"');
	for (size_t i = 0; i < sizeof(guid_order); i++)
		outbuf__printf(json->out, "%02X", id.bytes[guid_order[i]]);
	outbuf__puts(json->out, "0\"");
	json__string(json, "arch", firefox->export->session->header->arch ?: "");
	json__string(json, "name", name);
	json__string(json, "path", path);
	json__string(json, "debugName", name);
	json__string(json, "debugPath", path);
	json__printf(json, "codeId", *build_id ? "\"%s\"" : "null%s", build_id);
	json__close(json, '}');
}

static void put_samples(struct firefox *firefox, const struct firefox_track *track)
{
	const struct track_sample *samples = track->samples.items;
	const size_t count = track->samples.count;

	json__open(&firefox->json, "samples", '{');
	json__unsigned(&firefox->json, "length", count);
	json__string(&firefox->json, "weightType", is_timed(firefox, track->series) ? "tracing-ms" : "samples");
	put_long_column(firefox, "stack", samples, count, &sample_stack);
	put_long_column(firefox, "time", samples, count, &sample_time);
	put_long_column(firefox, "weight", samples, count,
	                is_timed(firefox, track->series) ? &sample_duration : &sample_weight);
	if (is_timed(firefox, track->series))
		put_long_column(firefox, "threadCPUDelta", samples, count, &sample_cpu_time);
	json__close(&firefox->json, '}');
}

static void put_track(struct firefox *firefox, const struct firefox_track *track, const struct firefox_track **leader)
{
	const bool is_main = track->series == firefox->main;
	auto_free char *name = is_main ? xstrdup(track->comm) : xasprintf("%s (%s)", track->comm, track->series->name);
	struct json *json = &firefox->json;

	*leader = (*leader)->pid == track->pid ? *leader : track;
	json__open(json, NULL, '{');
	json__printf(json, "pid", "\"%d\"", track->pid);

	/* The profiler wants a different tid for each track. */
	if (is_main)
		json__signed(json, "tid", track->tid);
	else
		json__printf(json, "tid", "\"%d/%td\"", track->tid, track->series - firefox->profile->series.items + 1);
	json__string(json, "name", name);
	json__string(json, "processName", (*leader)->comm);
	json__bool(json, "isMainThread", is_main && track->pid == track->tid);
	outbuf__puts(json->out, ",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
	                        "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
	                        "\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
	                        "\"phase\":[],\"category\":[]}");
	put_samples(firefox, track);
	json__close(json, '}');
}

static void put_meta(struct firefox *firefox)
{
	static const char *const categories[CATEGORY_COUNT][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },          [CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },      [CATEGORY_JIT] = { "JIT", "green" },
		[CATEGORY_BLOCKED] = { "Blocked", "lightblue" },
	};
	const struct session *session = firefox->export->session;
	auto_free char *system = xasprintf("Linux %s", session->header->os_release ?: "");
	auto_free char *loss = export__loss_notice(firefox->profile);
	struct json *json = &firefox->json;

	json__open(json, "meta", '{');
	json__unsigned(json, "version", GECKO_VERSION);
	json__unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	put_milliseconds(json__value(json, "interval"), series__interval(firefox->main) ?: NSEC_PER_MSEC);
	put_milliseconds(json__value(json, "startTime"), export__wall_time(session, firefox->start));
	json__string(json, "product", session->header->hostname ?: "perf");
	json__string(json, "oscpu", system);
	put_array(firefox, "categories", CATEGORY_COUNT,
	          json__printf(json, NULL, "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
	                       categories[i][0], categories[i][1]));
	if (loss)
		json__printf(json, "extra",
		             "[{\"label\":\"Recording\",\"entries\":[{\"label\":\"Losses\",\"format\":\"string\","
		             "\"value\":\"%s\"}]}]",
		             loss);
	outbuf__puts(json->out,
	             ",\"importedFrom\":\"perf\",\"processType\":0,\"stackwalk\":1,\"markerSchema\":[],"
	             "\"symbolicated\":true,\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
	             "\"sourceCodeIsNotOnSearchfox\":true,"
	             "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	json__close(json, '}');
}

/* By process, and in each the main thread first. */
static int compare_tracks(const void *a, const void *b)
{
	const struct firefox_track *first = a, *second = b;
	int order = COMPARE(first->pid, second->pid);

	order = order ? order : COMPARE(first->tid != first->pid, second->tid != second->pid);
	order = order ? order : COMPARE(first->tid, second->tid);
	return order ? order : COMPARE(first->series, second->series);
}

static void firefox__free(struct firefox *firefox)
{
	struct interner *tables[] = { &firefox->strings, &firefox->frames,    &firefox->functions,
		                      &firefox->symbols, &firefox->libraries, &firefox->sources };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		interner__free(tables[i]);
	vec_for_each(track, &firefox->tracks)
		vec_free(&track->samples);
	vec_free(&firefox->tracks);
	stack_table__free(&firefox->stacks);
	hashmap__free(&firefox->track_ids);
	hashmap__free(&firefox->string_ids);
	vec_free(&firefox->path);
	free(firefox->nodes);
	free(firefox->location_rows);
}

static int write_firefox(const struct export *export, struct error *err)
{
	const struct profile *profile = export->profile;
	auto_struct(firefox) firefox = {
		.export = export,
		.profile = profile,
		.nodes = xcalloc(profile->tree.count, sizeof(struct firefox_node)),
		.location_rows = xcalloc(profile->all.locations.count, sizeof(struct location_row)),
		.json.out = &export->to->text,
		.start = UINT64_MAX,
	};

	if (!profile->all.timeline.samples.count)
		return error__set(err, "%s has no samples%s, and the Firefox Profiler opens no empty profile. %s.",
		                  export->session->name,
		                  filter_options__any(export->filter) ? " that pass the filters" : "",
		                  filter_options__any(export->filter) ? "Widen them" : "Record for longer");
	profile__demangle(profile);
	stack_table__init(&firefox.stacks);
	choose_main_series(&firefox);
	add_samples(&firefox);
	vec_sort(&firefox.tracks, compare_tracks);
	vec_for_each(track, &firefox.tracks)
		firefox.start = MIN(firefox.start, track->samples.items[0].time);

	const struct firefox_track *leader = firefox.tracks.items;

	json__open(&firefox.json, NULL, '{');
	put_meta(&firefox);
	put_array(&firefox, "libs", firefox.libraries.values.count,
	          put_library(&firefox, interner__bytes(&firefox.libraries, i)));
	put_shared(&firefox);
	put_array(&firefox, "threads", firefox.tracks.count, put_track(&firefox, &firefox.tracks.items[i], &leader));
	outbuf__puts(firefox.json.out, "}\n");
	return 0;
}

static const struct profile_options by_line = {
	.keys = { { KEY_COMM, KEY_TID, KEY_TGID }, 3 },
	.granularity = BY_LINE,
	.stacks = true,
	.inlines = true,
	.lone_leaves = true,
	.pools_unnamed = true,
	.timeline = TIMELINE_SAMPLES,
};

const struct export_format firefox_format = { "Firefox Profiler", .profile = &by_line, .write = write_firefox };
