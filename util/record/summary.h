/* What the recorder counts, and says at the end. */
#pragma once

#include "util/record/writer.h"
#include "util/resolve/quality.h"

/* What has been written. The times are those of the current file. */
struct record_totals {
	u64 count, first_time, last_time;
	struct stack_quality quality;
	u64 raw_dumps;
	u64 finished_bytes, record_bytes; /* of the finished files, and of their records before compression */
	bool full;                        /* --max-size is reached */
};

static inline void record_totals__add_sample(struct record_totals *totals, u64 time, struct stack_verdict verdict,
                                             const struct evsel *evsel)
{
	totals->count++;
	totals->first_time = totals->first_time ? MIN(totals->first_time, time) : time;
	totals->last_time = MAX(totals->last_time, time);
	stack_quality__count(&totals->quality, verdict, evsel);
}

void print_record_summary(const struct record_totals *totals, const struct record_writer_options *options,
                          const struct session *session, const char *path);
