/* The tables as JSON, in columns, written in pieces. */
#include "util/base/json.h"
#include "util/export/firefox.h"

/* The profiler upgrades older versions as it loads them. This is the first in which threads share their stacks. */
#define PROCESSED_VERSION "60"
#define GECKO_VERSION "32"
#define RESOURCE_IS_LIBRARY "1"

#define PIECE_SIZE (256 * KIB)

struct writer {
	const struct firefox *firefox;
	struct destination *to;
	struct outbuf out;
	struct error *err;
	bool failed;
	u64 start; /* times are written from here on */
};

static void flush(struct writer *writer)
{
	writer->failed = writer->failed || destination__write(writer->to, &writer->out, writer->err);
	writer->out.size = 0;
}

/* Comes before each item of an array. */
static inline struct outbuf *next_item(struct writer *writer, size_t index)
{
	if (unlikely(writer->out.size >= PIECE_SIZE))
		flush(writer);
	if (index)
		outbuf__putc(&writer->out, ',');
	return &writer->out;
}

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

/* A column holds the rows' field at `offset`, or else `constant` for each, or else their own numbers. */
struct column {
	const char *name;
	bool is_field;
	size_t offset;
	const char *constant; /* for a field, what stands for NO_ROW */
};

#define FIELD_OR(name, type, field, absent)                                                                            \
	{                                                                                                              \
		name, true, offsetof(struct type, field), absent                                                       \
	}
#define FIELD(name, type, field) FIELD_OR(name, type, field, "null")
#define CONSTANT(name, text)                                                                                           \
	{                                                                                                              \
		name, false, 0, text                                                                                   \
	}
#define ROW_NUMBER(name) CONSTANT(name, NULL)

static const struct column frame_columns[] = {
	CONSTANT("address", "-1"),
	FIELD("inlineDepth", frame_row, inline_depth),
	FIELD("category", frame_row, category),
	CONSTANT("subcategory", "0"),
	FIELD("func", frame_row, function),
	FIELD("nativeSymbol", frame_row, symbol),
	CONSTANT("innerWindowID", "0"),
	FIELD("line", frame_row, line),
	CONSTANT("column", "null"),
	{ 0 },
};

static const struct column function_columns[] = {
	FIELD("name", function_row, name),     CONSTANT("isJS", "false"),
	CONSTANT("relevantForJS", "false"),    FIELD_OR("resource", function_row, library, "-1"),
	FIELD("source", function_row, source), CONSTANT("lineNumber", "null"),
	CONSTANT("columnNumber", "null"),      { 0 },
};

static const struct column symbol_columns[] = {
	FIELD("libIndex", symbol_row, library),
	FIELD("address", symbol_row, address),
	FIELD("name", symbol_row, name),
	FIELD("functionSize", symbol_row, size),
	{ 0 },
};

static const struct column resource_columns[] = {
	ROW_NUMBER("lib"),
	FIELD("name", library_row, name),
	CONSTANT("host", "null"),
	CONSTANT("type", RESOURCE_IS_LIBRARY),
	{ 0 },
};

static const struct column source_columns[] = { CONSTANT("uuid", "null"), FIELD("filename", source_row, name), { 0 } };

static void put_table(struct writer *writer, const char *name, const struct interner *rows,
                      const struct column *columns)
{
	outbuf__printf(&writer->out, ",\n\"%s\":{\"length\":%zu", name, rows->values.count);
	for (const struct column *column = columns; column->name; column++) {
		outbuf__printf(&writer->out, ",\"%s\":[", column->name);
		for (u32 i = 0; i < rows->values.count; i++) {
			struct outbuf *out = next_item(writer, i);
			const u8 *row = interner__bytes(rows, i);

			if (!column->constant)
				outbuf__put_unsigned(out, i, 0, ' ');
			else
				put_row(out, column->is_field ? load_u32(row + column->offset) : NO_ROW,
				        column->constant);
		}
		outbuf__putc(&writer->out, ']');
	}
	outbuf__putc(&writer->out, '}');
}

/* The stack table's root is no row, so its children's prefix wraps round to NO_ROW. */
static void put_stacks(struct writer *writer)
{
	const struct stack_node *rows = writer->firefox->stacks.nodes.items + 1;
	const size_t count = writer->firefox->stacks.nodes.count - 1;

	outbuf__printf(&writer->out, ",\n\"stackTable\":{\"length\":%zu,\"frame\":[", count);
	for (size_t i = 0; i < count; i++)
		put_row(next_item(writer, i), rows[i].location, "null");
	outbuf__puts(&writer->out, "],\"prefix\":[");
	for (size_t i = 0; i < count; i++)
		put_row(next_item(writer, i), rows[i].parent - 1, "null");
	outbuf__puts(&writer->out, "]}");
}

