/* FEATURE_NUMA_TOPOLOGY and FEATURE_MEMORY_TOPOLOGY: each node's memory and CPUs. */
#pragma once

#include "util/perf-data/header.h"

/* Describes the running machine. A kernel without NUMA gets no such feature. */
void features__describe_nodes(struct features *features);

/* Gives each CPU's node, by CPU number. A CPU beyond the end is on node 0. */
void header__cpu_nodes(const struct header *header, u32_vec *nodes);

/* Which physical memory lies on which node, if sysfs tells. */
void features__describe_memory(struct features *features);

struct memory_range {
	u64 start, end;
	u32 node;
};

typedef VEC(struct memory_range) memory_ranges;

/* By their starts. */
void header__memory_ranges(const struct header *header, memory_ranges *ranges);

/* NULL for an address in none. */
const struct memory_range *memory_ranges__find(const memory_ranges *ranges, u64 address);

/* For --header -I. */
void header__format_nodes(const struct header *header, struct outbuf *out);
