#include "util/report/report.h"

#include "util/event/call-time.h"
#include "util/profile/thread-counts.h"
#include "util/report/summaries.h"
#include "util/sys/id-set.h"

#define DEFAULT_PARENT_PATTERN "^sys_|^do_page_fault"
#define DEFAULT_TIME_QUANTUM (100 * NSEC_PER_MSEC)

static bool has_only_tracepoints(const struct session *session)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if ((evsel->attr.type != PERF_TYPE_TRACEPOINT && !evsel__is_dummy(evsel)) || evsel__is_call_time(evsel))
			return false;
	}
	return session->tracepoints && (evlist__sample_types(&session->header->evlist) & PERF_SAMPLE_RAW);
}

static bool has_taken_branches(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if ((evsel->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) && !evsel__is_dummy(evsel) &&
		    !(evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	}
	return false;
}

static int choose_mode(const struct report_request *request, const struct header *header, enum profile_mode *mode,
                       struct error *err)
{
	const bool has_branches = has_taken_branches(&header->evlist);

	*mode = PROFILE_SAMPLES;
	if (request->branches == TRISTATE_ON && request->memory)
		return error__set(err, "-b and --mem-mode exclude each other.");
	if (request->graph.has_branches && request->branches == TRISTATE_ON)
		return error__set(err, "-b and --branch-history exclude each other.");
	if ((request->branches == TRISTATE_ON || request->graph.has_branches) && !has_branches)
		return error__set(err, "the samples have no branch stacks. Record with -b.");
	if (request->memory && !(evlist__sample_types(&header->evlist) & PERF_SAMPLE_DATA_SRC))
		return error__set(err, "the samples have no memory data. Record with -d.");
	if (request->latency && (request->memory || request->branches == TRISTATE_ON))
		return error__set(err, "--latency does not work with -b or --mem-mode.");
	if (request->latency)
		*mode = PROFILE_LATENCY;
	else if (request->memory)
		*mode = PROFILE_MEMORY;
	else if (tristate__or(request->branches, has_branches && !request->graph.has_branches &&
	                                                 features__has(&header->features, FEATURE_BRANCH_STACK)))
		*mode = PROFILE_BRANCHES;
	return 0;
}

static int add_default_keys(struct report *report, struct key_list *list, const struct session *session,
                            enum profile_mode mode, struct error *err)
{
	const u64 fields = evlist__sample_types(&session->header->evlist);
	const char *names = has_only_tracepoints(session) && !session->options.weight ? "trace" : "comm,dso,symbol";
	struct key_list all = { 0 };

	if (mode == PROFILE_BRANCHES)
		names = "comm,dso_from,symbol_from,symbol_to,cycles";
	else if (mode == PROFILE_MEMORY)
		names = "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,"
			"local_retire_lat";
	else if (report->graph.has_branches)
		names = "srcline,symbol,dso";
	else if (evlist__off_cpu(&session->header->evlist))
		names = "comm,wait,dso,symbol";
	if (key_list__parse_with_fields(&all, names, &report->fields, err))
		return -1;
	for (int i = 0; i < all.count; i++) {
		if (!keys[all.ids[i]].needs || (keys[all.ids[i]].needs & fields))
			key_list__add(list, all.ids[i]);
	}
	return 0;
}

static void add_all(struct key_list *list, const struct key_list *more)
{
	for (int i = 0; i < more->count; i++)
		key_list__add(list, more->ids[i]);
}

static bool has_sum(const struct key_list *list)
{
	for (int i = 0; i < list->count; i++) {
		if (key_is_sum(list->ids[i]))
			return true;
	}
	return false;
}

/* A list that starts with '+' adds to the default one. */
static int parse_keys(struct report *report, struct key_list *list, const char *text, const struct key_list *defaults,
                      struct error *err)
{
	if (!text || *text == '+')
		add_all(list, defaults);
	return text ? key_list__parse_with_fields(list, text + (*text == '+'), &report->fields, err) : 0;
}

static void add_default_sums(struct key_list *list, const struct report *report)
{
	const struct report_request *request = report->request;

	if (report->children)
		key_list__add(list, KEY_CHILDREN);
	if (request->latency)
		key_list__add(list, KEY_LATENCY);
	key_list__add(list, KEY_OVERHEAD);
	if (request->show_cpu_modes) {
		key_list__add(list, KEY_OVERHEAD_SYS);
		key_list__add(list, KEY_OVERHEAD_US);
	}
	if (request->show_samples)
		key_list__add(list, KEY_SAMPLES);
	if (request->show_period)
		key_list__add(list, KEY_PERIOD);
}

static int choose_default_keys(struct report *report, const struct session *session, enum profile_mode mode,
                               struct error *err)
{
	struct key_list built_in = { 0 };

	if (add_default_keys(report, &built_in, session, mode, err))
		return -1;
	if (!parse_keys(report, &report->default_keys,
	                mode == PROFILE_SAMPLES || mode == PROFILE_LATENCY ? report->request->usual_sort : NULL,
	                &built_in, err))
		return 0;
	error__append(err, " It comes from the config variable report.sort_order.");
	return -1;
}

static int choose_keys(struct report *report, const char *sort_text, const char *fields, enum profile_mode mode,
                       struct error *err)
{
	const struct report_request *request = report->request;
	const bool fields_alone = fields && *fields != '+';
	struct key_list sort = { 0 }, default_columns = { 0 };

	report->keys.count = report->columns.count = report->order.count = 0;
	report->has_default_keys = !fields_alone && (!sort_text || *sort_text == '+');
	if ((!fields_alone || sort_text) && parse_keys(report, &sort, sort_text, &report->default_keys, err))
		return -1;
	if (request->parent && sort.count)
		key_list__add(&sort, KEY_PARENT);
	add_default_sums(&default_columns, report);
	if (parse_keys(report, &report->columns, fields, &default_columns, err))
		return -1;
	key_list__use_means(&report->columns);
	if (request->parent && !sort.count)
		key_list__add(&report->columns, KEY_PARENT);
	if (fields_alone && request->show_cpu_modes) {
		key_list__add(&report->columns, KEY_OVERHEAD_SYS);
		key_list__add(&report->columns, KEY_OVERHEAD_US);
	}
	if (fields_alone && request->show_samples)
		key_list__add(&report->columns, KEY_SAMPLES);
	if (fields_alone && request->show_period)
		key_list__add(&report->columns, KEY_PERIOD);

	/* Overhead comes first, unless the user has given sums a place of their own. */
	report->has_own_order = fields_alone || has_sum(&sort);
	if (!report->has_own_order)
		key_list__add(&report->order, report->children   ? KEY_CHILDREN
		                              : request->latency ? KEY_LATENCY
		                                                 : KEY_OVERHEAD);
	add_all(&report->order, &sort);
	add_all(&report->order, &report->columns);
	add_all(&report->columns, &sort);
	for (int i = 0; i < report->columns.count; i++) {
		const enum key_id key = report->columns.ids[i];

		if (key_is_for_branches(key) && mode != PROFILE_BRANCHES)
			return error__set(err, "the key '%s' is for branch stacks. Record and report with -b.",
			                  keys[key].name);
		if ((key == KEY_LATENCY || key == KEY_LATENCY_CHILDREN) && mode != PROFILE_LATENCY)
			return error__set(err, "the key '%s' needs the option --latency. Record with --latency too.",
			                  keys[key].name);
		if (keys[key].summary && request->hierarchy)
			return error__set(err, "--hierarchy does not work with the key '%s'.", keys[key].name);
		if (!key_is_sum(key))
			key_list__add(&report->keys, key);
	}
	if (request->hierarchy && !report->keys.count)
		return error__set(err, "--hierarchy needs a sort key to nest by, such as comm, dso or sym.");
	return 0;
}

/* Without callers, stacks may still be the history of branches. */
static int choose_graphs(struct report *report, bool has_stacks, bool has_callers, struct error *err)
{
	const struct report_request *request = report->request;
	const bool wants_children_column = request->fields && strstr(request->fields, "children");

	report->graph = request->graph;
	if (request->graph_requested && request->graph.style != GRAPH_NONE && !has_stacks)
		return error__set(err, "the samples have no call chains. Record with -g or --call-graph dwarf.");
	if (request->exclude_other && !has_stacks)
		return error__set(err, "-x selects by callers, but the samples have no call chains. Record with -g.");
	if (request->ignored_callees && !has_stacks)
		return error__set(err, "--ignore-callees needs call chains. Record with -g.");
	if (request->percent_limit < 0 || request->percent_limit > 100)
		return error__set(err, "--percent-limit must be from 0 to 100.");
	if (request->hierarchy && (request->fields || request->children == TRISTATE_ON))
		return error__set(err, "--hierarchy does not work with --fields or --children.");
	report->children = has_stacks && !request->hierarchy &&
	                   (wants_children_column || tristate__or(request->children, has_callers));
	if (!has_stacks)
		report->graph.style = GRAPH_NONE;
	if (report->graph.order == ORDER_DEFAULT)
		report->graph.order = report->children ? ORDER_CALLER : ORDER_CALLEE;
	if (request->percent_limit > 0 && !request->graph.has_threshold)
		report->graph.threshold = request->percent_limit;
	return 0;
}

static int compile_pattern(regex_t *compiled, bool *is_compiled, const char *option, const char *pattern,
                           struct error *err)
{
	const int status = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
	char problem[256];

	*is_compiled = !status;
	if (!status)
		return 0;
	regerror(status, compiled, problem, sizeof(problem));
	return error__set(err, "%s '%s' is not a regular expression: %s.", option, pattern, problem);
}

/* The filters that only a report has. */
static int choose_screens(struct report *report, struct profile_options *options, struct error *err)
{
	const struct report_request *request = report->request;

	if (((request->exclude_other || key_list__has(&report->keys, KEY_PARENT)) &&
	     compile_pattern(&report->parent_pattern, &report->has_parent_pattern, "--parent",
	                     request->parent ?: DEFAULT_PARENT_PATTERN, err)) ||
	    (request->ignored_callees && compile_pattern(&report->callee_pattern, &report->has_callee_pattern,
	                                                 "--ignore-callees", request->ignored_callees, err)) ||
	    (request->sockets && id_set__parse(&report->sockets, request->sockets, "sockets", err)) ||
	    (request->parallelisms &&
	     id_set__parse(&report->parallelisms, request->parallelisms, "numbers of threads", err)))
		return -1;
	options->parent_pattern = report->has_parent_pattern ? &report->parent_pattern : NULL;
	options->ignored_callees = report->has_callee_pattern ? &report->callee_pattern : NULL;
	options->sockets = request->sockets ? &report->sockets : NULL;
	options->parallelisms = request->parallelisms ? &report->parallelisms : NULL;
	return 0;
}

static int check_keys(const struct report *report, const struct evlist *evlist, struct error *err)
{
	const struct report_request *request = report->request;

	if ((request->latency || request->parallelisms || key_list__has(&report->keys, KEY_PARALLELISM)) &&
	    !evlist__has_switches(evlist))
		return error__set(err, "the recording does not say which threads ran when. Record with --latency.");
	if (request->sockets && !(evlist__sample_types(evlist) & PERF_SAMPLE_CPU))
		return error__set(err, "the samples do not say which CPU they came from. Record with --sample-cpu.");
	if (!report->profile && key_list__has(&report->keys, KEY_WAIT) && !evlist__off_cpu(evlist))
		return error__set(err, "the recording has no off-CPU time for the key 'wait'. Record with --off-cpu.");
	return key_list__check(&report->keys, evlist__sample_types(evlist), err);
}

/* The first recording decides what is shown. */
static int plan(struct report *report, const struct session *session, struct error *err)
{
	static const enum key_id zoom_keys[] = { KEY_COMM, KEY_PID, KEY_TID, KEY_TGID, KEY_HOST };
	const struct report_request *request = report->request;
	const u64 fields = evlist__sample_types(&session->header->evlist);
	const bool has_callers = fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	struct profile_options options = {
		.inlines = !request->no_inlines,
		.addresses = request->addresses || request->interactive,
		.by_name = request->inputs.count > 1 && !request->addresses, /* offsets are of one build */
		.time_quantum = request->time_quantum ? request->time_quantum : DEFAULT_TIME_QUANTUM,
		.nanoseconds = request->nanoseconds,
		.fields = &report->fields,
		.names_blockers = true,
		.branch_history = request->graph.has_branches,
		.exclude_other = request->exclude_other,
		.filter = &request->filter,
		.thread_counts = report->thread_counts,
	};

	report->fields.are_raw = request->raw_fields;
	field_keys__offer(&report->fields, session);
	if (choose_mode(request, session->header, &options.mode, err) ||
	    choose_graphs(report, options.mode != PROFILE_BRANCHES && (has_callers || options.branch_history),
	                  has_callers, err) ||
	    choose_default_keys(report, session, options.mode, err) ||
	    choose_keys(report, request->sort, request->fields, options.mode, err) ||
	    check_keys(report, &session->header->evlist, err) || choose_screens(report, &options, err))
		return -1;
	options.keys = report->keys;
	if (request->latency)
		key_list__add(&options.keys, KEY_PARALLELISM);
	for (size_t i = 0; request->interactive && i < ARRAY_SIZE(zoom_keys); i++)
		key_list__add(&options.keys, zoom_keys[i]);
	if (request->interactive && evlist__off_cpu(&session->header->evlist))
		key_list__add(&options.keys, KEY_WAIT);
	options.stacks = report->children || report->graph.style != GRAPH_NONE;
	options.granularity = report->graph.style == GRAPH_NONE ? BY_FUNCTION : report->graph.granularity;
	options.granularity = MAX(options.granularity, key_list__granularity(&report->keys));
	report->profile = profile__new(&options);
	return 0;
}

/* A later recording must have what the first one made the report count. */
static int check_fit(const struct report *report, const struct session *session, const char *path, struct error *err)
{
	const struct evlist *evlist = &session->header->evlist;

	if (report->profile->options.mode == PROFILE_BRANCHES && !has_taken_branches(evlist))
		return error__set(err, "%s has no branch stacks. Merge the samples with --no-branch-stack.", path);
	if (!check_keys(report, evlist, err))
		return 0;
	error__append(err, " The recording is %s; --sort chooses other keys.", path);
	return -1;
}

static int load_input(struct report *report, struct analysis *analysis, const char *path, struct outbuf *headers,
                      struct error *err)
{
	auto_ptr(session) session = analysis__open(analysis, path, err);

	if (!session || (report->profile ? check_fit(report, session, path, err) : plan(report, session, err)) ||
	    profile__add_session(report->profile, session, 0, err))
		return -1;
	if (headers)
		header__describe(session->header, report->request->header_details, headers);
	return 0;
}

int report__load(struct report *report, const struct report_request *request, struct analysis *analysis,
                 struct outbuf *headers, struct error *err)
{
	*report = (struct report){ .request = request,
		                   .thread_counts = request->show_threads ? thread_counts__new() : NULL };
	for (size_t i = 0; i < MAX(request->inputs.count, (size_t)1); i++) {
		if (load_input(report, analysis, request->inputs.count ? request->inputs.items[i] : NULL, headers, err))
			return -1;
	}
	profile__finish(report->profile);
	return 0;
}

int report__attach(struct report *report, const struct report_request *request, struct session *session,
                   struct error *err)
{
	*report = (struct report){ .request = request };
	return plan(report, session, err) ? -1 : profile__attach(report->profile, session, 0, err);
}

int report__sort_anew(struct report *report, const char *sort, struct error *err)
{
	const struct profile *profile = report->profile;
	struct report changed = *report;

	if (choose_keys(&changed, *sort ? sort : NULL, NULL, profile->options.mode, err))
		return -1;
	for (int i = 0; i < changed.keys.count; i++) {
		const enum key_id key = changed.keys.ids[i];
		const char *name = key_name(&changed.fields, key);

		if (key_is_context(key)
		            ? !key_list__has(&profile->context_keys, key)
		            : key_list__granularity(&(struct key_list){ { key }, 1 }) > profile->options.granularity)
			return error__set(err, "the key '%s' was not kept. Start again with --sort +%s.", name, name);
	}
	*report = changed;
	return 0;
}

void report__free(struct report *report)
{
	profile__delete(report->profile);
	thread_counts__delete(report->thread_counts);
	if (report->has_parent_pattern)
		regfree(&report->parent_pattern);
	if (report->has_callee_pattern)
		regfree(&report->callee_pattern);
	field_keys__free(&report->fields);
	vec_free(&report->sockets);
	vec_free(&report->parallelisms);
}

u32 report__series_in_table(const struct report *report, u32 first)
{
	const struct profile *profile = report->profile;
	bool has_groups = false;

	if (report->request->group == TRISTATE_OFF)
		return 1;
	for (size_t i = 0; report->request->group == TRISTATE_ON && !has_groups && i < profile->series.count; i++)
		has_groups = profile->series.items[i].group_size > 1;
	if (has_groups || report->request->group != TRISTATE_ON)
		return MAX(profile->series.items[first].group_size, 1U);

	/* The event that only tracks tasks, which comes last, has no samples to show. */
	u32 count = (u32)profile->series.count - first;

	while (count > 1 && profile->series.items[first + count - 1].is_dummy)
		count--;
	return count;
}

bool report__has_samples(const struct report *report, u32 first)
{
	for (u32 i = report__series_in_table(report, first); i--;) {
		if (report->profile->series.items[first + i].total.count)
			return true;
	}
	return false;
}

u32 report__next_table(const struct report *report, u32 first, bool forward)
{
	u32 lowest = UINT32_MAX, highest = 0, before = UINT32_MAX, after = UINT32_MAX;

	for (u32 at = 0; at < report->profile->series.count; at += report__series_in_table(report, at)) {
		if (at != first && !report__has_samples(report, at))
			continue;
		lowest = MIN(lowest, at);
		highest = at;
		before = at < first ? at : before;
		after = at > first ? MIN(after, at) : after;
	}
	if (forward)
		return after != UINT32_MAX ? after : MIN(lowest, highest);
	return before != UINT32_MAX ? before : highest;
}

static bool says_something(const struct report *report, const struct table_options *options, enum key_id key)
{
	if (!key_is_field(key) && !(key == KEY_WAIT && report->has_default_keys))
		return true;
	for (u32 i = 0; i < options->series_count; i++) {
		const struct series *series = &report->profile->series.items[options->series[i]];

		if (key == KEY_WAIT ? series->is_off_cpu : series->field_keys >> (key - KEY_FIRST_FIELD) & 1)
			return true;
	}
	return false;
}

void report__order_rows(const struct report *report, bool by_self, struct table_options *options)
{
	options->order.count = 0;
	if (by_self && report->children && !report->has_own_order)
		key_list__add(&options->order, report->request->latency ? KEY_LATENCY : KEY_OVERHEAD);
	for (int i = 0; i < report->order.count; i++) {
		if (says_something(report, options, report->order.ids[i]))
			key_list__add(&options->order, report->order.ids[i]);
	}
}

struct table_options report__table_options(const struct report *report, u32 first, u32 *series)
{
	const struct report_request *request = report->request;
	const struct series *all = report->profile->series.items;
	struct table_options options = {
		.series = series,
		.children = report->children,
		.percent_limit = request->hierarchy ? 0 : request->percent_limit,
		.least_samples = request->count_limit ? (u64)request->count_limit + 1 : 0,
		.relative = request->relative,
	};
	const bool skips = request->skips_empty == TRISTATE_ON && report__has_samples(report, first);

	for (u32 i = 0, count = report__series_in_table(report, first); i < count; i++) {
		if (skips && !all[first + i].total.count)
			continue;
		if (i == (u32)request->leading_column)
			options.leading_column = options.series_count;
		series[options.series_count++] = first + i;
	}
	for (int i = 0; i < report->keys.count; i++) {
		if (says_something(report, &options, report->keys.ids[i]))
			key_list__add(&options.keys, report->keys.ids[i]);
	}

	/* All waits end in the same functions, so by Children the blockers would come late. */
	report__order_rows(report, series__has_blockers(&all[series[0]]) && request->children != TRISTATE_ON, &options);
	return options;
}

void report__build_table(const struct report *report, u32 first, u32 *series, struct table *table)
{
	const struct table_options options = report__table_options(report, first, series);

	table__build(table, report->profile, &options);
}
