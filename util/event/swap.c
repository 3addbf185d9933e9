/* Rewrites records from a machine of the other byte order in place, so that nothing later has to care. */
#include "util/base/cursor.h"
#include "util/event/sample.h"

static u32 swap_u32(struct cursor *cursor)
{
	void *at = (void *)cursor->at;
	const u32 value = cursor__u32(cursor);

	if (!cursor->failed)
		memcpy(at, &value, sizeof(value));
	return value;
}

static u64 swap_u64(struct cursor *cursor)
{
	void *at = (void *)cursor->at;
	const u64 value = cursor__u64(cursor);

	if (!cursor->failed)
		memcpy(at, &value, sizeof(value));
	return value;
}

static void swap_words(struct cursor *cursor, u64 count)
{
	for (; count && !cursor->failed; count--)
		swap_u64(cursor);
}

static void swap_fields(struct cursor *cursor, u64 fields)
{
	swap_words(cursor, (u64)__builtin_popcountll(fields));
}

static void swap_pair_if(struct cursor *cursor, u64 present)
{
	if (present) {
		swap_u32(cursor);
		swap_u32(cursor);
	}
}

static void swap_counters(struct cursor *cursor, u64 format)
{
	u64 count = format & PERF_FORMAT_GROUP ? swap_u64(cursor) : 1;

	swap_fields(cursor, format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	for (; count && !cursor->failed; count--) {
		swap_u64(cursor);
		swap_fields(cursor, format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	}
}

/* The writer's compiler laid the bit fields of struct branch out from the top of the word. */
static u64 mirror_branch_flags(u64 theirs)
{
	static const int widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 31 };
	u64 ours = 0;
	int used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(widths); used += widths[i++])
		ours |= (theirs >> (64 - used - widths[i]) & (BIT(widths[i]) - 1)) << used;
	return ours;
}

static void swap_branches(struct cursor *cursor, u64 branch_type)
{
	const u64 count = swap_u64(cursor);

	swap_fields(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	for (u64 i = 0; i < count && !cursor->failed; i++) {
		swap_words(cursor, 2);

		void *at = (void *)cursor->at;
		const u64 flags = mirror_branch_flags(cursor__u64(cursor));

		if (!cursor->failed)
			memcpy(at, &flags, sizeof(flags));
	}
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		swap_words(cursor, count);
}

static void swap_sample(struct cursor *cursor, const struct perf_event_attr *attr)
{
	const u64 type = attr->sample_type;

	swap_fields(cursor, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	swap_pair_if(cursor, type & PERF_SAMPLE_TID);
	swap_fields(cursor, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	swap_pair_if(cursor, type & PERF_SAMPLE_CPU);
	swap_fields(cursor, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		swap_counters(cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(cursor, swap_u64(cursor));

	/* Tracepoint payloads and stack dumps keep their order: only their readers know the layout. */
	if (type & PERF_SAMPLE_RAW)
		cursor__take(cursor, swap_u32(cursor));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(cursor, attr->branch_sample_type);
	if ((type & PERF_SAMPLE_REGS_USER) && swap_u64(cursor))
		swap_fields(cursor, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		cursor__take(cursor, swap_u64(cursor));

	/* All that is left is whole words. */
	swap_words(cursor, cursor__left(cursor) / sizeof(u64));
}

static void swap_trailer(struct cursor *cursor, u64 type)
{
	swap_pair_if(cursor, type & PERF_SAMPLE_TID);
	swap_fields(cursor, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	swap_pair_if(cursor, type & PERF_SAMPLE_CPU);
	swap_fields(cursor, type & PERF_SAMPLE_IDENTIFIER);
}

static bool ends_in_words(u32 type)
{
	return type == PERF_RECORD_READ || type == PERF_RECORD_NAMESPACES || type == RECORD_CALLCHAIN_DEFERRED ||
	       type == RECORD_ID_INDEX || type == RECORD_STAT_CONFIG;
}

void record__swap_body(struct record *record, const struct evlist *evlist)
{
	const struct evsel *evsel = record->type < RECORD_USER_TYPES ? evlist__owner_by_id(evlist, record, true) : NULL;
	const size_t fixed = record__swap_fields(record);
	struct cursor rest = cursor__over((u8 *)record + fixed, record->size - fixed, true);

	if (record->type == PERF_RECORD_SAMPLE) {
		if (evsel)
			swap_sample(&rest, &evsel->attr);
		return;
	}

	const size_t trailer_size = evsel && evsel->trailer_size <= cursor__left(&rest) ? evsel->trailer_size : 0;
	struct cursor middle = cursor__split(&rest, cursor__left(&rest) - trailer_size);

	if (ends_in_words(record->type))
		swap_words(&middle, cursor__left(&middle) / sizeof(u64));
	if (trailer_size)
		swap_trailer(&rest, evsel->attr.sample_type);
}
