#include "util/report/ignored-options.h"

void report__warn_about_ignored(const struct report *report, struct cli *cli)
{
	const bool reads_stacks =
		report->profile->options.stacks || report->has_parent_pattern || report->has_callee_pattern;
	bool has_waits = false;
	u32 columns = 0;

	vec_for_each(series, &report->profile->series)
		has_waits |= series__has_blockers(series);
	for (u32 first = 0, count; first < report->profile->series.count; first += count) {
		count = report__series_in_table(report, first);
		columns = MAX(columns, count);
	}

	warn_about_ignored(cli,
	                   { !reads_stacks && !has_waits, STACK_OPTIONS " --children --inverted",
	                     "when no call chains are shown. They need samples taken with -g." },
	                   { report->graph.style == GRAPH_NONE, "--inverted", "with -g none. Leave out one of them." },
	                   { report->children, "--no-children", "with the field children. Leave out one of them." },
	                   { !key_list__has(&report->keys, KEY_TIME), "--time-quantum --ns",
	                     "without the key time. Add --sort +time." },
	                   { (u32)report->request->leading_column >= columns, "--group-sort-idx",
	                     "when no table has that many events. Add --group." },
	                   { !report->fields.count, "--raw-trace", "when no key is a tracepoint's." },
	                   { !report->thread_counts, "--pretty", "without -T." });
}
