#include "util/cmd/ftrace/graph.h"

#include <math.h>

#include "util/base/text.h"

struct graph_reader {
	timed_call_fn *take;
	void *context;
};

// As in " 1) + 82.573 us   |    leaf();" or " 1) * 10781.61 us |  } /* caller [module] */".
void graph__read_line(char *line, timed_call_fn *take, void *context)
{
	char *unit = strstr(line, " us "), *bar = unit ? strchr(unit, '|') : NULL, *number = unit;

	if (!bar)
		return;
	while (number > line && number[-1] != ' ')
		number--;

	char *name = bar + 1 + strspn(bar + 1, " }/*");
	size_t length = strcspn(name, " (");
	const double us = strtod(number, NULL);

	if (starts_with(name + length, " ["))
		length += strcspn(name + length, "]") + !!strchr(name + length, ']');
	name[length] = '\0';
	if (length && us >= 0 && us < 1e15)
		take(context, name, (u64)llround(us * NSEC_PER_USEC));
}

static int read_lines(void *context, char *lines, UNUSED struct error *err)
{
	const struct graph_reader *reader = context;

	while (lines)
		graph__read_line(strsep(&lines, "\n"), reader->take, reader->context);
	return 0;
}

int graph__time_calls(struct tracer_options *options, char *const *command, timed_call_fn *take, void *context,
                      int *status, struct error *err)
{
	const struct trace_reader reader = { &(struct graph_reader){ take, context }, read_lines };

	options->tracer = GRAPH_TRACER;
	options->inherit = !options->target.tids;
	return tracer_options__parse(options, GRAPH_TRACER, "tail,verbose=0", err)
	               ?: tracer__run(options, command, &reader, status, err);
}

#define TABLE_ROW struct function_time
const struct table_column function_time_columns[] = {
	TABLE_COLUMN("total", total_us, THOUSANDTHS, "", 12, ""),
	TABLE_COLUMN("avg", mean_us, THOUSANDTHS, " ", 10, ""),
	TABLE_COLUMN("max", longest_us, THOUSANDTHS, " ", 10, ""),
	TABLE_COLUMN("count", count, PLAIN, " ", 10, ""),
	TABLE_COLUMN("name", name, PLAIN, "   ", 0, ""),
	{ 0 },
};

void function_times__add(void *function_times, const char *function, u64 ns)
{
	struct function_times *times = function_times;
	const u32 id = interner__add(&times->names, function, strlen(function));
	struct function_time *row = vec_item_for(&times->rows, id);
	const double us = (double)ns / NSEC_PER_USEC;

	row->name = interner__bytes(&times->names, id);
	row->total_us += us;
	row->mean_us = row->total_us / (double)++row->count;
	row->longest_us = MAX(row->longest_us, us);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct function_time *)a)->name, ((const struct function_time *)b)->name);
}

void function_times__format(struct function_times *times, const struct table_style *style, struct outbuf *out)
{
	const struct text_table table = {
		.columns = function_time_columns, .style = *style, .order = "total", .break_tie = compare_names
	};

	text_table__sort(&table, &times->rows);
	outbuf__puts(out, "# Total (us)   Avg (us)   Max (us)      Count   Function\n");
	vec_for_each(row, &times->rows)
		text_table__put_row(&table, row, out);
}

void function_times__free(struct function_times *times)
{
	interner__free(&times->names);
	vec_free(&times->rows);
}
