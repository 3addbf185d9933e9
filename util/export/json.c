/* Upstream's JSON layout. Workers format the samples, each after a comma, and the writer drops the first comma. */
#include "util/base/json.h"

#include "util/export/export.h"
#include "util/tracepoint/notation.h"

#define HEADER_KEY(name) ",\n\t\t\"" name "\": "
#define SAMPLE_KEY(name) ",\n\t\t\t\"" name "\": "
#define FRAME_KEY(name) ",\n\t\t\t\t\t\"" name "\": "

struct json_export {
	struct session *session;
	struct destination *to;
	struct arena *frame_texts; /* for each worker */
	bool names_events, began;
};

struct frame_text {
	size_t size;
	char bytes[];
};

static void put_string_feature(const struct header *header, const char *key, enum feature feature, struct outbuf *out)
{
	struct cursor cursor = header__feature(header, feature);

	outbuf__puts(out, key);
	json__put_string(out, feature__take_string(&cursor));
}

static void put_number(const char *key, u64 value, struct outbuf *out)
{
	outbuf__puts(out, key);
	outbuf__put_unsigned(out, value, 0, ' ');
}

static void put_signed(const char *key, s64 value, struct outbuf *out)
{
	outbuf__puts(out, key);
	outbuf__put_signed(out, value, 0);
}

static void put_command_line(const struct header *header, struct outbuf *out)
{
	struct cursor words = header__feature(header, FEATURE_COMMAND_LINE);

	outbuf__puts(out, HEADER_KEY("cmdline") "[");
	for (u32 i = 0, count = cursor__u32(&words); i < count && cursor__left(&words); i++) {
		outbuf__puts(out, i ? ",\n\t\t\t" : "\n\t\t\t");
		json__put_string(out, feature__take_string(&words));
	}
	outbuf__puts(out, "\n\t\t]");
}

static void put_opening(const struct header *header, struct outbuf *out)
{
	struct cursor cpus = header__feature(header, FEATURE_CPU_COUNTS);
	const u32 available = cursor__u32(&cpus), online = cursor__u32(&cpus);
	const time_t captured = header->modified ? header->modified : time(NULL);
	char date[64] = "";
	struct tm utc;

	if (gmtime_r(&captured, &utc))
		strftime(date, sizeof(date), "%FT%TZ", &utc);
	put_number("{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {\n\t\t\"header-version\": ", header->version,
	           out);
	outbuf__puts(out, HEADER_KEY("captured-on"));
	json__put_string(out, date);
	put_number(HEADER_KEY("data-offset"), header->data.offset, out);
	put_number(HEADER_KEY("data-size"), header->data.size, out);
	put_number(HEADER_KEY("feat-offset"), header->data.offset + header->data.size, out);
	put_string_feature(header, HEADER_KEY("hostname"), FEATURE_HOSTNAME, out);
	put_string_feature(header, HEADER_KEY("os-release"), FEATURE_OS_RELEASE, out);
	put_string_feature(header, HEADER_KEY("arch"), FEATURE_ARCH, out);
	put_string_feature(header, HEADER_KEY("cpu-desc"), FEATURE_CPU_DESCRIPTION, out);
	put_string_feature(header, HEADER_KEY("cpuid"), FEATURE_CPU_ID, out);
	put_number(HEADER_KEY("nrcpus-online"), online, out);
	put_number(HEADER_KEY("nrcpus-avail"), available, out);
	put_string_feature(header, HEADER_KEY("perf-version"), FEATURE_VERSION, out);
	put_command_line(header, out);
	outbuf__puts(out, "\n\t},\n\t\"samples\": [");
}

/* All that follows the digits of the address. */
static const struct frame_text *make_frame_text(struct arena *arena, const struct frame *frame, struct outbuf *scratch)
{
	scratch->size = 0;
	outbuf__putc(scratch, '"');
	if (frame->symbol) {
		outbuf__puts(scratch, FRAME_KEY("symbol"));
		json__put_string(scratch, symbol__name(frame->symbol));
		outbuf__puts(scratch, FRAME_KEY("dso"));
		json__put_string(scratch, frame->dso->name);
	}
	outbuf__puts(scratch, "\n\t\t\t\t}");

	struct frame_text *text = arena__alloc(arena, sizeof(*text) + scratch->size);

	text->size = scratch->size;
	memcpy(text->bytes, scratch->data, scratch->size);
	return text;
}

