#include "util/script/script.h"

#include "util/event/record-text.h"
#include "util/script/extras.h"
#include "util/script/frame-text.h"

#define CACHED_TASKS 16

struct event_format {
	bool ready, prints_chain;
	u32 fields;
	struct outbuf name; /* padded, with its colon */
};

/* The text up to the CPU, which is the same for all of a thread's samples. */
struct task_text {
	u64 serial;
	const struct evsel *evsel;
	struct outbuf text;
};

struct printer {
	VEC(struct event_format) formats;
	struct task_text tasks[CACHED_TASKS];
	size_t data_src_width;
};

struct script {
	const struct script_options *options;
	struct sample_filter filter;
	int name_width;
	struct printer *printers; /* one for each worker */
};

static const struct event_format *format_of(const struct script *script, struct printer *printer,
                                            const struct event *event)
{
	const struct evsel *evsel = event->evsel;

	vec_grow_zeroed(&printer->formats, evsel->index + 1);

	struct event_format *format = &printer->formats.items[evsel->index];

	if (likely(format->ready))
		return format;
	format->ready = true;
	format->fields = field_choice__for_event(&script->options->fields, evsel, !script->options->hide_call_graph);
	format->prints_chain =
		(format->fields & FIELD_IP) && !script->options->hide_call_graph && evsel__has_stacks(evsel);
	outbuf__put_name_padded(&format->name, evsel->name, script->name_width);
	outbuf__puts(&format->name, ": ");
	return format;
}

static void put_task(const struct event_format *format, const char *comm, s32 pid, s32 tid, struct outbuf *out)
{
	if (format->fields & FIELD_COMM) {
		outbuf__put_name_padded(out, comm, format->prints_chain ? 0 : 16);
		outbuf__putc(out, ' ');
	}
	if ((format->fields & FIELD_PID) && (format->fields & FIELD_TID)) {
		outbuf__printf(out, "%7d/%-7d ", pid, tid);
	} else if (format->fields & (FIELD_PID | FIELD_TID)) {
		outbuf__put_signed(out, format->fields & FIELD_PID ? pid : tid, 7);
		outbuf__putc(out, ' ');
	}
}

static inline void put_cpu_and_time(const struct script *script, u32 fields, const struct event *event,
                                    const struct sample *sample, struct outbuf *out)
{
	if (fields & FIELD_CPU) {
		outbuf__putc(out, '[');
		if (sample->cpu < 0)
			outbuf__printf(out, "%03d", sample->cpu);
		else
			outbuf__put_unsigned(out, (u64)sample->cpu, 3, '0');
		outbuf__puts(out, "] ");
	}
	if (fields & FIELD_MISC)
		put_misc_flags(event->record, out);
	if (fields & FIELD_TIME) {
		outbuf__put_time(out, sample->time, 5, script->options->nanoseconds);
		outbuf__puts(out, ": ");
	}
}

static void put_chain(const struct script *script, struct worker *worker, const struct event *event,
                      const struct sample *sample, u32 fields)
{
	struct resolver *resolver = worker->resolver;
	const struct call_chain chain = resolver__chain(resolver, event->task, event->layout, sample);
	const bool inlines = !script->options->no_inlines && (fields & (FIELD_SYM | FIELD_SRCLINE));
	const u32 style = (fields & FRAME_FIELDS) | STYLE_CHAIN | (inlines ? STYLE_INLINES : 0);

	outbuf__putc(worker->out, '\n');
	for (u32 i = 0; i < chain.length; i++) {
		struct frame *frame = resolver__frame(resolver, event->task, chain.entries[i], sample->time);

		put_frame(resolver, frame, chain.entries[i].ip, style, worker->out);
	}
}

static void print_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct script *script = context;
	struct printer *printer = &script->printers[worker->index];
	const struct event_format *format = format_of(script, printer, event);
	struct task_text *task = &printer->tasks[(u32)sample->tid % CACHED_TASKS];
	struct outbuf *out = worker->out;
	const u32 fields = format->fields;

	if (!fields || !sample_filter__selects(&script->filter, worker, event, sample))
		return;
	if (task->serial != event->task->serial || task->evsel != event->evsel || sample->pid != event->task->pid) {
		task->serial = sample->pid == event->task->pid ? event->task->serial : 0;
		task->evsel = event->evsel;
		task->text.size = 0;
		put_task(format, event->task->comm, sample->pid, sample->tid, &task->text);
	}
	outbuf__put(out, task->text.data, task->text.size);
	put_cpu_and_time(script, fields, event, sample, out);
	if (fields & FIELD_PERIOD) {
		outbuf__put_unsigned(out, sample->period, 10, ' ');
		outbuf__putc(out, ' ');
	}
	if (fields & FIELD_EVENT)
		outbuf__put(out, format->name.data, format->name.size);
	if (fields & FIELD_TRACE)
		worker__format_trace(worker, event, sample, out);
	if (fields & FIELDS_BEFORE_IP)
		put_fields_before_ip(worker, event, sample, fields, &printer->data_src_width);
	if (format->prints_chain)
		put_chain(script, worker, event, sample, fields);
	else if (fields & FIELD_IP)
		put_frame(worker->resolver, resolver__sample_frame(worker->resolver, event->task, sample), sample->ip,
		          fields & FRAME_FIELDS, out);
	if (fields & FIELDS_AFTER_IP)
		put_fields_after_ip(worker, event, sample, fields);
	outbuf__putc(out, '\n');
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

	if (!is_shown(script->options, event->record->type))
		return;
	if (event->evsel) {
		const struct event_format *format = format_of(script, &script->printers[worker->index], event);
		const bool has_ids = event->evsel->trailer_tid_offset;

		/* Tools need the maps made before a span of time to make sense of the samples in it. */
		if (filter->selects_tasks && event->task->tid && !sample_filter__wants_task(filter, event->task))
			return;
		put_task(format, event->task->comm, has_ids ? sample->pid : event->task->pid,
		         has_ids ? sample->tid : event->task->tid, worker->out);
		put_cpu_and_time(script, format->fields, event, sample, worker->out);
	}
	record__format(event->record, worker->out);
}

static void free_printer(struct printer *printer)
{
	vec_for_each(format, &printer->formats)
		outbuf__free(&format->name);
	vec_free(&printer->formats);
	for (size_t i = 0; i < CACHED_TASKS; i++)
		outbuf__free(&printer->tasks[i].text);
}

int script__run(struct session *session, const struct script_options *options, struct error *err)
{
	struct script script = { .options = options };
	struct consumer consumer = {
		.context = &script, .sample = print_sample, .record = print_record, .unsorted = options->show_round
	};
	int result = -1;

	evlist_for_each(evsel, &session->header->evlist) {
		script.name_width = MAX(script.name_width, (int)strlen(evsel->name));

		/* That column is as wide as its widest text so far. */
		consumer.ordered |= !!(field_choice__for_event(&options->fields, evsel, false) & FIELD_DATA_SRC);
	}
	session->options.resolver.source_lines = field_choice__requested(&options->fields) & FIELD_SRCLINE;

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
