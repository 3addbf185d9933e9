#include "util/cmd/stat/rows.h"

#include <math.h>

#include "util/base/csv.h"
#include "util/base/json.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/cmd/stat/tally.h"

#define COUNT_WIDTH 18
#define LEAST_UNIT_WIDTH 4
#define NAME_WIDTH 32
#define CGROUP_WIDTH 16
#define METRIC_UNIT_WIDTH 26
#define METRIC_WIDTH (12 + METRIC_UNIT_WIDTH)
#define SECOND_METRIC_INDENT 49

static const struct bin_kind {
	const char *name;
	int width;
	bool shows_cpus; /* and keeps the rows of a bin together */
} bin_kinds[AGGREGATION_COUNT] = {
	[PER_CPU] = { "cpu", 6, false },   [PER_SOCKET] = { "socket", 6, true }, [PER_DIE] = { "die", 12, true },
	[PER_CORE] = { "core", 18, true }, [PER_NODE] = { "node", 6, true },     [PER_THREAD] = { "thread", 0, false },
};

struct stat_table {
	const struct tally *tally;
	const struct row_style *style;
	const struct bin_kind *kind;
	int unit_width;
	bool has_cgroups;
	struct outbuf *out;
};

struct stat_row {
	const struct bin *bin;
	const char *name, *unit, *cgroup;
	const char *absence; /* stands in for the value, or is NULL */
	double value, spread_percent, running_percent;
	int decimals;
	u32 cpus;
	u64 running_ns;
	bool multiplexed;
	struct metric metrics[MAX_METRICS];
	size_t metric_count;
};

static int decimals_of(const struct metric *metric)
{
	return metric->style == METRIC_QUANTITY ? 3 : 2;
}

static void put_text_prefix(const struct stat_table *table, const struct stat_row *row)
{
	struct outbuf *out = table->out;

	if (table->style->is_interval) {
		outbuf__put_time(out, table->style->time_ns, 6, true);
		outbuf__putc(out, ' ');
	}
	if (table->tally->rules.aggregation == PER_THREAD) {
		outbuf__put_name_padded(out, row->bin->thread.comm, COMM_SIZE);
		outbuf__printf(out, "-%-7d ", row->bin->thread.tid);
	} else if (table->kind->name) {
		outbuf__printf(out, "%-*s ", table->kind->width, row->bin->label);
	}
	if (table->kind->shows_cpus)
		outbuf__printf(out, "%4u ", row->cpus);
}

static void put_text_metric(const struct metric *metric, struct outbuf *out)
{
	static const char *const endings[] = { [METRIC_QUANTITY] = "", [METRIC_RATIO] = " ", [METRIC_PERCENT] = "%" };
	const char *ending = endings[metric->style];

	outbuf__printf(out, " # %*.*f%s %-*s", 8 - (int)strlen(ending), decimals_of(metric), metric->value, ending,
	               METRIC_UNIT_WIDTH, metric->unit);
}

static void put_text_row(const struct stat_table *table, const struct stat_row *row)
{
	struct outbuf *out = table->out;

	put_text_prefix(table, row);
	if (row->absence)
		outbuf__printf(out, "%*s ", COUNT_WIDTH, row->absence);
	else
		outbuf__printf(out, table->style->group_digits ? "%'*.*f " : "%*.*f ", COUNT_WIDTH, row->decimals,
		               row->value);
	outbuf__put_name_padded(out, row->unit, -table->unit_width);
	outbuf__putc(out, ' ');
	outbuf__put_name_padded(out, row->name, -NAME_WIDTH);
	if (table->has_cgroups) {
		outbuf__putc(out, ' ');
		outbuf__put_name_padded(out, row->cgroup, -CGROUP_WIDTH);
	}
	outbuf__fill(out, ' ', row->metric_count ? 0 : METRIC_WIDTH);
	for (size_t i = 0; i < row->metric_count; i++) {
		if (i) {
			outbuf__putc(out, '\n');
			put_text_prefix(table, row);
			outbuf__fill(out, ' ', SECOND_METRIC_INDENT);
		}
		put_text_metric(&row->metrics[i], out);
	}
	if (row->spread_percent > 0)
		outbuf__printf(out, "  ( +-%6.2f%% )", row->spread_percent);
	if (row->multiplexed)
		outbuf__printf(out, "  (%.2f%%)", row->running_percent);
	outbuf__putc(out, '\n');
}

