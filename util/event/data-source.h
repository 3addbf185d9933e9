/* PERF_SAMPLE_DATA_SRC: where a memory access was served from. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/outbuf.h"

#define DATA_SOURCE(value, name, bits) ((value) >> PERF_MEM_##name##_SHIFT & (BIT(bits) - 1))

/* Newer than some system headers. */
#define SNOOPX_PEER 2

/* The kernel's PERF_MEM_LVLNUM_ numbers. */
enum memory_level {
	LEVEL_UNKNOWN,
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_L2_BUFFER,
	LEVEL_MEMORY_SIDE_CACHE,
	LEVEL_UNCACHED = 8,
	LEVEL_CXL,
	LEVEL_IO,
	LEVEL_ANY_CACHE,
	LEVEL_L1_BUFFER,
	LEVEL_RAM,
	LEVEL_PMEM,
};

/* Drivers give a level as a number, as older bits, or as both. */
enum memory_level data_source__level(u64 data_src);

/* Whether it came from beyond this core's last cache and node. */
bool data_source__is_remote(u64 data_src);

/* Whether the level is one that it missed, not the one that served it. */
static inline bool data_source__missed(u64 data_src)
{
	return (DATA_SOURCE(data_src, LVL, 14) & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS;
}

void data_source__format_level(u64 data_src, struct outbuf *out);
void data_source__format_snoop(u64 data_src, struct outbuf *out);
void data_source__format_tlb(u64 data_src, struct outbuf *out);
void data_source__format_lock(u64 data_src, struct outbuf *out);
void data_source__format_blocked(u64 data_src, struct outbuf *out);

/* "4K", or "N/A" for zero. */
void format_page_size(u64 size, struct outbuf *out);

/* All of it: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void data_source__format(u64 data_src, struct outbuf *out);
