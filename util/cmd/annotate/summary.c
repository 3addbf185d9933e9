#include "util/cmd/annotate/summary.h"

#include "util/base/text.h"

#define LEAST_PERCENT 0.5

static int compare_shares(const void *a, const void *b)
{
	const struct line_share *left = a, *right = b;

	return left->percent != right->percent ? COMPARE(right->percent, left->percent)
	                                       : COMPARE(left->line, right->line);
}

void annotation__hottest_lines(const struct annotation *annotation, const struct annotate_options *options,
                               line_shares *shares)
{
	const struct annotation_column *column = annotation->columns.items;
	auto_hashmap struct hashmap places = { 0 };

	for (size_t i = 0; i < annotation->instructions.count; i++) {
		if (annotation->instructions.items[i].line == NO_INDEX)
			continue;

		const struct source_line *line = &annotation->lines.items[annotation->instructions.items[i].line];
		union hashmap_value *place = hashmap__slot(&places, (uintptr_t)line->file, line->number);

		if (!place->number) {
			vec_push(shares, (struct line_share){ .line = line });
			place->number = shares->count;
		}
		weight__add(&shares->items[place->number - 1].weight, column->instructions[i]);
	}
	vec_for_each(share, shares)
		share->percent = annotation_column__percent(column, share->weight, options);
	vec_sort(shares, compare_shares);
	while (shares->count && vec_last(shares)->percent <= LEAST_PERCENT)
		shares->count--;
}

int explain_no_functions(const struct report *report, struct error *err)
{
	const struct report_request *request = report->request;
	struct suggestion suggestion = { .typed = request->filter.symbols };
	bool is_sampled = false, lacks_names = false;

	vec_for_each(location, &report->profile->all.locations) {
		lacks_names |= !location->symbol && location->dso && location->dso->problem != DSO_FINE;

		const struct symbol *function = suggestion.typed ? location__function(location) : NULL;

		if (function) {
			suggestion__consider(&suggestion, symbol__name(function));
			is_sampled |= !strcmp(suggestion.typed, symbol__name(function));
		}
	}
	if (suggestion.typed && !is_sampled) {
		error__format(err, 0, "no sample fell in the function '%s'. 'perf report' lists those that have some.",
		              suggestion.typed);
		if (lacks_names)
			error__append(err, " It also says which binaries lack their symbols.");
		suggestion__append_to(&suggestion, err);
		return -1;
	}
	if (filter_options__any(&request->filter) || request->percent_limit > 0)
		return error__set(err, "no sampled function passes the filters.");
	return error__set(err, "the recording has no samples in a known function.%s",
	                  lacks_names ? " 'perf report' says which binaries lack their symbols." : "");
}

int report__hottest_function(const struct report *report, struct hottest_function *hottest, struct error *err)
{
	auto_free u32 *series = xcalloc(report->profile->series.count, sizeof(u32));
	size_t rows = 0;

	*hottest = (struct hottest_function){ 0 };
	for (u32 first = 0; first < report->profile->series.count; first += report__series_in_table(report, first)) {
		struct table table;

		report__build_table(report, first, series, &table);
		for (size_t i = 0; i < table.shown.count && !hottest->location; i++) {
			if (location__function(table__location(&table, table.shown.items[i])))
				*hottest = (struct hottest_function){ table__location(&table, table.shown.items[i]),
					                              .series = first };
		}
		rows += table.shown.count;
		table__free(&table);
	}
	hottest->is_alone = rows == 1;
	return hottest->location ? 0 : explain_no_functions(report, err);
}
