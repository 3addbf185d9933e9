#include "util/report/report.h"

static int show_branch_history(void *target, UNUSED const char *value, struct error *err)
{
	return graph_options__parse(&((struct report_request *)target)->graph, "callee,address,branch", err);
}

static int hide_graphs(void *target, UNUSED const char *value, struct error *err)
{
	return graph_options__parse(&((struct report_request *)target)->graph, "none", err);
}

#define OPTION_STRUCT struct report_request
const struct option report_option_table[] = {
	OPT_GROUP("Rows and columns"),
	OPT_STRING('s', "sort", sort, "key,...", "what makes a row: comm, pid, dso, sym, srcline and more"),
	OPT_BOOL('n', "show-nr-samples", show_samples, "add a column of sample counts"),
	OPT_BOOL(0, "show-total-period", show_period, "add a column of event counts"),
	OPT_DOUBLE(0, "percent-limit", percent_limit, "percent", "hide rows below this"),
	OPT_INCLUDE(percentage_option_table, relative),
	OPT_TRISTATE(0, "group", group, "show events side by side"),
	OPT_INT(0, "group-sort-idx", leading_column, 0, "n", "order a group's rows by this event; the first is 0"),
	OPT_BOOL('H', "hierarchy", hierarchy, "nest the rows, a level for each sort key"),
	OPT_BOOL(0, "raw-trace", raw_fields, "show tracepoints as columns of plain numbers"),
	OPT_GROUP("Stacks"),
	OPT_TRISTATE(0, "children", children, "count a sample for its callers too (default)"),
	OPT_CALLBACK(0, "no-call-graph", NONE, hide_graphs, NULL, "show no graph under the rows"),
	OPT_STRING(0, "ignore-callees", ignored_callees, "regex", "count what these functions call as their own"),
	OPT_CALLBACK(0, "branch-history", NONE, show_branch_history, NULL, "begin each stack with the last branches"),
	OPT_END,
};
