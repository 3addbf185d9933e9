/* perf top: a live session that feeds a report, whose profile decays and is updated at intervals. */
#pragma once

#include "util/cli/keyboard.h"
#include "util/record/live.h"
#include "util/report/report.h"

#define OWN_PROCESSES_NOTICE "Only your processes are shown: all need root, CAP_PERFMON or perf_event_paranoid 0."

struct top_options {
	struct target_options target;
	struct sampling sampling;
	struct report_request request;
	struct analysis analysis;
	u64 interval_ns;
	bool zero; /* each update forgets all earlier samples */
	bool hide_kernel, hide_user;
	const string_vec *command_line;
};

struct top_counts {
	u64 samples, kernel, idle;
};

struct top {
	struct top_options *options;
	struct live live;
	struct report report;
	bool own_processes_only; /* because the user may not watch the whole system */
	bool paused, target_ended;

	struct top_counts *counts; /* for each worker, since the last update */
	struct top_counts last;    /* in the interval that the last update ended */
	u64 last_interval_ns, last_update_ns, next_update_ns;
	u64 lost, lost_in_interval;
	size_t dsos_seen;
};

enum top_news {
	TOP_NOTHING,
	TOP_UPDATED,
	TOP_OVER, /* interrupted, or the target has gone; then its last samples have made an update */
};

/* How many work on the samples of so many CPUs, without --jobs. */
int top__threads(size_t cpus);

/* Call top__stop() even on failure. */
int top__start(struct top *top, struct top_options *options, struct error *err);

/* Samples until the next update is due and done, a key is pressed or a signal comes. */
enum top_news top__wait(struct top *top, struct keyboard *keyboard, bool may_update);
void top__stop(struct top *top);

/* Seconds, or a duration such as 500ms. */
int top__parse_interval(const char *text, u64 *ns, struct error *err);
int top__set_interval(struct top *top, const char *text, struct error *err);

/* The switches z, f, K and U, which text and the browser share. */
bool top__handle_key(struct top *top, int key);

/* "4012 samples/s  kernel: 12.5%  idle: 50.0%  lost: 0/0  [4000Hz cpu-clock]  (all, 2 CPUs)" */
void top__format_status(const struct top *top, u32 series, struct outbuf *out);

/* What the user's choice of modes hides. */
static inline void top__restrict(const struct top *top, struct zoom *zoom)
{
	zoom->no_kernel |= top->options->hide_kernel;
	zoom->no_user |= top->options->hide_user;
}