static void put_shared(struct writer *writer)
{
	const struct firefox *firefox = writer->firefox;

	outbuf__puts(&writer->out, ",\n\"shared\":{\"stringArray\":[");
	for (u32 i = 0; i < firefox->strings.values.count; i++)
		json__put_string(next_item(writer, i), interner__bytes(&firefox->strings, i));
	outbuf__putc(&writer->out, ']');
	put_table(writer, "sources", &firefox->sources, source_columns);
	put_table(writer, "resourceTable", &firefox->libraries, resource_columns);
	put_table(writer, "nativeSymbols", &firefox->symbols, symbol_columns);
	put_table(writer, "funcTable", &firefox->functions, function_columns);
	put_table(writer, "frameTable", &firefox->frames, frame_columns);
	put_stacks(writer);
	outbuf__putc(&writer->out, '}');
}

static void put_text(struct outbuf *out, const char *key, const char *text)
{
	outbuf__printf(out, ",\"%s\":", key);
	json__put_string(out, text);
}

/* The first 16 bytes as a little-endian GUID, then an age of zero. */
static void put_breakpad_id(struct outbuf *out, const char *build_id)
{
	static const u8 order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct build_id id = { 0 };

	build_id__parse(&id, build_id);
	outbuf__puts(out, "{\"breakpadId\":\"");
	for (size_t i = 0; i < sizeof(order); i++)
		outbuf__printf(out, "%02X", id.bytes[order[i]]);
	outbuf__puts(out, "0\"");
}

static void put_libraries(struct writer *writer)
{
	const struct firefox *firefox = writer->firefox;
	const char *arch = firefox->session->header->arch;

	outbuf__puts(&writer->out, ",\n\"libs\":[");
	for (u32 i = 0; i < firefox->libraries.values.count; i++) {
		const struct library_row *row = interner__bytes(&firefox->libraries, i);
		const char *name = interner__bytes(&firefox->strings, row->name);
		const char *path = interner__bytes(&firefox->strings, row->path);
		const char *build_id = interner__bytes(&firefox->strings, row->build_id);
		struct outbuf *out = next_item(writer, i);

		put_breakpad_id(out, build_id);
		put_text(out, "arch", arch ? arch : "");
		put_text(out, "name", name);
		put_text(out, "path", path);
		put_text(out, "debugName", name);
		put_text(out, "debugPath", path);
		outbuf__printf(out, *build_id ? ",\"codeId\":\"%s\"}" : ",\"codeId\":null%s}", build_id);
	}
	outbuf__putc(&writer->out, ']');
}

static void put_samples(struct writer *writer, const struct track *track)
{
	const bool is_timed = firefox__is_timed(writer->firefox, track->evsel);
	const struct track_sample *samples = track->samples.items;
	const size_t count = track->samples.count;

	outbuf__printf(&writer->out, ",\"samples\":{\"length\":%zu,\"weightType\":\"%s\",\"stack\":[", count,
	               is_timed ? "tracing-ms" : "samples");
	for (size_t i = 0; i < count; i++)
		put_row(next_item(writer, i), samples[i].stack - 1, "null");
	outbuf__puts(&writer->out, "],\"time\":[");
	for (size_t i = 0; i < count; i++)
		put_milliseconds(next_item(writer, i), samples[i].time - writer->start);
	outbuf__puts(&writer->out, "],\"weight\":[");
	for (size_t i = 0; i < count; i++) {
		if (is_timed)
			put_milliseconds(next_item(writer, i), samples[i].weight);
		else
			outbuf__put_unsigned(next_item(writer, i), samples[i].weight, 0, ' ');
	}
	if (is_timed) {
		outbuf__puts(&writer->out, "],\"threadCPUDelta\":[");
		for (size_t i = 0; i < count; i++)
			outbuf__put_unsigned(next_item(writer, i), samples[i].is_wait ? 0 : samples[i].weight, 0, ' ');
	}
	outbuf__puts(&writer->out, "]}");
}

