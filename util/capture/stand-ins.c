#include "util/capture/stand-ins.h"

struct stand_in_filter {
	const struct evlist *evlist;
	struct ring_reader reader;
	u64 gap_start; /* the time of the last copy */
};

struct evsel evsel__only_samples(const struct evsel *evsel, size_t ring_size)
{
	struct evsel half = *evsel;
	struct perf_event_attr *attr = &half.attr;

	attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = attr->comm = attr->comm_exec = attr->task = 0;
	attr->ksymbol = attr->context_switch = attr->cgroup = attr->namespaces = attr->inherit_stat = 0;
	if (attr->watermark)
		attr->wakeup_watermark = (u32)(ring_size / 4);
	return half;
}

static u64 time_of(const struct evsel *evsel, const struct record *sample)
{
	return load_u64((const u8 *)sample + evsel->time_offset);
}

/* That ring's losses are none. */
static void read_copy(void *context, const struct record *record)
{
	struct stand_in_filter *filter = context;
	const struct evsel *evsel = record->type == PERF_RECORD_SAMPLE ? evlist__owner(filter->evlist, record) : NULL;

	if (!evsel)
		return;
	filter->gap_start = time_of(evsel, record);
	filter->reader.read(filter->reader.context, record);
}

static void read_other(void *context, const struct record *record)
{
	const struct stand_in_filter *filter = context;
	const struct evsel *evsel = record->type == PERF_RECORD_SAMPLE ? evlist__owner(filter->evlist, record) : NULL;

	if (!evsel || !evsel->has_stand_in || time_of(evsel, record) > filter->gap_start)
		filter->reader.read(filter->reader.context, record);
}

/* The gap ends when the copies' room is freed. This thread can be preempted anywhere, so that comes last. */
void drain_with_stand_ins(const struct evlist *evlist, struct ring_reader copies, struct ring_reader others)
{
	struct stand_in_filter filter = { evlist, copies, 0 };
	u64 position = copies.ring->control->data_tail, gap_end;

	do {
		position = ring__read(copies.ring, position, ring__head(copies.ring), read_copy, &filter);
		gap_end = ring__head(others.ring);
	} while (position != ring__head(copies.ring));
	filter.gap_start = ring__is_nearly_full(copies.ring) ? filter.gap_start : UINT64_MAX;
	ring__release(copies.ring, position);
	filter.reader = others;
	ring__release(others.ring,
	              ring__read(others.ring, others.ring->control->data_tail, gap_end, read_other, &filter));
}
