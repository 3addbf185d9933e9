/* The parts of sample__parse() that a loop over many samples inlines. */
#pragma once

#include "util/base/cursor.h"
#include "util/event/sample.h"

#define PLAIN_SAMPLE_FIELDS                                                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |             \
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |       \
	 PERF_SAMPLE_RAW)

static inline void sample__take_header(struct sample *sample, const struct evsel *evsel, const struct record *record)
{
	sample->period = evsel->attr.freq || !evsel->attr.sample_period ? 1 : evsel->attr.sample_period;
	sample->misc = record->misc;
	sample->cpumode = record__cpumode(record);
}

static inline u64 next_word(const u8 **at)
{
	*at += sizeof(u64);
	return load_u64(*at - sizeof(u64));
}

/* The fields up to the period, which fill evsel->sample_min_size. */
static inline void sample__take_fixed_fields(struct sample *sample, const struct record *record, u64 type)
{
	const u8 *at = (const u8 *)(record + 1);

	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = next_word(&at);
	if (likely(type & PERF_SAMPLE_IP))
		sample->ip = next_word(&at);
	if (likely(type & PERF_SAMPLE_TID)) {
		sample->pid = (s32)load_u32(at);
		sample->tid = (s32)load_u32(at + sizeof(u32));
		at += sizeof(u64);
	}
	if (likely(type & PERF_SAMPLE_TIME))
		sample->time = next_word(&at);
	if (unlikely(type & PERF_SAMPLE_ADDR))
		sample->addr = next_word(&at);
	if (type & PERF_SAMPLE_ID)
		sample->id = next_word(&at);
	if (unlikely(type & PERF_SAMPLE_STREAM_ID))
		at += sizeof(u64);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = (s32)load_u32(at);
		at += sizeof(u64);
	}
	if (likely(type & PERF_SAMPLE_PERIOD))
		sample->period = load_u64(at);
}

static inline void sample__take_chain_and_payload(struct sample *sample, const struct record *record, u64 type,
                                                  struct cursor *cursor)
{
	sample->chain_offset = (u16)(cursor->at - (const u8 *)record);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		const u64 length = cursor__u64(cursor);

		sample->chain = cursor__take_array(cursor, length, sizeof(u64));
		sample->chain_length = (u32)length;
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor__u32(cursor);
		sample->raw = cursor__take(cursor, sample->raw_size);
	}
}

/* Parses one sample after another. Most lack most fields, which then stay blank. A zeroed one is ready. */
struct sample_parser {
	struct sample sample;
	u64 type;
	bool is_plain; /* `sample` holds no other fields than the plain ones of `type` */
};

/* As sample__parse(). */
static inline __attribute__((always_inline)) bool
sample_parser__next(struct sample_parser *parser, const struct evsel *evsel, const struct record *record)
{
	const u64 type = evsel->attr.sample_type;
	struct sample *sample = &parser->sample;

	if (unlikely(type != parser->type || !parser->is_plain || record->size < evsel->sample_min_size)) {
		parser->type = type;
		parser->is_plain = !(type & ~(u64)PLAIN_SAMPLE_FIELDS) && record->size >= evsel->sample_min_size;
		return sample__parse(sample, evsel, record);
	}

	const u8 *start = (const u8 *)record;
	struct cursor cursor = { .at = start + evsel->sample_min_size, .end = start + record->size };

	sample__take_header(sample, evsel, record);
	sample__take_fixed_fields(sample, record, type);
	sample__take_chain_and_payload(sample, record, type, &cursor);
	sample->user_regs_offset = sample->stack_end_offset = (u16)(cursor.at - start);
	return !cursor.failed;
}
