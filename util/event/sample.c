#include "util/event/sample-parse.h"

#define LATE_FIELDS                                                                                                    \
	(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |             \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |             \
	 PERF_SAMPLE_CODE_PAGE_SIZE)
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define READ_PER_COUNTER (PERF_FORMAT_ID | PERF_FORMAT_LOST)

static inline u64 take_if(struct cursor *cursor, u64 present)
{
	return present ? cursor__u64(cursor) : 0;
}

static size_t count_bits(u64 bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static inline void start_sample(struct sample *sample, const struct evsel *evsel, const struct record *record)
{
	static const struct sample blank = { .pid = -1, .tid = -1, .cpu = -1 };
	const struct sample *source = &blank;

	/* A copy is much faster than the `rep stos` that compilers emit when they can see all those zeros. */
	__asm__("" : "+r"(source));
	*sample = *source;
	sample__take_header(sample, evsel, record);
}

static void take_counters(struct sample *sample, struct cursor *cursor, u64 format)
{
	const size_t times = count_bits(format & READ_TIMES), per_counter = 1 + count_bits(format & READ_PER_COUNTER);

	if (format & PERF_FORMAT_GROUP) {
		const u64 count = cursor__u64(cursor);

		cursor__take_array(cursor, times, sizeof(u64));
		sample->counters = cursor__take_array(cursor, count, per_counter * sizeof(u64));
		sample->counter_count = (u32)count;
	} else {
		sample->counters = cursor__take_array(cursor, times + per_counter, sizeof(u64));
		sample->counter_count = 1;
	}
}

struct counter_value sample__counter(const struct sample *sample, const struct evsel *evsel, u32 index)
{
	const u64 format = evsel->attr.read_format;
	const unaligned_u64 *counter = sample->counters + index * (1 + count_bits(format & READ_PER_COUNTER));
	const size_t id_at = format & PERF_FORMAT_GROUP ? 1 : 1 + count_bits(format & READ_TIMES);

	return (struct counter_value){ .value = counter[0], .id = format & PERF_FORMAT_ID ? counter[id_at] : 0 };
}

static void take_branches(struct sample *sample, struct cursor *cursor, u64 branch_type)
{
	const u64 count = cursor__u64(cursor);

	take_if(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = cursor__take_array(cursor, count, sizeof(struct branch));
	sample->branch_count = (u32)count;
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		cursor__take_array(cursor, count, sizeof(u64));
}

static inline void take_regs(struct sample_regs *regs, struct cursor *cursor, u64 mask)
{
	regs->abi = cursor__u64(cursor);
	regs->mask = mask;
	if (regs->abi)
		regs->values = cursor__take_array(cursor, count_bits(mask), sizeof(u64));
}

static inline void take_stack(struct sample *sample, struct cursor *cursor, u32 wanted)
{
	const u64 capacity = cursor__u64(cursor);

	if (!capacity)
		return;
	sample->stack = cursor__take(cursor, capacity);

	const u64 copied = cursor__u64(cursor);

	sample->stack_capacity = (u32)capacity;
	sample->stack_wanted = wanted;
	sample->stack_size = (u32)MIN(copied, capacity);
}

static inline void take_late_fields(struct sample *sample, struct cursor *cursor, const struct perf_event_attr *attr)
{
	const u64 type = attr->sample_type;

	sample->weight = take_if(cursor, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->instruction_latency = (u16)(sample->weight >> 32);
		sample->retire_latency = (u16)(sample->weight >> 48);
		sample->weight = (u32)sample->weight;
	}
	sample->data_src = take_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(&sample->interrupt_regs, cursor, attr->sample_regs_intr);
	sample->phys_addr = take_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
}

bool sample__parse(struct sample *sample, const struct evsel *evsel, const struct record *record)
{
	const u64 type = evsel->attr.sample_type;
	const u8 *start = (const u8 *)record;

	start_sample(sample, evsel, record);
	if (unlikely(record->size < evsel->sample_min_size))
		return false;
	sample__take_fixed_fields(sample, record, type);

	struct cursor cursor = { .at = start + evsel->sample_min_size, .end = start + record->size };

	if (type & PERF_SAMPLE_READ)
		take_counters(sample, &cursor, evsel->attr.read_format);
	sample__take_chain_and_payload(sample, record, type, &cursor);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(sample, &cursor, evsel->attr.branch_sample_type);

	sample->user_regs_offset = (u16)(cursor.at - start);
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(&sample->user_regs, &cursor, evsel->attr.sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(sample, &cursor, evsel->attr.sample_stack_user);
	sample->stack_end_offset = (u16)(cursor.at - start);

	if (type & LATE_FIELDS)
		take_late_fields(sample, &cursor, &evsel->attr);
	return !cursor.failed;
}

bool sample__parse_trailer(struct sample *sample, const struct evsel *evsel, const struct record *record)
{
	const u64 type = evsel->attr.sample_type;

	start_sample(sample, evsel, record);
	if (!evsel->trailer_size || record->type >= RECORD_USER_TYPES)
		return true;
	if (record->size < sizeof(*record) + evsel->trailer_size)
		return false;

	struct cursor cursor =
		cursor__over((const u8 *)record + record->size - evsel->trailer_size, evsel->trailer_size, false);

	if (type & PERF_SAMPLE_TID) {
		sample->pid = (s32)cursor__u32(&cursor);
		sample->tid = (s32)cursor__u32(&cursor);
	}
	sample->time = take_if(&cursor, type & PERF_SAMPLE_TIME);
	sample->id = take_if(&cursor, type & PERF_SAMPLE_ID);
	take_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = (s32)cursor__u32(&cursor);
		cursor__u32(&cursor);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor__u64(&cursor);
	return true;
}

void sample__put_trailer(const struct sample *sample, const struct evsel *evsel, struct outbuf *out)
{
	const u64 type = evsel->attr.sample_id_all ? evsel->attr.sample_type : 0;

	if (type & PERF_SAMPLE_TID) {
		outbuf__put_u32(out, (u32)sample->pid);
		outbuf__put_u32(out, (u32)sample->tid);
	}
	if (type & PERF_SAMPLE_TIME)
		outbuf__put_u64(out, sample->time);
	if (type & PERF_SAMPLE_ID)
		outbuf__put_u64(out, sample->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		outbuf__put_u64(out, sample->id);
	if (type & PERF_SAMPLE_CPU) {
		outbuf__put_u32(out, (u32)sample->cpu);
		outbuf__put_u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		outbuf__put_u64(out, sample->id);
}
