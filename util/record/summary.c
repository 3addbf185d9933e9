#include "util/record/summary.h"

#include "util/base/statistics.h"

void print_record_summary(const struct record_totals *totals, const struct record_writer_options *options,
                          const struct session *session, const char *path)
{
	const u64 lost = session__lost_samples(session);
	auto_outbuf struct outbuf text = { 0 };

	if (totals->full)
		outbuf__printf(&text, "[ perf record: perf size limit reached (%" PRIu64 " KB), stopping session ]\n",
		               options->max_size / KIB);
	outbuf__printf(&text, "[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)",
	               (double)totals->finished_bytes / MIB, path, totals->count);
	if (options->compression_level)
		outbuf__printf(&text, ", compressed (original %.3f MB, ratio is %.3f)",
		               (double)totals->record_bytes / MIB,
		               (double)totals->record_bytes / (double)totals->finished_bytes);
	outbuf__puts(&text, " ]\n");

	/* With --no-unwind only the few samples without a dump were judged. */
	if (!totals->raw_dumps)
		stack_quality__advise(&totals->quality, "", &text);
	if (evlist__holds_memory(&session->header->evlist))
		outbuf__puts(&text,
		             "The recording holds process memory (stack copies or registers). Before sharing it, "
		             "remove that with 'perf inject --convert-callchain'.\n");
	text.size--;
	pr_info("%s", outbuf__string(&text));
	if (lost)
		pr_warning(
			"the kernel lost %" PRIu64
			" samples (%.2f%%), because the rings were full. Use a larger -m, a lower -F or a faster disk.",
			lost, percent_of(lost, lost + totals->count));
}
