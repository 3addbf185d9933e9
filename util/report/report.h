/* What a report is asked to show, and how that turns into a profile and tables for the recordings at hand. */
#pragma once

#include "util/report/call-tree.h"
#include "util/session/analysis.h"

/* As typed. */
struct report_request {
	string_vec inputs;
	const char *sort, *fields, *parent, *ignored_callees;
	const char *sockets, *parallelisms; /* lists of the only ones to keep */
	const char *usual_sort;             /* from the config: not for branches or memory accesses */
	struct filter_options filter;
	struct graph_options graph;
	bool graph_requested;
	enum tristate children, branches, group, skips_empty;
	bool memory, latency, no_inlines, hierarchy, exclude_other, relative;
	bool addresses;   /* for annotation */
	bool interactive; /* keep what it takes to zoom, to sort anew and to annotate */
	bool show_samples, show_period, show_cpu_modes, show_threads;
	bool raw_threads, raw_fields, nanoseconds, header_details;
	int leading_column, count_limit;
	double percent_limit;
	u64 time_quantum;
};

/* What report and top share. */
extern const struct option report_option_table[];

struct report {
	const struct report_request *request;
	struct profile *profile;
	struct key_list keys, columns, order;
	struct key_list default_keys;
	struct field_keys fields;
	int_vec sockets, parallelisms;
	struct graph_options graph; /* GRAPH_NONE when none are shown */
	bool children;
	bool has_default_keys;
	bool has_own_order;                  /* the user gave the sums their places */
	struct thread_counts *thread_counts; /* NULL unless they are shown */
	regex_t parent_pattern, callee_pattern;
	bool has_parent_pattern, has_callee_pattern;
};

/* Reads every input. `headers`, if given, gets the text of each recording's header. Free the report even on failure. */
int report__load(struct report *report, const struct report_request *request, struct analysis *analysis,
                 struct outbuf *headers, struct error *err);
void report__free(struct report *report);

/* Instead, for a live session: makes the profile and attaches the session to it. */
int report__attach(struct report *report, const struct report_request *request, struct session *session,
                   struct error *err);

/* Changes the keys to those of `sort`, which the profile must have kept. Changes nothing on failure. */
int report__sort_anew(struct report *report, const char *sort, struct error *err);

/* Whether any series in the table that starts with `first` has samples. */
bool report__has_samples(const struct report *report, u32 first);

/* The series that share a table with `first`: its group, or all with --group. Returns how many there are. */
u32 report__series_in_table(const struct report *report, u32 first);

/*
 * The first series of the next table that has samples, or of the one before, going round; `first` itself if there is
 * no other. UINT32_MAX asks for the very first.
 */
u32 report__next_table(const struct report *report, u32 first, bool forward);

/* `series` must have room for them, and outlive the table. Keys that say nothing of these series are left out. */
struct table_options report__table_options(const struct report *report, u32 first, u32 *series);

/* Orders the table by Self or by Children, if it has both and the user has chosen no order. */
void report__order_rows(const struct report *report, bool by_self, struct table_options *options);
void report__build_table(const struct report *report, u32 first, u32 *series, struct table *table);
