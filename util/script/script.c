#include "util/script/script.h"

#include "util/base/text.h"
#include "util/event/record-text.h"
#include "util/script/event-files.h"
#include "util/script/rare-fields.h"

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
	struct rare_fields rare;
	struct event_files files;

	/* For --addr-range. */
	u64_vec addresses;
	struct sample_filter other_filters;
};

static u32 style_of(const struct script_options *options)
{
	return (options->nanoseconds ? STYLE_NANOSECONDS : 0) | (options->relative_time ? STYLE_RELATIVE_TIME : 0) |
	       (options->delta_time ? STYLE_DELTA_TIME : 0) | (options->narrow ? STYLE_NARROW : 0) |
	       (options->stop_functions ? STYLE_STOPS : 0) | (options->kernel_path ? STYLE_KERNEL_PATH : 0);
}

static void prepare_format(struct line_format *format, const struct script *script, const struct evsel *evsel)
{
	const struct script_options *options = script->options;
	const field_set fields = field_choice__for_event(&options->fields, evsel, !options->hide_call_graph);

	*format = (struct line_format){ .is_ready = true,
		                        .has_fields = fields,
		                        .flags = field_set__flags(fields) | style_of(options) };
	if (options->disassembles && (format->flags & FIELD_INSN))
		format->flags = (format->flags & ~(u32)FIELD_INSN) | FIELD_DISASM;
	if ((format->flags & FIELD_IP) && !options->hide_call_graph && evsel__has_stacks(evsel))
		format->flags |=
			STYLE_CHAIN |
			(!options->no_inlines && (format->flags & (FIELD_SYM | FIELD_SRCLINE)) ? STYLE_INLINES : 0);
	for (size_t i = 0; i < MAX_FIELDS; i++) {
		const struct script_field *field = &script_fields[i];
		put_field_fn *put = script_field__function(field, format->flags);

		if ((fields >> i & 1) && put && (!format->steps.count || *vec_last(&format->steps) != put)) {
			vec_push(&format->steps, put);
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

static bool is_in_address_range(const struct script *script, struct worker *worker, const struct event *event,
                                const struct sample *sample)
{
	const u64 length = (u64)script->options->address_range;

	vec_for_each(start, &script->addresses) {
		const struct frame *frame = resolver__sample_frame(worker->resolver, event->task, sample);

		if (sample->ip - *start < length || frame->offset - *start < length)
			return sample_filter__selects(&script->other_filters, worker, event, sample);
	}
	return false;
}

/* The same with --addr-range or --per-event-dump. */
static void print_sample_slowly(void *context, struct worker *worker, const struct event *event,
                                const struct sample *sample)
{
	struct script *script = context;
	struct outbuf *usual_out = worker->out;
	struct event_file *file = NULL;
	struct sample part;

	sample = sample_filter__clip(&script->filter, event->evsel, sample, &part);
	if (!sample_filter__selects(&script->filter, worker, event, sample) &&
	    !is_in_address_range(script, worker, event, sample))
		return;
	if (script->options->file_for_each_event) {
		file = event_files__get(&script->files, worker->session, event->evsel);
		if (!file || file->to.failed) {
			session__stop(worker->session, &script->files.error);
			return;
		}
		destination__drain(&file->to);
		file->samples++;
		worker->out = &file->to.text;
	}
	if (put_fields(script, worker, event, sample, true))
		outbuf__putc(worker->out, '\n');
	worker->out = usual_out;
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
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return options->show_bpf;
	case PERF_RECORD_TEXT_POKE:
		return options->show_text_poke;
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
	hashmap__free(&printer->line.instructions);
}

static int prepare_filters(struct script *script, const struct header *header, struct error *err)
{
	struct filter_options others = script->options->filter;
	auto_strings string_vec stops = { 0 };
	u64 address;

	split_list(&stops, script->options->stop_functions ?: "", ",");
	vec_for_each(name, &stops)
		interner__string(&script->rare.stop_functions, *name);
	if (sample_filter__init(&script->filter, &script->options->filter, header, err))
		return -1;
	if (!script->options->address_range)
		return 0;
	vec_for_each(symbol, &script->filter.symbols.values) {
		if (starts_with(symbol->bytes, "0x") && parse_u64(symbol->bytes, &address))
			vec_push(&script->addresses, address);
	}
	others.symbols = NULL;
	return sample_filter__init(&script->other_filters, &others, header, err);
}

int script__run(struct session *session, const struct script_options *options, struct error *err)
{
	struct script script = { .options = options, .rare.instructions = options->instructions };
	struct consumer consumer = {
		.context = &script,
		.sample = options->file_for_each_event || options->address_range ? print_sample_slowly : print_sample,
		.record = print_record,
		.unsorted = options->show_round,
		.ordered = options->file_for_each_event || options->relative_time || options->delta_time,
	};
	int result = -1;

	evlist_for_each(evsel, &session->header->evlist) {
		const u32 flags = field_set__flags(field_choice__for_event(&options->fields, evsel, false));

		script.name_width = MAX(script.name_width, (int)strlen(evsel->name));
		session->options.resolver.source_lines |= !!(flags & (FIELD_SRCLINE | FIELD_SRCCODE));

		/* That column is as wide as its widest text so far. */
		consumer.ordered |= !!(flags & FIELD_DATA_SRC);
	}

	/* A line of source code is left out where it repeats. */
	consumer.ordered |= !!(field_choice__added_flags(&options->fields) & FIELD_SRCCODE);

	/* --symbols may name a bare address. */
	session->options.resolver.pools_unmapped = !options->filter.symbols;
	script.printers = xcalloc((size_t)session->threads, sizeof(*script.printers));
	for (int i = 0; i < session->threads; i++)
		script.printers[i].line.rare = &script.rare;
	if (!field_choice__check(&options->fields, session->header, err) &&
	    !prepare_filters(&script, session->header, err))
		result = session__run(session, &consumer, err);
	if (!result && options->file_for_each_event)
		result = event_files__publish(&script.files, session, err);
	for (int i = 0; i < session->threads; i++)
		free_printer(&script.printers[i]);
	free(script.printers);
	sample_filter__free(&script.filter);
	sample_filter__free(&script.other_filters);
	vec_free(&script.addresses);
	rare_fields__free(&script.rare);
	event_files__free(&script.files);
	return result;
}
