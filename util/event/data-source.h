/* PERF_SAMPLE_DATA_SRC as text: where a memory access was served from. */
#pragma once

#include "util/base/outbuf.h"

void data_source__format_level(u64 data_src, struct outbuf *out);
void data_source__format_snoop(u64 data_src, struct outbuf *out);
void data_source__format_tlb(u64 data_src, struct outbuf *out);
void data_source__format_lock(u64 data_src, struct outbuf *out);
void data_source__format_blocked(u64 data_src, struct outbuf *out);

/* "4K", or "N/A" for zero. */
void format_page_size(u64 size, struct outbuf *out);

/* All of it: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void data_source__format(u64 data_src, struct outbuf *out);
