#include "util/script/script.h"

#include "util/event/record-text.h"

/* How the lines of one event are printed. */
struct line_format {
	bool is_ready;
	u32 flags;
	VEC(put_field_fn *) steps;
	size_t heading_steps;
	struct outbuf event_name;
	bool has_fields;
};

struct script_printer {
	VEC(struct line_format) formats; /* by evsel */
	struct script_line line;
};

struct script {
	const struct script_options *options;
	struct sample_filter filter;
	int name_width;
	struct script_printer *printers; /* one for each worker */
};

static void prepare_format(struct line_format *format, const struct script *script, const struct evsel *evsel)
{
	const struct script_options *options = script->options;
	const field_set fields = field_choice__for_event(&options->fields, evsel, !options->hide_call_graph);

	*format = (struct line_format){ .is_ready = true,
		                        .has_fields = fields,
		                        .flags = field_set__flags(fields) |
		                                 (options->nanoseconds ? STYLE_NANOSECONDS : 0) };
	if ((format->flags & FIELD_IP) && !options->hide_call_graph && evsel__has_stacks(evsel))
		format->flags |=
			STYLE_CHAIN |
			(!options->no_inlines && (format->flags & (FIELD_SYM | FIELD_SRCLINE)) ? STYLE_INLINES : 0);
	for (size_t i = 0; i < MAX_FIELDS; i++) {
		const struct script_field *field = &script_fields[i];

		if ((fields >> i & 1) && field->put &&
		    (!format->steps.count || *vec_last(&format->steps) != field->put)) {
			vec_push(&format->steps, field->put);
			format->heading_steps += field->is_heading;
		}
	}
	outbuf__put_name_padded(&format->event_name, evsel->name, script->name_width);
	outbuf__puts(&format->event_name, ": ");
}

/* Returns whether the event has any fields. */
static inline bool put_fields(const struct script *script, struct worker *worker, const struct event *event,
                              const struct sample *sample, bool is_sample)
{
	struct script_printer *printer = &script->printers[worker->index];
	struct line_format *format = vec_item_for(&printer->formats, event->evsel->index);
	struct script_line *line = &printer->line;

	if (unlikely(!format->is_ready))
		prepare_format(format, script, event->evsel);
	line->worker = worker;
	line->event = event;
	line->sample = sample;
	line->out = worker->out;
	line->flags = format->flags;
	line->event_name = &format->event_name;
	for (size_t i = 0; i < (is_sample ? format->steps.count : format->heading_steps); i++)
		format->steps.items[i](line);
	return format->has_fields;
}

static void print_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct script *script = context;
	struct sample part;

	sample = sample_filter__clip(&script->filter, event->evsel, sample, &part);
	if (sample_filter__selects(&script->filter, worker, event, sample) &&
	    put_fields(script, worker, event, sample, true))
		outbuf__putc(worker->out, '\n');
}

static bool is_shown(const struct script_options *options, u32 type)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return options->show_mmap;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return options->show_task;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return options->show_switch;
	case PERF_RECORD_LOST:
		return options->show_lost;
	case PERF_RECORD_NAMESPACES:
		return options->show_namespace;
	case PERF_RECORD_CGROUP:
		return options->show_cgroup;
	case RECORD_FINISHED_ROUND:
		return options->show_round;
	default:
		return false;
	}
}

static void print_record(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct script *script = context;
	const struct sample_filter *filter = &script->filter;

	/* Tools need the maps made before a span of time to make sense of the samples in it. */
	if (!is_shown(script->options, event->record->type) ||
	    (event->evsel && filter->selects_tasks && event->task->tid &&
	     !sample_filter__wants_task(filter, event->task)))
		return;
	if (event->evsel)
		put_fields(script, worker, event, sample, false);
	record__format(event->record, worker->out);
}

static void free_printer(struct script_printer *printer)
{
	vec_for_each(format, &printer->formats) {
		vec_free(&format->steps);
		outbuf__free(&format->event_name);
	}
	vec_free(&printer->formats);
	for (size_t i = 0; i < CACHED_TASKS; i++)
		outbuf__free(&printer->line.tasks[i].text);
}

int script__run(struct session *session, const struct script_options *options, struct error *err)
{
	struct script script = { .options = options };
	struct consumer consumer = {
		.context = &script, .sample = print_sample, .record = print_record, .unsorted = options->show_round
	};
	int result = -1;

	evlist_for_each(evsel, &session->header->evlist) {
		const u32 flags = field_set__flags(field_choice__for_event(&options->fields, evsel, false));

		script.name_width = MAX(script.name_width, (int)strlen(evsel->name));
		session->options.resolver.source_lines |= !!(flags & FIELD_SRCLINE);

		/* That column is as wide as its widest text so far. */
		consumer.ordered |= !!(flags & FIELD_DATA_SRC);
	}

	/* --symbols may name a bare address. */
	session->options.resolver.pools_unmapped = !options->filter.symbols;
	script.printers = xcalloc((size_t)session->threads, sizeof(*script.printers));
	if (!field_choice__check(&options->fields, &session->header->evlist, err) &&
	    !sample_filter__init(&script.filter, &options->filter, session->header, err))
		result = session__run(session, &consumer, err);
	for (int i = 0; i < session->threads; i++)
		free_printer(&script.printers[i]);
	free(script.printers);
	sample_filter__free(&script.filter);
	return result;
}
