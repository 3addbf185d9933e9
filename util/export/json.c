/* Upstream's JSON layout. Workers format the samples, each after a comma, and the writer drops the first comma. */
#include "util/base/json.h"

#include "util/export/export.h"
#include "util/tracepoint/notation.h"

/* How deep they lie in the document. */
#define SAMPLE_DEPTH 2
#define FRAME_KEY_DEPTH 5

struct json_export {
	const struct export *export;
	struct sample_filter filter;
	bool names_events, began;
};

static void put_feature(struct json *json, const char *key, const struct header *header, enum feature feature)
{
	struct cursor cursor = header__feature(header, feature);

	json__string(json, key, feature__take_string(&cursor));
}

static void put_opening(struct json *json, const struct header *header)
{
	struct cursor cpus = header__feature(header, FEATURE_CPU_COUNTS),
		      words = header__feature(header, FEATURE_COMMAND_LINE);
	const u32 available = cursor__u32(&cpus), online = cursor__u32(&cpus);
	const time_t captured = header->modified ? header->modified : time(NULL);
	char date[64] = "";
	struct tm utc;

	if (gmtime_r(&captured, &utc))
		strftime(date, sizeof(date), "%FT%TZ", &utc);
	json__open(json, NULL, '{');
	json__unsigned(json, "linux-perf-json-version", 1);
	json__open(json, "headers", '{');
	json__unsigned(json, "header-version", header->version);
	json__string(json, "captured-on", date);
	json__unsigned(json, "data-offset", header->data.offset);
	json__unsigned(json, "data-size", header->data.size);
	json__unsigned(json, "feat-offset", header->data.offset + header->data.size);
	put_feature(json, "hostname", header, FEATURE_HOSTNAME);
	put_feature(json, "os-release", header, FEATURE_OS_RELEASE);
	put_feature(json, "arch", header, FEATURE_ARCH);
	put_feature(json, "cpu-desc", header, FEATURE_CPU_DESCRIPTION);
	put_feature(json, "cpuid", header, FEATURE_CPU_ID);
	json__unsigned(json, "nrcpus-online", online);
	json__unsigned(json, "nrcpus-avail", available);
	put_feature(json, "perf-version", header, FEATURE_VERSION);
	json__open(json, "cmdline", '[');
	for (u32 left = cursor__u32(&words); left && cursor__left(&words); left--)
		json__string(json, NULL, feature__take_string(&words));
	json__close(json, ']');
	json__close(json, '}');
	json__open(json, "samples", '[');
}

/* All that follows the digits of the address. */
static void format_frame(UNUSED struct resolver *resolver, struct frame *frame, UNUSED u32 style, struct outbuf *out)
{
	struct json json = { out, JSON_INDENTED, FRAME_KEY_DEPTH, true };

	outbuf__putc(out, '"');
	if (frame->symbol) {
		json__string(&json, "symbol", symbol__name(frame->symbol));
		json__string(&json, "dso", frame->dso->name);
	}
	json__close(&json, '}');
}

/* Most of the file is frames, so their fixed part is put in one piece. */
__attribute__((always_inline)) static inline void put_frame(struct json *json, struct resolver *resolver,
                                                            struct frame *frame, u64 address)
{
	const struct frame_text *text = resolver__text(resolver, frame, 0, format_frame);

	if (json->follows)
		outbuf__putc(json->out, ',');
	json->follows = true;
	outbuf__puts(json->out, "\n\t\t\t\t{\n\t\t\t\t\t\"ip\": \"0x");
	outbuf__put_hex(json->out, address, 0, ' ');
	outbuf__put(json->out, text->text, text->length);
}