static void put_call_chain(const struct json_export *export, struct worker *worker, const struct event *event,
                           const struct sample *sample)
{
	struct resolver *resolver = worker->resolver;
	const struct chain_entry leaf = { .ip = sample->ip, .cpumode = sample->cpumode };
	const struct call_chain chain = evsel__has_stacks(event->layout)
	                                        ? resolver__chain(resolver, event->task, event->layout, sample)
	                                        : (struct call_chain){ .entries = &leaf, .length = 1 };
	struct outbuf *out = worker->out;

	outbuf__puts(out, SAMPLE_KEY("callchain") "[");
	for (u32 i = 0; i < chain.length; i++) {
		struct frame *frame = resolver__frame(resolver, event->task, chain.entries[i], sample->time);

		if (unlikely(!frame->memo.pointer))
			frame->memo.pointer =
				make_frame_text(&export->frame_texts[worker->index], frame, &resolver->scratch);

		const struct frame_text *text = frame->memo.pointer;

		if (i)
			outbuf__putc(out, ',');
		outbuf__puts(out, "\n\t\t\t\t{\n\t\t\t\t\t\"ip\": \"0x");
		outbuf__put_hex(out, chain.entries[i].ip, 0, ' ');
		outbuf__put(out, text->bytes, text->size);
	}
	outbuf__puts(out, "\n\t\t\t]");
}

static void put_field(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	if (field->is_string) {
		size_t length;
		const char *text = field__text(field, sample, &length);

		json__put_text(out, text, length);
		return;
	}
	outbuf__putc(out, '"');
	if (field->is_array || field->is_dynamic) {
		struct cursor bytes = field__bytes(field, sample);

		outbuf__puts(out, "ARRAY[");
		while (cursor__left(&bytes)) {
			outbuf__put_hex(out, cursor__u8(&bytes), 2, '0');
			outbuf__puts(out, cursor__left(&bytes) ? ", " : "");
		}
		outbuf__putc(out, ']');
	} else {
		field__format_number(field, sample, out);
	}
	outbuf__putc(out, '"');
}

static void put_fields(const struct tracepoint *tracepoint, const struct sample *sample, struct outbuf *out)
{
	size_t count;
	const struct tracepoint_field *fields = tracepoint__fields(tracepoint, &count);

	for (size_t i = 0; i < count; i++) {
		if (fields[i].is_common)
			continue;
		outbuf__puts(out, ",\n\t\t\t");
		json__put_string(out, fields[i].name);
		outbuf__puts(out, ": ");
		put_field(&fields[i], sample, out);
	}
}

static void put_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct json_export *export = context;
	const struct tracepoint *tracepoint =
		sample->raw_size ? session__tracepoint(worker->session, event->evsel) : NULL;
	struct outbuf *out = worker->out;

	put_number(",\n\t\t{\n\t\t\t\"timestamp\": ", sample->time, out);
	put_signed(SAMPLE_KEY("pid"), event->task->pid, out);
	put_signed(SAMPLE_KEY("tid"), event->task->tid, out);
	if (event->layout->attr.sample_type & PERF_SAMPLE_CPU)
		put_signed(SAMPLE_KEY("cpu"), sample->cpu, out);
	outbuf__puts(out, SAMPLE_KEY("comm"));
	json__put_string(out, event->task->comm);
	if (export->names_events) {
		outbuf__puts(out, SAMPLE_KEY("event"));
		json__put_string(out, event->evsel->name);
		put_number(SAMPLE_KEY("period"), sample->period, out);
	}
	put_call_chain(export, worker, event, sample);
	if (tracepoint)
		put_fields(tracepoint, sample, out);
	outbuf__puts(out, "\n\t\t}");
}

/* The opening waits for the first samples, because a pipe's header comes in pieces. */
static int write_text(void *context, struct outbuf *text, struct error *err)
{
	struct json_export *export = context;

	if (likely(export->began))
		return destination__write(export->to, text, err);

	struct outbuf first = { 0 };
	const bool has_comma = text->data[0] == ',';

	export->began = true;
	put_opening(export->session->header, &first);
	outbuf__put(&first, text->data + has_comma, text->size - has_comma);

	const int result = destination__write(export->to, &first, err);

	outbuf__free(&first);
	return result;
}

int export_json(struct session *session, struct progress *progress, struct destination *to, struct error *err)
{
	struct json_export export = { .session = session,
		                      .to = to,
		                      .frame_texts = xcalloc((size_t)session->threads, sizeof(struct arena)) };
	const struct consumer consumer = {
		.context = &export, .sample = put_sample, .take_text = write_text, .progress = progress
	};
	struct outbuf closing = { 0 };
	size_t events = 0;

	evlist_for_each(evsel, &session->header->evlist)
		events += !evsel__is_dummy(evsel);
	export.names_events = events > 1;
	session->options.resolver.pools_unmapped = true;
	outbuf__puts(&closing, "\n\t]\n}\n");

	const bool failed = session__run(session, &consumer, err) || write_text(&export, &closing, err);

	outbuf__free(&closing);
	for (int i = 0; i < session->threads; i++)
		arena__free(&export.frame_texts[i]);
	free(export.frame_texts);
	return failed ? -1 : 0;
}
