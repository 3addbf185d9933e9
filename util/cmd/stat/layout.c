#include "util/cmd/stat/layout.h"

#include "util/base/csv.h"
#include "util/base/text.h"

#define LEAST_UNIT_WIDTH 4
#define LEAST_NAME_WIDTH 32

static const struct bin_kind bin_kinds[AGGREGATION_COUNT] = {
	[PER_CPU] = { "cpu", 6, false },         [PER_SOCKET] = { "socket", 6, true },
	[PER_DIE] = { "die", 12, true },         [PER_CORE] = { "core", 18, true },
	[PER_NODE] = { "node", 6, true },        [PER_THREAD] = { "thread", 0, false },
	[PER_CLUSTER] = { "cluster", 20, true }, [PER_CACHE] = { "cache", 20, true },
};

struct stat_table stat_table__lay_out(const struct tally *tally, const struct row_style *style, struct outbuf *out)
{
	struct stat_table table = {
		tally, style, &bin_kinds[tally->rules.aggregation], LEAST_UNIT_WIDTH, LEAST_NAME_WIDTH, false, out
	};

	vec_for_each(line, &tally->lines) {
		table.unit_width = MAX(table.unit_width, (int)strlen(line->evsel->counting.unit ?: ""));
		if (style->figures->plan.metrics.count)
			table.name_width = MAX(table.name_width, (int)strlen(line->name));
		table.has_cgroups |= line->evsel->cgroup != NULL;
	}
	return table;
}

void stat_table__start_heading(const struct stat_table *table)
{
	if (table->style->is_interval)
		outbuf__printf(table->out, "#%15s ", "time");
	if (table->tally->rules.aggregation == PER_THREAD)
		outbuf__printf(table->out, "%*s-%-7s ", COMM_SIZE, "comm", "pid");
	else if (table->kind->name)
		outbuf__printf(table->out, "%-*s %s", table->kind->width, table->kind->name,
		               table->kind->shows_cpus ? "cpus " : "");
}

void stat_table__start_text(const struct stat_table *table, const struct bin *bin, u32 cpus)
{
	struct outbuf *out = table->out;

	if (table->style->is_interval) {
		outbuf__put_time(out, table->style->time_ns, 6, true);
		outbuf__putc(out, ' ');
	}
	if (table->tally->rules.aggregation == PER_THREAD) {
		outbuf__put_name_padded(out, bin->thread.comm, COMM_SIZE);
		outbuf__printf(out, "-%-7d ", bin->thread.tid);
	} else if (table->kind->name) {
		outbuf__printf(out, "%-*s ", table->kind->width, bin->label);
	}
	if (table->kind->shows_cpus)
		outbuf__printf(out, "%4u ", cpus);
}

void stat_table__put_field(const struct stat_table *table, const char *name)
{
	csv__put_name(table->out, name, table->style->separator);
	outbuf__puts(table->out, table->style->separator);
}

void stat_table__start_csv(const struct stat_table *table, const struct bin *bin, u32 cpus)
{
	const struct row_style *style = table->style;

	if (style->is_interval)
		outbuf__put_time(table->out, style->time_ns, 0, true);
	if (style->is_interval || style->is_summary)
		outbuf__printf(table->out, "%s%s", style->is_summary ? "summary" : "", style->separator);
	if (table->kind->name)
		stat_table__put_field(table, bin->label);
	if (table->kind->shows_cpus)
		outbuf__printf(table->out, "%u%s", cpus, style->separator);
}

struct json stat_table__start_json(const struct stat_table *table, const struct bin *bin, u32 cpus)
{
	const char *label = bin->label;
	struct json json = { .out = table->out, .style = JSON_SPACED };

	json__open(&json, NULL, '{');
	if (table->style->is_interval)
		outbuf__put_time(json__value(&json, "interval"), table->style->time_ns, 0, true);
	if (table->kind->name)
		json__string(&json, table->kind->name,
		             table->tally->rules.aggregation == PER_CPU ? after_prefix(label, "CPU") : label);
	if (table->kind->shows_cpus)
		json__unsigned(&json, "aggregate-number", cpus);
	return json;
}
