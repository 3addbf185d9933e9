#include "util/tracepoint/tracepoints.h"

#include <pthread.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable()
#define __lsan_enable()
#endif

#include "util/base/text.h"
#include "util/tracepoint/dry-run.h"
#include "util/tracepoint/fallback.h"
#include "util/tracepoint/notation.h"
#include "util/tracepoint/tracing-data.h"

static pthread_mutex_t libtraceevent_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoint {
	struct tracepoints *owner;
	const char *name;
	struct tep_event *event;
	struct tracepoint_field *fields;
	size_t field_count;
	size_t fixed_size;              /* where its last field ends */
	const struct print_step *steps; /* NULL when only the library can print it */
	const struct guard *guards;
	const struct print_step *field_list; /* for when a guard fails */
};

struct tracepoints {
	struct tep_handle *tep;
	struct fallback fallback;
	bool swap;
	struct hashmap by_id;
	struct hashmap strings; /* the kernel's constant strings, by address */
	struct arena arena;
};

static char *copy_text(const struct cursor *text)
{
	return xstrndup(cursor__left(text) ? (const char *)text->at : "", cursor__left(text));
}

/* A 32-bit perf on a 64-bit kernel stores its own size of long. The page header's "commit" has the kernel's. */
static int kernel_long_size(const struct tracing_data *data)
{
	auto_free char *header = copy_text(&data->header_page);
	const char *commit = strstr(header, "commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;

	if (size && starts_with(size, "size:4;"))
		return 4;
	return size && starts_with(size, "size:8;") ? 8 : data->long_size;
}

/* A line is: 0xADDRESS : "text" */
static void add_string(struct tracepoints *tracepoints, const char *line)
{
	char *end;
	const u64 address = strtoull(line, &end, 16);
	const char *text = after_prefix(end, " : \"");

	if (!text || strlen(text) < 2 || !ends_with(text, "\""))
		return;

	const size_t length = strlen(text) - (ends_with(text, "\\n\"") ? 3 : 1);
	union hashmap_value *slot = hashmap__slot(&tracepoints->strings, address, 0);

	if (slot->pointer)
		return;
	slot->pointer = arena__strndup(&tracepoints->arena, text, length);
	tep_register_print_string(tracepoints->tep, text - 1, address);
}

static bool measure_fields(const struct tep_format_field *field, size_t *end)
{
	for (; field; field = field->next) {
		if (!field->name || field->offset < 0 || field->size < 0 ||
		    field->size > PAYLOAD_MAX_SIZE - field->offset)
			return false;
		*end = MAX(*end, (size_t)(field->offset + field->size));
	}
	return true;
}

static bool has_sound_layout(struct tep_event *event, size_t *fixed_size)
{
	const struct tep_format_field *type = event->format.common_fields;

	return event->id >= 0 && event->id <= UINT16_MAX && measure_fields(type, fixed_size) &&
	       measure_fields(event->format.fields, fixed_size) && type && !strcmp(type->name, "common_type") &&
	       type->offset == 0 && type->size == sizeof(u16);
}

static u32 end_as_number(const struct tep_format_field *field, size_t size, bool swap)
{
	return (size_t)field->size == size && !swap ? (u32)(field->offset + field->size) : UINT32_MAX;
}

static void describe_fields(struct tracepoint *tracepoint, const struct tep_format_field *field, bool is_common)
{
	for (; field; field = field->next) {
		tracepoint->fields[tracepoint->field_count++] = (struct tracepoint_field){
			.name = field->name,
			.type = field->type ? field->type : "",
			.offset = (u32)field->offset,
			.size = (u32)field->size,
			.element_size = field->elementsize,
			.end_of_u32 = end_as_number(field, sizeof(u32), tracepoint->owner->swap),
			.end_of_u64 = end_as_number(field, sizeof(u64), tracepoint->owner->swap),
			.is_common = is_common,
			.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
			.is_pointer = field->flags & TEP_FIELD_IS_POINTER,
			.is_array = field->flags & TEP_FIELD_IS_ARRAY,
			.is_string = field->flags & TEP_FIELD_IS_STRING,
			.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
			.is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
			.swap = tracepoint->owner->swap,
			.notation = notation__find(&tracepoint->owner->arena, tracepoint->event, field->name),
		};
	}
}

static size_t count_fields(const struct tep_format_field *field)
{
	size_t count = 0;

	for (; field; field = field->next)
		count++;
	return count;
}

static int damaged(const struct event_format *format, struct error *err)
{
	return error__set(err, "the recording's format of a '%.64s' tracepoint is damaged. Record it again.",
	                  format->system);
}

/* A print format that the library cannot parse is no error: its fields are listed instead. */
static int add_format(struct tracepoints *tracepoints, const struct event_format *format, struct error *err)
{
	struct tracepoint *tracepoint = arena__zalloc(&tracepoints->arena, sizeof(*tracepoint));
	auto_free char *text = copy_text(&format->text);
	struct tep_event *event = NULL;

	/* The parser leaks a few bytes for each format that it rejects. */
	__lsan_disable();
	tep_parse_format(tracepoints->tep, &event, text, strlen(text), format->system);
	__lsan_enable();
	if (!event || !has_sound_layout(event, &tracepoint->fixed_size) ||
	    tracepoints__find(tracepoints, (u64)event->id))
		return damaged(format, err);

	auto_free char *name = xasprintf("%s:%s", event->system, event->name);

	tracepoint->owner = tracepoints;
	tracepoint->name = arena__strdup(&tracepoints->arena, name);
	tracepoint->event = event;
	tracepoint->fields = arena__alloc(&tracepoints->arena,
	                                  sizeof(*tracepoint->fields) * (count_fields(event->format.common_fields) +
	                                                                 count_fields(event->format.fields)));
	describe_fields(tracepoint, event->format.common_fields, true);
	describe_fields(tracepoint, event->format.fields, false);
	tracepoint->steps = printer__compile(&tracepoints->arena, event);
	tracepoint->guards = guards__compile(&tracepoints->arena, event);
	tracepoint->field_list = printer__compile_field_list(&tracepoints->arena, event);
	hashmap__slot(&tracepoints->by_id, (u64)event->id, 0)->pointer = tracepoint;
	return 0;
}

struct rehearsal {
	struct tracepoints *tracepoints;
	const struct event_format *formats;
};

static void rehearse_format(void *context, size_t index)
{
	const struct rehearsal *rehearsal = context;
	struct error ignored;

	add_format(rehearsal->tracepoints, &rehearsal->formats[index], &ignored);
}

/* That leaves its fields to be listed. False if it has none. */
static bool cut_print_format(struct event_format *format)
{
	static const char label[] = "print fmt:";
	const u8 *print_format = memmem(format->text.at, cursor__left(&format->text), label, strlen(label));

	format->text.end = print_format ?: format->text.end;
	return print_format;
}

static bool is_format_of(const struct event_format *format, const char *name)
{
	auto_free char *line = xasprintf("name: %s\n", name);

	return cursor__left(&format->text) >= strlen(line) && !memcmp(format->text.at, line, strlen(line));
}

/* Those that would crash the library. */
static int drop_fatal_print_formats(struct tracepoints *tracepoints, struct tracing_data *data, struct error *err)
{
	struct rehearsal rehearsal = { tracepoints, data->formats.items };
	const size_t count = data->formats.count;

	for (size_t at = 0; (at = dry_run__first_crash(at, count, rehearse_format, &rehearsal)) < count;) {
		if (!cut_print_format(&data->formats.items[at]))
			return damaged(&data->formats.items[at], err);
	}
	return 0;
}

static int load(struct tracepoints *tracepoints, struct tracing_data *data, struct error *err)
{
	auto_free char *strings = copy_text(&data->printk_formats);
	char *rest = strings;

	tep_set_loglevel(TEP_LOG_NONE);
	tracepoints->swap = data->swap;
	tracepoints->tep = tep_alloc();
	if (!tracepoints->tep)
		out_of_memory();
	tep_set_long_size(tracepoints->tep, kernel_long_size(data));
	tep_set_file_bigendian(tracepoints->tep, tep_is_bigendian() != data->swap ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	fallback__attach(&tracepoints->fallback, tracepoints->tep);
	for (const char *line; (line = next_line(&rest));)
		add_string(tracepoints, line);
	if (drop_fatal_print_formats(tracepoints, data, err))
		return -1;
	vec_for_each(format, &data->formats) {
		if (add_format(tracepoints, format, err))
			return -1;
	}
	return 0;
}

struct tracepoints *tracepoints__new(struct cursor tracing_data, const char *only_printed, struct error *err)
{
	struct tracing_data data;

	if (tracing_data__read(&data, tracing_data, err))
		return NULL;
	vec_for_each(format, &data.formats) {
		if (only_printed && !is_format_of(format, only_printed))
			cut_print_format(format);
	}

	struct tracepoints *tracepoints = xcalloc(1, sizeof(*tracepoints));

	pthread_mutex_lock(&libtraceevent_lock);

	const int failed = load(tracepoints, &data, err);

	pthread_mutex_unlock(&libtraceevent_lock);
	vec_free(&data.formats);
	if (!failed)
		return tracepoints;
	tracepoints__delete(tracepoints);
	return NULL;
}

void tracepoints__delete(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	tep_free(tracepoints->tep);
	free(tracepoints->fallback.copy);
	hashmap__free(&tracepoints->by_id);
	hashmap__free(&tracepoints->strings);
	arena__free(&tracepoints->arena);
	free(tracepoints);
}

const struct tracepoint *tracepoints__find(const struct tracepoints *tracepoints, u64 id)
{
	return tracepoints ? hashmap__get(&tracepoints->by_id, id, 0).pointer : NULL;
}

const char *tracepoint__name(const struct tracepoint *tracepoint)
{
	return tracepoint->name;
}

const struct tracepoint_field *tracepoint__fields(const struct tracepoint *tracepoint, size_t *count)
{
	*count = tracepoint->field_count;
	return tracepoint->fields;
}

const struct tracepoint_field *tracepoint__field(const struct tracepoint *tracepoint, const char *name)
{
	for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
		if (!strcmp(tracepoint->fields[i].name, name))
			return &tracepoint->fields[i];
	}
	return NULL;
}

void tracepoint__visit_value_names(const struct tracepoint *tracepoint, value_name_fn *visit, void *context)
{
	value_names__visit(tracepoint, tracepoint->event, visit, context);
}

void tracepoint__format_field_names(const struct tracepoint *tracepoint, struct outbuf *out)
{
	for (const struct tep_format_field *field = tracepoint->event->format.fields; field; field = field->next)
		outbuf__put_name_between(out, "", field->name, field->next ? "," : "");
}

bool tracepoint__is_compiled(const struct tracepoint *tracepoint)
{
	return tracepoint->steps;
}

/* Nearly all text is plain, so it is written in place and checked once. */
static void escape_from(struct outbuf *out, size_t start)
{
	if (out->size == start)
		return;
	start += text_plain_prefix(out->data + start, out->size - start);

	const size_t length = out->size - start;

	if (likely(!length))
		return;

	auto_free char *text = xmemdup(out->data + start, length);

	out->size = start;
	outbuf__put_escaped(out, text, length);
}

/* Without `steps`, the library prints it. */
static void format_payload(const struct tracepoint *tracepoint, const struct print_step *steps, const void *raw,
                           size_t size, const struct address_names *names, struct outbuf *out)
{
	struct tracepoints *owner = tracepoint->owner;
	struct payload payload = { raw, MIN(size, PAYLOAD_MAX_SIZE), owner->swap };
	const size_t start = out->size;
	auto_free u8 *padded = NULL;

	if (unlikely(size < tracepoint->fixed_size)) {
		payload.size = tracepoint->fixed_size;
		payload.bytes = padded = xcalloc(1, payload.size);
		if (size)
			memcpy(padded, raw, size);
	}
	if (!steps) {
		pthread_mutex_lock(&libtraceevent_lock);
		if (!fallback__print(&owner->fallback, tracepoint->event, tracepoint->guards, &payload, names, out))
			steps = tracepoint->field_list;
		pthread_mutex_unlock(&libtraceevent_lock);
	}
	printer__run(steps, &payload, names, out);
	escape_from(out, start);
	if (padded)
		outbuf__puts(out, " [truncated]");
}

void tracepoint__format(const struct tracepoint *tracepoint, const void *raw, size_t size,
                        kernel_function_fn *kernel_function, void *context, struct outbuf *out)
{
	const struct address_names names = { &tracepoint->owner->strings, kernel_function, context };

	format_payload(tracepoint, tracepoint->steps, raw, size, &names, out);
}

void tracepoint__format_by_library(const struct tracepoint *tracepoint, const void *raw, size_t size,
                                   kernel_function_fn *kernel_function, void *context, struct outbuf *out)
{
	const struct address_names names = { &tracepoint->owner->strings, kernel_function, context };

	format_payload(tracepoint, NULL, raw, size, &names, out);
}
