/* FEATURE_NUMA_TOPOLOGY: each node's memory and CPUs. */
#pragma once

#include "util/perf-data/header.h"

/* Describes the running machine. A kernel without NUMA gets no such feature. */
void features__describe_nodes(struct features *features);

/* Gives each CPU's node, by CPU number. A CPU beyond the end is on node 0. */
void header__cpu_nodes(const struct header *header, u32_vec *nodes);
