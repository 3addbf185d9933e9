#include "util/tracepoint/tracepoints.h"

#include <event-parse.h>
#include <pthread.h>

#include "util/base/arena.h"
#include "util/base/text.h"
#include "util/tracepoint/tracing-data.h"

static pthread_mutex_t libtraceevent_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoint {
	const char *name;
	struct tep_event *event;
};

struct tracepoints {
	struct tep_handle *tep;
	struct hashmap by_id;
	struct arena arena;
};

struct tracepoints *tracepoints__new(struct cursor tracing_data, struct error *err)
{
	struct tracing_data data;

	if (tracing_data__read(&data, tracing_data, err))
		return NULL;

	struct tracepoints *tracepoints = xcalloc(1, sizeof(*tracepoints));

	pthread_mutex_lock(&libtraceevent_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	tracepoints->tep = tep_alloc();
	tep_set_long_size(tracepoints->tep, data.long_size);
	tep_set_file_bigendian(tracepoints->tep, tep_is_bigendian() != data.swap);
	vec_for_each(format, &data.formats) {
		struct tep_event *event = NULL;

		tep_parse_format(tracepoints->tep, &event, (const char *)format->text.at, cursor__left(&format->text),
		                 format->system);
		if (!event)
			continue;

		struct tracepoint *tracepoint = arena__zalloc(&tracepoints->arena, sizeof(*tracepoint));
		auto_free char *name = xasprintf("%s:%s", event->system, event->name);

		tracepoint->name = arena__strdup(&tracepoints->arena, name);
		tracepoint->event = event;
		hashmap__slot(&tracepoints->by_id, (u64)event->id, 0)->pointer = tracepoint;
	}
	pthread_mutex_unlock(&libtraceevent_lock);
	vec_free(&data.formats);
	return tracepoints;
}

void tracepoints__delete(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	tep_free(tracepoints->tep);
	hashmap__free(&tracepoints->by_id);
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

void tracepoint__format_field_names(const struct tracepoint *tracepoint, struct outbuf *out)
{
	for (const struct tep_format_field *field = tracepoint->event->format.fields; field; field = field->next) {
		outbuf__put_name(out, field->name);
		outbuf__puts(out, field->next ? "," : "");
	}
}

void tracepoint__format(const struct tracepoint *tracepoint, const void *raw, size_t size,
                        kernel_function_fn *kernel_function UNUSED, void *context UNUSED, struct outbuf *out)
{
	struct tep_record record = { .data = (void *)raw, .size = (int)size };
	struct trace_seq text;

	pthread_mutex_lock(&libtraceevent_lock);
	trace_seq_init(&text);
	tep_print_event(tracepoint->event->tep, &text, &record, "%s", TEP_PRINT_INFO);
	outbuf__put_escaped(out, text.buffer, text.len);
	trace_seq_destroy(&text);
	pthread_mutex_unlock(&libtraceevent_lock);
}
