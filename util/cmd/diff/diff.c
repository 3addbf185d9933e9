#include "util/cmd/diff/diff.h"

#include <math.h>

#include "util/base/text.h"
#include "util/cmd/diff/change.h"

struct ranked_row {
	double score, baseline;
	u32 row, position;
};

static bool parse_weight(const char *text, u32 *weight)
{
	int number;

	if (!text || !parse_int(text, &number) || number < 1)
		return false;
	*weight = (u32)number;
	return true;
}

int diff_request__parse_method(struct diff_request *request, const char *text, struct error *err)
{
	auto_free char *copy = xstrdup(text);
	char *rest = copy;
	const char *name = strsep(&rest, ":");

	request->base_weight = request->new_weight = 1;
	if (!strcmp(text, "delta-abs")) {
		request->method = DIFF_DELTA_ABS;
	} else if (!strcmp(text, "delta")) {
		request->method = DIFF_DELTA;
	} else if (!strcmp(text, "ratio")) {
		request->method = DIFF_RATIO;
	} else if (!strcmp(name, "wdiff")) {
		request->method = DIFF_WEIGHTED;
		if (!parse_weight(strsep(&rest, ","), &request->base_weight) ||
		    !parse_weight(rest, &request->new_weight))
			return error__set(err, "wdiff needs two whole weights above zero, as in wdiff:1,2, not '%s'.",
			                  text);
	} else if (!strcmp(text, "cycles")) {
		return error__set_code(
			err, OPTIONS_LACKING,
			"this perf lacks -c cycles. 'perf report -b' shows the cycles of each recording's blocks.");
	} else {
		return error__set(err, "--compute is delta, delta-abs, ratio or wdiff:A,B, not '%s'.", text);
	}
	return 0;
}

static int choose_keys(struct diff *diff, struct error *err)
{
	const char *sort = diff->request->sort;
	struct key_list *list = &diff->keys;

	if (!sort || *sort == '+') {
		key_list__add(list, KEY_DSO);
		key_list__add(list, KEY_SYMBOL);
	}
	if (sort && key_list__parse_with_fields(list, sort + (*sort == '+'), &diff->fields, err))
		return -1;
	for (int i = 0; i < list->count; i++) {
		const enum key_id key = list->ids[i];

		if (key_is_sum(key) || keys[key].summary || key_is_for_branches(key) || key == KEY_TIME ||
		    key == KEY_PARENT)
			return error__set(
				err, "diff cannot pair rows by '%s'. Use keys such as comm, dso, symbol or srcline.",
				keys[key].name);
	}
	return 0;
}

/* The baseline says which fields of tracepoints can be keys. */
static int make_profile(struct diff *diff, const struct session *session, struct error *err)
{
	field_keys__offer(&diff->fields, session);
	if (choose_keys(diff, err))
		return -1;
	diff->profile = profile__new(&(struct profile_options){
		.keys = diff->keys,
		.fields = &diff->fields,
		.granularity = key_list__granularity(&diff->keys),
		.by_name = true,
		.names_blockers = true,
		.stacks = diff->request->children,
		.filter = &diff->request->filter,
	});
	return 0;
}

static bool judges_cost(const struct diff_request *request)
{
	return request->has_limit && !request->limits_shares;
}

/* What was lost is missing from the cost, and the heavier run loses more. */
static int check_losses(const struct diff *diff, const struct session *session, struct error *err)
{
	const double lost = (double)session__lost_samples(session);
	const double all = lost + (double)session->stats.records[PERF_RECORD_SAMPLE];

	if (100 * lost > all * fmax(1, diff->request->limit / 5))
		return error__set(
			err,
			"%s lost %.1f%% of its samples, so its cost is unknown. Record with a larger -m or a lower -F.",
			session->name, 100 * lost / all);
	return 0;
}

static int load_input(struct diff *diff, struct analysis *analysis, u32 input, struct error *err)
{
	const char *path = diff->request->inputs[input];
	auto_ptr(session) session = analysis__open(analysis, path, err);

	if (!session || (!diff->profile && make_profile(diff, session, err)))
		return -1;
	if (key_list__check(&diff->keys, evlist__sample_types(&session->header->evlist), err))
		return error__finish(err, " The recording is %s.", path);
	if (diff->request->children && !(evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_CALLCHAIN))
		return error__set(err, "%s has no call stacks. Record it with -g, or leave out --children.", path);
	if (profile__add_session(diff->profile, session, input, err))
		return -1;
	return judges_cost(diff->request) ? check_losses(diff, session, err) : 0;
}

