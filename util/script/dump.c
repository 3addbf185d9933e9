/* The raw views of a recording: -D and --stats. */
#include "arch/arch.h"
#include "util/base/statistics.h"
#include "util/event/record-text.h"
#include "util/script/script.h"

static void put_raw(const struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct record *record = event->record;
	struct outbuf *out = worker->out;

	outbuf__printf(out, "\n%#" PRIx64 "@", event->offset);
	outbuf__put_name(out, worker->session->name);
	outbuf__printf(out, " [%#x]: event: %u\n.\n. ... raw event: size %u bytes\n", record->size, record->type,
	               record->size);
	format_hex_dump(record, record->size, out);
	outbuf__putc(out, '\n');
	if (sample->cpu >= 0)
		outbuf__printf(out, "%d ", sample->cpu);
	outbuf__printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", sample->time, event->offset, record->size);
}

static void dump_sample(UNUSED void *context, struct worker *worker, const struct event *event,
                        const struct sample *sample)
{
	const struct frame *frame = resolver__sample_frame(worker->resolver, event->task, sample);
	const struct arch *arch = arch__find(worker->session->header->arch);
	struct outbuf *out = worker->out;
	const char *register_names[64];

	for (unsigned int number = 0; number < ARRAY_SIZE(register_names); number++)
		register_names[number] = arch__register_name(arch, number);
	put_raw(worker, event, sample);
	sample__format(sample, event->evsel, register_names, out);
	outbuf__puts(out, " ... thread: ");
	outbuf__put_name(out, event->task->comm);
	outbuf__printf(out, ":%d\n ...... dso: ", event->task->tid);
	outbuf__put_name(out, frame->dso ? frame->dso->identity.path : "<not found>");
	outbuf__putc(out, '\n');
}

static void dump_record(UNUSED void *context, struct worker *worker, const struct event *event,
                        const struct sample *sample)
{
	put_raw(worker, event, sample);
	record__format(event->record, worker->out);
}

static void skip_sample(UNUSED void *context, UNUSED struct worker *worker, UNUSED const struct event *event,
                        UNUSED const struct sample *sample)
{
}

static void put_count(const char *name, u64 count, u64 total, struct outbuf *out)
{
	if (!count)
		return;
	outbuf__printf(out, "%20s events: %10" PRIu64, name, count);
	if (total)
		outbuf__printf(out, "  (%4.1f%%)", percent_of(count, total));
	outbuf__putc(out, '\n');
}

static void format_stats(const struct session *session, struct outbuf *out)
{
	const struct session_stats *stats = &session->stats;
	u64 total = stats->unknown_records;

	for (u32 type = 0; type < RECORD_TYPE_COUNT; type++)
		total += stats->records[type];
	outbuf__printf(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (u32 type = 0; type < RECORD_TYPE_COUNT; type++)
		put_count(record_type_name(type), stats->records[type], total, out);
	put_count("UNKNOWN", stats->unknown_records, total, out);
	evlist_for_each(evsel, &session->header->evlist) {
		const struct event_counts *counts = &stats->events.items[evsel->index];

		if (!counts->samples && !counts->lost_samples)
			continue;
		outbuf__put_name(out, evsel->name);
		outbuf__puts(out, " stats:\n");
		put_count("SAMPLE", counts->samples, 0, out);
		put_count("LOST_SAMPLES", counts->lost_samples, 0, out);
	}
}

int raw_view__print(struct session *session, const struct raw_view *view, struct error *err)
{
	const struct consumer consumer = {
		.sample = view->records ? dump_sample : skip_sample,
		.record = view->records ? dump_record : NULL,
		.verbatim = true,
		.unsorted = view->unsorted,
	};
	struct outbuf out = { 0 };

	if (view->header)
		header__describe(session->header, view->details, &out);

	int result = outbuf__flush(&out, STDOUT_FILENO, err);

	if (!result && (view->records || view->stats || view->checks))
		result = session__run(session, &consumer, err);
	if (!result && view->checks)
		pr_info("Misordered timestamps: %" PRIu64, session->stats.out_of_order);
	if (!result && view->stats) {
		format_stats(session, &out);
		result = outbuf__flush(&out, STDOUT_FILENO, err);
	}
	outbuf__free(&out);
	return result;
}
