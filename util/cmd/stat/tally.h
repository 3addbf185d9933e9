/*
 * Counts as they are shown: a line for each event, a bin for each CPU, core, thread or the like, and a cell where they
 * meet. Cells are scaled for multiplexing, and averaged over the runs that were added.
 */
#pragma once

#include "util/base/statistics.h"
#include "util/cmd/stat/counts.h"
#include "util/cmd/stat/domains.h"
#include "util/perf-data/topology.h"

/* Recordings store these numbers. */
enum aggregation {
	PER_CPU = 0,
	OVERALL = 1,
	PER_SOCKET = 2,
	PER_DIE = 3,
	PER_CORE = 4,
	PER_THREAD = 5,
	PER_NODE = 6,
	PER_CLUSTER = 7,
	PER_CACHE = 8,
	AGGREGATION_COUNT,
};

#define NO_LINE UINT32_MAX

struct tally_line {
	const struct evsel *evsel; /* the first, of those that were merged */
	char *name;
	u32 supported;                       /* how many of those */
	u32 first_in_cgroup, next_in_cgroup; /* lines */
};

struct tally_cell {
	struct spread count;
	u64 enabled_ns, running_ns; /* over all runs */
	u64 on_kind_ns;             /* over all runs, for an event of one kind of core: the CPU time there */
	u32 slots;                  /* in a run */
	double pending;             /* the sum of the run that is being added */
};

struct bin {
	u64 key;
	char label[56];
	struct counted_thread thread;
	struct tally_cell *cells; /* by line */
};

struct tally_rules {
	enum aggregation aggregation;
	const cpu_places *places;
	const struct cpu_domains *domains;
	bool scale, merge_uncore, merge_hybrid;
};

struct tally {
	struct tally_rules rules;
	VEC(struct tally_line) lines;
	u32_vec line_of;        /* by evsel index */
	VEC(struct bin *) bins; /* in the order of their keys */
	struct hashmap bins_by_key;
	struct spread elapsed_ns;
};

/* Adds a run: all of the counts, or with `interval` those since counts__advance(). Set `rules` first. */
void tally__add(struct tally *tally, const struct counts *counts, bool interval, u64 elapsed_ns);

/* Empties it. It can be used again. */
void tally__clear(struct tally *tally);