static int compare_ranked_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	return COMPARE(b->score, a->score) ?: COMPARE(b->baseline, a->baseline) ?: COMPARE(a->position, b->position);
}

static double score_of(const struct diff *diff, const struct table *table, u32 row, u32 column)
{
	const double value = diff__change_value(diff, table, row, column);

	return isnan(value) ? -INFINITY : diff->request->method == DIFF_DELTA_ABS ? fabs(value) : value;
}

static void choose_rows(const struct diff *diff, struct table *table)
{
	const struct diff_request *request = diff->request;
	const u32 input = request->order ? (u32)MAX(request->order, request->baselines) : 0;
	auto_vec VEC(struct ranked_row) ranked = { 0 };
	u32 column = table->options.series_count - 1;

	while (column && table__series(table, column)->input != input)
		column--;
	vec_for_each(row, &table->shown) {
		const struct cost base = diff__baseline(diff, table, *row);

		table__prefetch_sums(
			table,
			table->shown.items[MIN((size_t)(row - table->shown.items) + 16, table->shown.count - 1)]);
		if (!request->baseline_only || base.own.count)
			vec_push(&ranked, (struct ranked_row){ column ? score_of(diff, table, *row, column) : 0,
			                                       cost__share(base), *row, (u32)ranked.count });
	}
	vec_sort(&ranked, compare_ranked_rows);
	table->shown.count = 0;
	vec_for_each(item, &ranked)
		vec_push(&table->shown, item->row);
}

void diff__build_table(const struct diff *diff, const struct comparison *comparison, struct table *table)
{
	const struct table_options options = {
		.keys = diff->keys,
		.series = comparison->series.items,
		.series_count = (u32)comparison->series.count,
		.children = diff->request->children,
		.relative = diff->request->relative,
		.dso_aliases = &diff->pairing.dso_aliases,
	};

	table__build(table, diff->profile, &options);
	if (!table->rows.count)
		pr_warning("no sample of the event '%s' passes the filters.", table__series(table, 0)->name);
	choose_rows(diff, table);
}

static int check_units(const struct diff *diff, struct error *err)
{
	const struct series *all = diff->profile->series.items;

	vec_for_each(comparison, &diff->pairing.comparisons) {
		const struct series *base = &all[comparison->series.items[0]];

		vec_for_each(member, &comparison->series) {
			const struct series *other = &all[*member];

			if (!series__have_one_unit(base, other))
				return error__set(err,
				                  "costs in '%s' and in '%s' cannot be compared. Record with the same "
				                  "-e, or add --shares.",
				                  base->name, other->name);
		}
	}
	return 0;
}

int diff__load(struct diff *diff, const struct diff_request *request, struct analysis *analysis, struct error *err)
{
	*diff = (struct diff){ .request = request };
	if ((u32)request->order >= request->input_count)
		return error__set(err, "--order %d names no recording. They are numbered from 0 to %u.", request->order,
		                  request->input_count - 1);
	if ((u32)request->baselines >= request->input_count)
		return error__set(err,
		                  "--baselines %d leaves nothing to compare. Name a recording after the baselines.",
		                  request->baselines);
	if (!request->children &&
	    (analysis->session.resolver.max_stack || analysis->session.resolver.unwinder == UNWINDER_LIBUNWIND))
		return error__set(
			err,
			"diff does not read call stacks without --children. Leave out --max-stack and --unwinder.");
	for (u32 input = 0; input < request->input_count; input++) {
		if (load_input(diff, analysis, input, err))
			return -1;
	}
	profile__finish(diff->profile);
	diff->pairing = (struct pairing){ .profile = diff->profile,
		                          .inputs = request->inputs,
		                          .input_count = request->input_count };
	if (pairing__match_events(&diff->pairing, err))
		return -1;
	pairing__match_names(&diff->pairing, &analysis->dsos);
	return judges_cost(request) ? check_units(diff, err) : 0;
}

void diff__free(struct diff *diff)
{
	pairing__free(&diff->pairing);
	profile__delete(diff->profile);
	field_keys__free(&diff->fields);
}