static void put_track(struct writer *writer, const struct track *track, const char *process)
{
	const bool is_main = track->evsel == writer->firefox->main_event;
	auto_free char *name = is_main ? xstrdup(track->comm) : xasprintf("%s (%s)", track->comm, track->evsel->name);
	struct outbuf *out = &writer->out;

	/* The profiler wants a different tid for each track. */
	outbuf__printf(out, "\n{\"pid\":\"%d\",\"tid\":", track->pid);
	if (is_main)
		outbuf__put_signed(out, track->tid, 0);
	else
		outbuf__printf(out, "\"%d/%u\"", track->tid, track->evsel->index + 1);
	put_text(out, "name", name);
	put_text(out, "processName", process);
	outbuf__printf(out, ",\"isMainThread\":%s", is_main && track->pid == track->tid ? "true" : "false");
	outbuf__puts(out, ",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
	                  "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
	                  "\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
	                  "\"phase\":[],\"category\":[]}");
	put_samples(writer, track);
	outbuf__putc(out, '}');
}

static void put_tracks(struct writer *writer)
{
	const struct track *tracks = writer->firefox->tracks.items, *leader = tracks;

	outbuf__puts(&writer->out, ",\n\"threads\":[");
	for (size_t i = 0; i < writer->firefox->tracks.count; i++) {
		if (tracks[i].pid != leader->pid)
			leader = &tracks[i];
		next_item(writer, i);
		put_track(writer, &tracks[i], leader->comm);
	}
	outbuf__putc(&writer->out, ']');
}

static void put_categories(struct outbuf *out)
{
	static const struct {
		const char *name, *color;
	} categories[CATEGORY_COUNT] = {
		[CATEGORY_OTHER] = { "Other", "grey" },          [CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },      [CATEGORY_JIT] = { "JIT", "green" },
		[CATEGORY_BLOCKED] = { "Blocked", "lightblue" },
	};

	outbuf__puts(out, ",\"categories\":[");
	for (size_t i = 0; i < CATEGORY_COUNT; i++)
		outbuf__printf(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}", i ? "," : "",
		               categories[i].name, categories[i].color);
	outbuf__putc(out, ']');
}

static void put_meta(struct writer *writer)
{
	const struct firefox *firefox = writer->firefox;
	const struct header *header = firefox->session->header;
	const u64 interval = firefox->main_event ? export__interval(firefox->main_event) : 0;
	auto_free char *system = xasprintf("Linux %s", header->os_release ? header->os_release : "");
	struct outbuf *out = &writer->out;

	outbuf__puts(out, "{\"meta\":{\"version\":" GECKO_VERSION ",\"preprocessedProfileVersion\":" PROCESSED_VERSION
	                  ",\"interval\":");
	put_milliseconds(out, interval ? interval : NSEC_PER_MSEC);
	outbuf__puts(out, ",\"startTime\":");
	put_milliseconds(out, export__wall_time(firefox->session, writer->start));
	put_text(out, "product", header->hostname ? header->hostname : "perf");
	put_text(out, "oscpu", system);
	put_categories(out);
	outbuf__puts(out, ",\"importedFrom\":\"perf\",\"processType\":0,\"stackwalk\":1,\"markerSchema\":[],"
	                  "\"symbolicated\":true,\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
	                  "\"sourceCodeIsNotOnSearchfox\":true,"
	                  "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}}");
}

/* By process, and in each the main thread first. */
static int compare_tracks(const void *a, const void *b)
{
	const struct track *first = a, *second = b;
	int order = COMPARE(first->pid, second->pid);

	order = order ? order : COMPARE(first->tid != first->pid, second->tid != second->pid);
	order = order ? order : COMPARE(first->tid, second->tid);
	return order ? order : COMPARE(first->evsel->index, second->evsel->index);
}

int firefox__write(struct firefox *firefox, struct destination *to, struct error *err)
{
	struct writer writer = { .firefox = firefox, .to = to, .err = err, .start = UINT64_MAX };

	if (!firefox->tracks.count)
		return error__set(
			err, "%s has no samples, and the Firefox Profiler opens no empty profile. Record for longer.",
			firefox->session->name);
	vec_sort(&firefox->tracks, compare_tracks);
	vec_for_each(track, &firefox->tracks)
		writer.start = MIN(writer.start, track->samples.items[0].time);
	put_meta(&writer);
	put_libraries(&writer);
	put_shared(&writer);
	put_tracks(&writer);
	outbuf__puts(&writer.out, "}\n");
	flush(&writer);
	outbuf__free(&writer.out);
	return writer.failed ? -1 : 0;
}
