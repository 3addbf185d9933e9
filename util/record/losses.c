#include "util/record/losses.h"

#include "util/event/sample.h"

struct drain {
	struct backlog *backlog;
	struct ring_losses *losses;
};

/* Dates what has not been reported yet to the newest record of the ring. */
static void report(const struct drain *drain, u64 total, u64 fallback_time)
{
	struct backlog *backlog = drain->backlog;
	const struct evsel *layout = evlist__at(backlog->evlist, 0);
	const struct sample place = { .id = layout->ids.items[0],
		                      .time = backlog->newest_time ? backlog->newest_time + 1 : fallback_time };
	auto_outbuf struct outbuf record = { 0 };

	if (total <= drain->losses->reported)
		return;

	const size_t start = record__begin(&record, PERF_RECORD_LOST, 0);

	outbuf__put_u64(&record, place.id);
	outbuf__put_u64(&record, total - drain->losses->reported);
	sample__put_trailer(&place, layout, &record);
	record__end(&record, start);
	backlog__add_all(backlog, &record);
	drain->losses->reported = total;
}

static void read_record(void *context, const struct record *record)
{
	const struct drain *drain = context;

	if (likely(record->type != PERF_RECORD_LOST)) {
		backlog__add(drain->backlog, record);
		return;
	}

	const struct evsel *evsel = evlist__owner(drain->backlog->evlist, record);
	struct sample trailer = { 0 };

	if (evsel)
		sample__parse_trailer(&trailer, evsel, record);
	drain->losses->by_kernel += ((const struct lost_record *)record)->lost;
	report(drain, drain->losses->by_kernel, trailer.time);
}

static u64 count_lost(const struct capture *capture, const struct cpu_rings *rings)
{
	u64 total = 0;

	vec_for_each(event, &capture->events)
		total += event->cpu == rings->cpu ? capture__lost(capture, event) : 0;
	return total;
}

void drain_placing_losses(struct capture *capture, struct backlog *backlog, loss_totals *totals)
{
	vec_grow_zeroed(totals, capture->cpus.count);
	for (size_t i = 0; i < capture->cpus.count; i++) {
		const struct cpu_rings *rings = &capture->cpus.items[i];
		struct drain drain = { backlog, &totals->items[i] };
		const u64 newest = backlog->newest_time;

		/* Nothing has left the ring since it overflowed, so these came after all that it holds. */
		const u64 lost = ring__is_nearly_full(&rings->forward) ? count_lost(capture, rings) : 0;

		backlog->newest_time = 0;
		capture__drain_cpu(capture, i, false, read_record, &drain);
		report(&drain, lost, newest);
		backlog->newest_time = MAX(backlog->newest_time, newest);
	}
	duplicate_filter__end_round(&capture->duplicates);
}
