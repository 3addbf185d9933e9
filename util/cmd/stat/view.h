/* Shows intervals and totals, whether they are counted now or come from a recording. */
#pragma once

#include <locale.h>

#include "util/cli/options.h"
#include "util/cmd/stat/counts.h"
#include "util/cmd/stat/rows.h"

struct view_options {
	const char *path; /* the command's -o */
	bool append;
	int log_fd;
	const char *separator;
	bool json;
	enum tristate big_numbers, scale, metric_only;
	bool per[AGGREGATION_COUNT];
	int cache_level; /* zero for the last */
	bool no_merge, hybrid_merge;
	bool summary, no_csv_summary, clears_screen;
	bool lists_runs; /* the command's --table */
};

#define VIEW_OPTIONS_INIT                                                                                              \
	{                                                                                                              \
		.log_fd = -1                                                                                           \
	}

extern const struct option view_option_table[];

/* What is wrong with the options, or NULL. */
const char *view_options__find_conflict(const struct view_options *options);
enum aggregation view_options__aggregation(const struct view_options *options, enum aggregation fallback);

struct stat_view {
	const struct view_options *options;
	int fd;
	bool silent;       /* prints nothing */
	bool has_old_text; /* which goes once there is something to replace it */
	locale_t numbers;
	struct row_style style;
	struct outbuf out;

	/* The caller fills these, as far as they are needed. */
	cpu_places places;
	struct cpu_domains domains;
	struct figure_rules figures;

	bool has_heading; /* which CSV gets once */
	struct tally total;
	u64_vec run_times_ns;
	u64 intervals;
};

/* `view` starts out zeroed. Close it even on failure. */
int view__open(struct stat_view *view, const struct view_options *options, struct error *err);
void view__close(struct stat_view *view);

/* Call it once, when it is sure that counts will come. */
int view__begin(struct stat_view *view, const struct evlist *evlist, enum aggregation aggregation, struct error *err);

/* Shows the counts since the last interval, and starts the next. */
int view__show_interval(struct stat_view *view, struct counts *counts, u64 time_ns, u64 length_ns, struct error *err);

void view__add_run(struct stat_view *view, const struct counts *counts, u64 elapsed_ns);

/* Shows the runs that were added, and forgets them. `times` may be NULL. */
int view__show_total(struct stat_view *view, const char *subject, const struct cpu_times *times, struct error *err);

/* Whether a notice on stderr would land among rows that a program parses. */
static inline bool view__owns_stderr(const struct stat_view *view)
{
	return view->fd == STDERR_FILENO && !row_style__is_text(&view->style);
}
