/* The options that choose how counts are shown. */
#include <ctype.h>

#include "util/base/text.h"
#include "util/cmd/stat/view.h"

static int choose_cache(void *target, const char *value, struct error *err)
{
	struct view_options *options = target;

	options->per[PER_CACHE] = true;
	options->cache_level = 0;
	if (value && (tolower((u8)*value) != 'l' || !parse_int(value + 1, &options->cache_level) ||
	              options->cache_level < 1 || options->cache_level > MAX_CACHE_LEVEL))
		return error__set(err, "--per-cache takes a level, as in --per-cache=L2, not '%s'.", value);
	return 0;
}

#define OPTION_STRUCT struct view_options
const struct option view_option_table[] = {
	OPT_GROUP("Output"),
	OPT_STRING('x', "field-separator", separator, "separator", "print CSV"),
	OPT_BOOL('j', "json-output", json, "print a JSON object for each row"),
	OPT_BOOL(0, "append", append, "add to the file of -o"),
	OPT_INT(0, "log-fd", log_fd, 0, "fd", "print to this descriptor instead of stderr"),
	OPT_TRISTATE('B', "big-num", big_numbers, "group digits as the locale does (default)"),
	OPT_TRISTATE(0, "scale", scale, "scale multiplexed counts up to the whole time (default)"),
	OPT_GROUP("Metrics"),
	OPT_TRISTATE(0, "metric-only", metric_only, "a column for each metric, and no counts"),
	OPT_GROUP("Rows"),
	OPT_BOOL('A', "no-aggr", per[PER_CPU], "a row for each CPU"),
	OPT_BOOL(0, "per-core", per[PER_CORE], "a row for each core"),
	OPT_BOOL(0, "per-cluster", per[PER_CLUSTER], "a row for each cluster of cores"),
	OPT_CALLBACK(0, "per-cache", ATTACHED, choose_cache, "Ln",
	             "a row for each cache of this level, or of the last"),
	OPT_BOOL(0, "per-die", per[PER_DIE], "a row for each die"),
	OPT_BOOL(0, "per-socket", per[PER_SOCKET], "a row for each socket"),
	OPT_BOOL(0, "per-node", per[PER_NODE], "a row for each NUMA node"),
	OPT_BOOL(0, "per-thread", per[PER_THREAD], "a row for each thread"),
	OPT_GROUP("Output"),
	OPT_BOOL(0, "summary", summary, "print the totals after the intervals"),
	OPT_BOOL(0, "no-csv-summary", no_csv_summary, "do not start those CSV rows with 'summary'"),
	OPT_BOOL(0, "interval-clear", clears_screen, "clear the screen for each interval"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

const char *view_options__find_conflict(const struct view_options *options)
{
	const bool for_programs = options->separator || options->json;
	int aggregations = 0;

	for (int i = 0; i < AGGREGATION_COUNT; i++)
		aggregations += options->per[i];
	if (aggregations > 1)
		return "-A and the --per-* options exclude each other. Choose one.";
	if (options->separator && options->json)
		return "-x and -j exclude each other.";
	if (options->separator && !*options->separator)
		return "-x needs a separator, as in -x,";
	if (options->separator && options->big_numbers == TRISTATE_ON)
		return "-B is for the table, so it does not go with -x.";
	if (for_programs && (options->lists_runs || options->clears_screen))
		return "--table and --interval-clear are for the table, so they do not go with -x or -j.";
	if (options->path && options->log_fd >= 0)
		return "-o and --log-fd exclude each other.";
	if (options->append && !options->path && options->log_fd < 0)
		return "--append needs a file for the text: -o or --log-fd.";
	return NULL;
}

enum aggregation view_options__aggregation(const struct view_options *options, enum aggregation fallback)
{
	for (enum aggregation each = 0; each < AGGREGATION_COUNT; each++) {
		if (options->per[each])
			return each;
	}
	return fallback;
}