static void put_frames(struct json *json, struct resolver *resolver, const struct event *event,
                       const struct sample *sample, u32 flags)
{
	const struct chain_entry sampled = { .ip = sample->ip, .cpumode = sample->cpumode };
	u32 offset;

	if (!evsel__has_stacks(event->layout)) {
		put_frame(json, resolver,
		          resolver__function(resolver, event->task, sampled, false, &offset)
		                  ?: resolver__sample_frame(resolver, event->task, sample),
		          sample->ip);
		return;
	}

	struct stack_iterator each = stack_iterator__start(resolver, event->task, event->layout, sample, flags);
	struct frame *leaf = stack_iterator__take_function(&each, false, &offset);

	if (leaf)
		put_frame(json, resolver, leaf, each.address);
	while (stack_iterator__next_frame(&each))
		put_frame(json, resolver, each.frame, each.address);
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

/* By value, so that the caller's style and depth stay constants. */
static void put_fields(struct json json, const struct tracepoint *tracepoint, const struct sample *sample)
{
	size_t count;
	const struct tracepoint_field *fields = tracepoint__fields(tracepoint, &count);

	for (size_t i = 0; i < count; i++) {
		if (fields[i].is_common)
			continue;
		json__string(&json, NULL, fields[i].name);
		outbuf__puts(json.out, ": ");
		put_field(&fields[i], sample, json.out);
	}
}

static void put_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct json_export *export = context;
	struct json json = { worker->out, JSON_INDENTED, SAMPLE_DEPTH, true };
	struct sample part;

	sample = sample_filter__clip(&export->filter, event->evsel, sample, &part);
	if (!sample_filter__selects(&export->filter, worker, event, sample))
		return;
	json__open(&json, NULL, '{');
	json__unsigned(&json, "timestamp", sample->time);
	json__signed(&json, "pid", event->task->pid);
	json__signed(&json, "tid", event->task->tid);
	if (event->layout->attr.sample_type & PERF_SAMPLE_CPU)
		json__signed(&json, "cpu", sample->cpu);
	json__string(&json, "comm", event->task->comm);
	if (export->names_events || worker->session->options.weight) {
		json__string(&json, "event", event->evsel->name);
		json__unsigned(&json, "period", sample->period);
	}
	json__open(&json, "callchain", '[');
	put_frames(&json, worker->resolver, event, sample, export->filter.hide_unresolved ? STACK_NAMED : 0);
	json__close(&json, ']');
	if (sample->raw_size && session__tracepoint(worker->session, event->evsel))
		put_fields(json, session__tracepoint(worker->session, event->evsel), sample);
	json__close(&json, '}');
}

/* The opening waits for the first samples, because a pipe's header comes in pieces. */
static int write_text(void *context, struct outbuf *text, struct error *err)
{
	struct json_export *export = context;
	struct destination *to = export->export->to;

	if (unlikely(!export->began)) {
		const bool has_comma = text->data[0] == ',';

		export->began = true;
		put_opening(&(struct json){ .out = &to->text, .style = JSON_INDENTED },
		            export->export->session->header);
		outbuf__put(&to->text, text->data + has_comma, text->size - has_comma);
		text->size = 0;
	}
	if (destination__flush(to, text))
		*err = *to->err;
	return -to->failed;
}

static int write_json(const struct export *export, struct error *err)
{
	struct session *session = export->session;
	struct json_export json = { .export = export };
	struct progress progress;
	const struct consumer consumer = {
		.context = &json, .sample = put_sample, .take_text = write_text, .progress = &progress
	};
	auto_outbuf struct outbuf closing = { 0 };
	size_t events = 0;

	evlist_for_each(evsel, &session->header->evlist)
		events += !evsel__is_dummy(evsel);
	json.names_events = events > 1;
	session->options.resolver.pools_unmapped = !export->filter->symbols;
	outbuf__puts(&closing, "\n\t]\n}\n");
	progress__start(&progress, "Reading samples");

	const bool failed = sample_filter__init(&json.filter, export->filter, session->header, err) ||
	                    session__run(session, &consumer, err) || write_text(&json, &closing, err);

	sample_filter__free(&json.filter);
	return -failed;
}

const struct export_format json_format = { "JSON", .needs_force = true, .write = write_json };
