#include "util/report/ignored-options.h"

void report__warn_about_ignored(const struct report *report, struct cli *cli)
{
	const bool reads_stacks = report->profile->options.stacks || report->has_parent_pattern;

	warn_about_ignored(cli,
	                   { !reads_stacks, STACK_OPTIONS " --children --inverted",
	                     "when no call chains are shown. They need samples taken with -g." },
	                   { report->graph.style == GRAPH_NONE, "--inverted", "with -g none. Leave out one of them." },
	                   { report->children, "--no-children", "with the field children. Leave out one of them." },
	                   { !key_list__has(&report->keys, KEY_TIME), "--time-quantum",
	                     "without the key time. Add --sort +time." });
}
