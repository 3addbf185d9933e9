#include "util/cmd/mem/dump.h"

#include "util/base/csv.h"
#include "util/event/data-source.h"

struct access_dump {
	const struct access_dump_options *options;
	struct sample_filter filter;
};

static void put_hex_field(u64 value, int width, const char *separator, struct outbuf *out)
{
	outbuf__puts(out, "0x");
	outbuf__put_hex(out, value, width, '0');
	outbuf__puts(out, separator);
}

static void put_number_field(s64 value, const char *separator, struct outbuf *out)
{
	outbuf__put_signed(out, value, 0);
	outbuf__puts(out, separator);
}

static void dump_access(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct access_dump *dump = context;
	const char *separator = dump->options->separator ?: " ";
	struct outbuf *out = worker->out;

	if (!(event->layout->attr.sample_type & PERF_SAMPLE_DATA_SRC) ||
	    !sample_filter__selects(&dump->filter, worker, event, sample))
		return;
	put_number_field(sample->pid, separator, out);
	put_number_field(sample->tid, separator, out);
	put_hex_field(sample->ip, 0, separator, out);
	put_hex_field(sample->addr, 0, separator, out);
	if (dump->options->physical)
		put_hex_field(sample->phys_addr, 16, separator, out);
	if (dump->options->page_sizes) {
		format_page_size(sample->data_page_size, out);
		outbuf__puts(out, separator);
	}
	put_number_field((s64)sample->weight, separator, out);
	put_hex_field(sample->data_src, 0, separator, out);

	const struct frame *frame = resolver__sample_frame(worker->resolver, event->task, sample);
	const size_t start = out->size;

	outbuf__put_name(out, frame->dso ? dso__long_name(frame->dso) : "???");
	outbuf__put_name_between(out, ":", frame->symbol ? symbol__name(frame->symbol) : "???", "");
	if (dump->options->separator)
		csv__quote(out, start, separator);
	outbuf__putc(out, '\n');
}

int accesses__dump(struct session *session, const struct filter_options *filter,
                   const struct access_dump_options *options, struct error *err)
{
	const u64 fields = evlist__sample_types(&session->header->evlist);
	struct access_dump dump = { .options = options };
	auto_outbuf struct outbuf titles = { 0 };

	if (!(fields & PERF_SAMPLE_DATA_SRC))
		return error__set(err, "the samples have no memory data. Record with 'perf mem record'.");
	if ((options->physical && !(fields & PERF_SAMPLE_PHYS_ADDR)) ||
	    (options->page_sizes && !(fields & PERF_SAMPLE_DATA_PAGE_SIZE)))
		return error__set(err,
		                  "the samples lack the data for --phys-data or --data-page-size. Record with it too.");
	outbuf__printf(&titles, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
	               options->physical ? "PHYS ADDR, " : "", options->page_sizes ? "DATA PAGE SIZE, " : "");

	const int result = sample_filter__init(&dump.filter, filter, session->header, err)
	                           ?: outbuf__flush(&titles, STDOUT_FILENO, err)
	                           ?: session__run(session, &(struct consumer){ .context = &dump, .sample = dump_access }, err);

	sample_filter__free(&dump.filter);
	return result;
}