static void put_csv_name(const struct stat_table *table, const char *name)
{
	csv__put_name(table->out, name, table->style->separator);
	outbuf__puts(table->out, table->style->separator);
}

static void put_csv_prefix(const struct stat_table *table, const struct stat_row *row)
{
	const struct row_style *style = table->style;

	if (style->is_interval)
		outbuf__put_time(table->out, style->time_ns, 0, true);
	if (style->is_interval || style->is_summary)
		outbuf__printf(table->out, "%s%s", style->is_summary ? "summary" : "", style->separator);
	if (table->kind->name)
		put_csv_name(table, row->bin->label);
	if (table->kind->shows_cpus)
		outbuf__printf(table->out, "%u%s", row->cpus, style->separator);
}

static void put_csv_row(const struct stat_table *table, const struct stat_row *row)
{
	const char *separator = table->style->separator;
	const int count_fields = 5 + table->has_cgroups + table->style->shows_spread;
	struct outbuf *out = table->out;

	put_csv_prefix(table, row);
	if (row->absence)
		outbuf__printf(out, "%s%s", row->absence, separator);
	else
		outbuf__printf(out, "%.*f%s", row->decimals, row->value, separator);
	put_csv_name(table, row->unit);
	put_csv_name(table, row->name);
	if (table->has_cgroups)
		put_csv_name(table, row->cgroup);
	if (table->style->shows_spread)
		outbuf__printf(out, "%.2f%%%s", row->spread_percent, separator);
	outbuf__printf(out, "%" PRIu64 "%s%.2f%s", row->running_ns, separator, row->running_percent, separator);
	if (!row->metric_count)
		outbuf__printf(out, "%s\n", separator);
	for (const struct metric *metric = row->metrics; metric < row->metrics + row->metric_count; metric++) {
		if (metric > row->metrics) {
			put_csv_prefix(table, row);
			for (int i = 0; i < count_fields; i++)
				outbuf__puts(out, separator);
		}
		outbuf__printf(out, "%.*f%s%s\n", decimals_of(metric), metric->value, separator, metric->unit);
	}
}

static struct json open_json_row(const struct stat_table *table, const struct stat_row *row)
{
	const char *label = row->bin->label;
	struct json json = { .out = table->out, .style = JSON_SPACED };

	json__open(&json, NULL, '{');
	if (table->style->is_interval)
		outbuf__put_time(json__value(&json, "interval"), table->style->time_ns, 0, true);
	if (table->kind->name)
		json__string(&json, table->kind->name,
		             table->tally->rules.aggregation == PER_CPU ? after_prefix(label, "CPU") : label);
	if (table->kind->shows_cpus)
		json__unsigned(&json, "aggregate-number", row->cpus);
	return json;
}

static void put_json_row(const struct stat_table *table, const struct stat_row *row)
{
	struct json json = open_json_row(table, row);

	if (row->absence)
		json__string(&json, "counter-value", row->absence);
	else
		json__printf(&json, "counter-value", "\"%f\"", row->value);
	json__string(&json, "unit", row->unit);
	json__string(&json, "event", row->name);
	if (table->has_cgroups)
		json__string(&json, "cgroup", row->cgroup);
	if (table->style->shows_spread)
		json__printf(&json, "variance", "%.2f", row->spread_percent);
	json__unsigned(&json, "event-runtime", row->running_ns);
	json__printf(&json, "pcnt-running", "%.2f", row->running_percent);
	for (size_t i = 0; i < MAX(row->metric_count, 1); i++) {
		if (i)
			json = open_json_row(table, row);
		json__printf(&json, "metric-value", "\"%f\"", row->metrics[i].value);
		json__string(&json, "metric-unit", row->metrics[i].unit ?: "");
		json__close(&json, '}');
		outbuf__putc(table->out, '\n');
	}
}

