#include "util/cmd/trace/lines.h"

#include "util/cmd/trace/constants.h"
#include "util/cmd/trace/decoders.h"
#include "util/cmd/trace/pointees.h"

#define STACK_INDENT 39

static void put_milliseconds(u64 ns, int width, struct outbuf *out)
{
	const u64 us = (ns + NSEC_PER_USEC / 2) / NSEC_PER_USEC;
	const char fraction[] = { '.', (char)('0' + us / 100 % 10), (char)('0' + us / 10 % 10), (char)('0' + us % 10) };

	outbuf__put_unsigned(out, us / 1000, width - (int)sizeof(fraction), ' ');
	outbuf__put(out, fraction, sizeof(fraction));
}

void put_times_column(u64 time, s32 cpu, u64 duration, struct outbuf *out)
{
	if (time == UNKNOWN_TIME)
		outbuf__puts(out, "         ?");
	else
		put_milliseconds(time, 10, out);
	if (cpu >= 0)
		outbuf__printf(out, " [%03d]", cpu);
	if (duration == UNKNOWN_TIME) {
		outbuf__puts(out, " (         ): ");
		return;
	}
	outbuf__puts(out, " (");
	put_milliseconds(duration, 6, out);
	outbuf__puts(out, " ms): ");
}

static void put_function(const struct frame *frame, const struct symbol *function, struct outbuf *out)
{
	outbuf__fill(out, ' ', STACK_INDENT);
	if (function)
		outbuf__put_name(out, symbol__name(function));
	else
		outbuf__printf(out, "[%#" PRIx64 "]", frame->offset);
	outbuf__put_name_between(out, " (",
	                         function && (function->flags & SYMBOL_INLINED) ? "inlined"
	                         : frame->dso                                   ? dso__long_name(frame->dso)
	                                                                        : "[unknown]",
	                         ")\n");
}

int put_stack(struct worker *worker, const struct event *event, const struct sample *sample, bool kernel_too, int most,
              struct outbuf *out)
{
	int depth = 0;

	stack_for_each(each, worker->resolver, event->task, event->layout, sample, STACK_INLINES) {
		if ((kernel_too || each.frame->cpumode != PERF_RECORD_MISC_KERNEL) && (++depth <= most || !most))
			put_function(each.frame, each.function, out);
	}
	return depth;
}

void put_fault(struct worker *worker, const struct event *event, const struct sample *sample, struct outbuf *out)
{
	const struct frame *code = resolver__sample_frame(worker->resolver, event->task, sample);
	const struct map *data = maps__find(&event->task->maps, sample->addr);

	outbuf__puts(out, event->evsel->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? "majfault [" : "minfault [");
	if (code->symbol)
		outbuf__put_name_between(out, "", symbol__name(code->symbol), "+");
	outbuf__printf(out, "0x%" PRIx64 "] => ", code->symbol ? code->symbol_offset : code->offset);
	if (data)
		outbuf__put_name_between(out, "", dso__long_name(data->dso), "@");
	put_hex(data && data->dso->identity.kind == DSO_FILE ? map__offset(data, sample->addr) : sample->addr, out);
	outbuf__printf(out, " (%c%c)",
	               !data                        ? '?'
	               : sample->addr == sample->ip ? 'x'
	                                            : 'd',
	               cpumode_level(sample->cpumode));
}

static void put_array(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	const struct cursor bytes = field__bytes(field, sample);
	const struct tracepoint_field element = { .size = MAX(field->element_size, 1U), .swap = field->swap };

	outbuf__putc(out, '[');
	for (size_t at = 0; at + element.size <= cursor__left(&bytes); at += element.size) {
		outbuf__puts(out, at ? ", " : "");
		put_hex(field__number_slowly(&element, bytes.at + at), out);
	}
	outbuf__putc(out, ']');
}

static void put_field(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	const u64 number = field__number(field, sample);
	size_t length;

	if (field->is_string) {
		const char *text = field__text(field, sample, &length);

		put_quoted(text, length, false, out);
	} else if (field->is_array || field->is_dynamic) {
		put_array(field, sample, out);
	} else if (field->is_pointer || (!field->is_signed && number > UINT32_MAX && strstr(field->type, "long"))) {
		put_hex(number, out);
	} else if (field->is_signed) {
		outbuf__put_signed(out, (s64)number, 0);
	} else {
		outbuf__put_unsigned(out, number, 0, ' ');
	}
}

void put_sample_line(const struct worker *worker, const struct event *event, const struct sample *sample,
                     struct outbuf *out)
{
	const struct tracepoint *tracepoint = session__tracepoint(worker->session, event->evsel);

	outbuf__put_name_padded(out, tracepoint ? tracepoint__name(tracepoint) : event->evsel->name, 22);
	outbuf__putc(out, ' ');
	put_milliseconds(sample->time, 10, out);
	outbuf__put_name_between(out, " ", event->task->comm, " ");
	outbuf__printf(out, "%d/%d [%d]\n", sample->pid, sample->tid, sample->cpu);
}

void put_event(struct worker *worker, const struct event *event, const struct sample *sample, bool by_format,
               struct outbuf *out)
{
	const struct tracepoint *tracepoint = session__tracepoint(worker->session, event->evsel);
	size_t count = 0;
	const struct tracepoint_field *fields = tracepoint ? tracepoint__fields(tracepoint, &count) : NULL;
	const char *separator = "";

	outbuf__put_name(out, tracepoint ? tracepoint__name(tracepoint) : event->evsel->name);
	outbuf__putc(out, '(');
	if (by_format)
		worker__format_trace(worker, event, sample, out);
	for (size_t i = 0; i < count && !by_format; i++) {
		if (fields[i].is_common)
			continue;
		outbuf__puts(out, separator);
		outbuf__put_name(out, fields[i].name);
		outbuf__puts(out, ": ");
		put_field(&fields[i], sample, out);
		separator = ", ";
	}
	outbuf__putc(out, ')');
}