static void put_row(const struct stat_table *table, const struct bin *bin, size_t index)
{
	const struct tally_line *line = &table->tally->lines.items[index];
	const struct evsel_counting *counting = &line->evsel->counting;
	const struct tally_cell *cell = &bin->cells[index];
	const double scale = counting->scale ?: 1;
	const bool multiplexed = cell->running_ns < cell->enabled_ns;

	/* An event has no row for the CPUs that its PMU does not serve. */
	if (table->kind->name && line->supported &&
	    (!cell->count.count || (table->style->hides_idle && !cell->count.mean)))
		return;

	struct stat_row row = {
		.bin = bin,
		.name = line->name,
		.unit = counting->unit ?: "",
		.cgroup = line->evsel->cgroup ?: "",
		.absence = !line->supported   ? "<not supported>"
		           : cell->running_ns ? NULL
		                              : "<not counted>",
		.value = cell->count.mean * scale,
		.decimals = scale == floor(scale) ? 0 : 2,
		.spread_percent = spread__percent(&cell->count),
		.cpus = cell->slots,
		.running_ns = cell->running_ns / MAX(cell->count.count, 1),
		.multiplexed = multiplexed,
		.running_percent = multiplexed ? percent_of(cell->running_ns, cell->enabled_ns) : 100,
	};

	row.metric_count = metrics__derive(table->tally, bin, index, row.metrics);
	if (table->style->json)
		put_json_row(table, &row);
	else if (table->style->separator)
		put_csv_row(table, &row);
	else
		put_text_row(table, &row);
}

/* CPUs come in their order, and threads with the largest count first. */
static void put_rows_of_line(const struct stat_table *table, size_t line)
{
	const struct tally *tally = table->tally;
	auto_free struct keyed *order = xcalloc(tally->bins.count, sizeof(*order));

	for (size_t i = 0; i < tally->bins.count; i++)
		order[i] = (struct keyed){ ~(u64)MIN(tally->bins.items[i]->cells[line].count.mean, 0x1p63), i };
	if (tally->rules.aggregation == PER_THREAD)
		sort_keyed(order, tally->bins.count);
	for (size_t i = 0; i < tally->bins.count; i++)
		put_row(table, tally->bins.items[order[i].value], line);
}

static struct stat_table lay_out(const struct tally *tally, const struct row_style *style, struct outbuf *out)
{
	struct stat_table table = { tally, style, &bin_kinds[tally->rules.aggregation], LEAST_UNIT_WIDTH, false, out };

	vec_for_each(line, &tally->lines) {
		table.unit_width = MAX(table.unit_width, (int)strlen(line->evsel->counting.unit ?: ""));
		table.has_cgroups |= line->evsel->cgroup != NULL;
	}
	return table;
}

void rows__format(const struct tally *tally, const struct row_style *style, struct outbuf *out)
{
	const struct stat_table table = lay_out(tally, style, out);

	if (!table.kind->shows_cpus) {
		for (size_t line = 0; line < tally->lines.count; line++)
			put_rows_of_line(&table, line);
		return;
	}
	vec_for_each(bin, &tally->bins) {
		for (size_t line = 0; line < tally->lines.count; line++)
			put_row(&table, *bin, line);
	}
}

void rows__format_heading(const struct tally *tally, struct outbuf *out)
{
	const struct stat_table table = lay_out(tally, NULL, out);

	outbuf__printf(out, "#%15s ", "time");
	if (tally->rules.aggregation == PER_THREAD)
		outbuf__printf(out, "%*s-%-7s ", COMM_SIZE, "comm", "pid");
	else if (table.kind->name)
		outbuf__printf(out, "%-*s %s", table.kind->width, table.kind->name,
		               table.kind->shows_cpus ? "cpus " : "");
	outbuf__printf(out, "%*s %-*s events\n", COUNT_WIDTH, "counts", table.unit_width, "unit");
}
