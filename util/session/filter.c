#include "util/session/filter.h"

#include <stdio.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/dwarf/cfi-entries.h"
#include "util/event/heap.h"
#include "util/symbol/name-pattern.h"
#include "util/sys/id-set.h"

#define OPTION_STRUCT struct filter_options
const struct option filter_option_table[] = {
	OPT_GROUP("Filters"),
	OPT_STRING('c', "comms", comms, "comm,...", "only threads with these names"),
	OPT_STRING(0, "pid", pids, "pid,...", "only these processes"),
	OPT_STRING(0, "tid", tids, "tid,...", "only these threads"),
	OPT_STRING('C', "cpu", cpus, "cpus", "only these CPUs"),
	OPT_STRING(0, "time", time, "start,end", "only this span of time"),
	OPT_STRING(0, "dsos", dsos, "dso,...", "only code in these binaries"),
	OPT_STRING('S', "symbols", symbols, "name,...", "only these functions"),
	OPT_END,
};

const struct option profile_filter_option_table[] = {
	OPT_GROUP("Filters"),
	OPT_BOOL('U', "hide-unresolved", hide_unresolved, "only functions that have a name"),
	OPT_STRING('d', NULL, dsos, "dso,...", "the same as --dsos"),
	OPT_INCLUDE(filter_option_table, comms /* the start of the struct */),
	OPT_END,
};

static int set_percentage(void *target, const char *value, struct error *err)
{
	bool *relative = target;

	*relative = !strcmp(value, "relative");
	return *relative || !strcmp(value, "absolute")
	               ? 0
	               : error__set(err, "--percentage is relative or absolute, not '%s'.", value);
}

const struct option percentage_option_table[] = {
	OPT_CALLBACK(0, "percentage", REQUIRED, set_percentage, "absolute|relative",
	             "of all samples, or of the selected ones"),
	OPT_END,
};

static int add_names_from_file(struct interner *names, const char *path, struct error *err)
{
	auto_free char *text = read_file(path, NULL);
	char *rest = text;

	if (!text)
		return error__errno(err, "cannot read the list in %s", path);
	mend_line_ends(text, strlen(text));
	for (const char *line; (line = next_line(&rest));) {
		if (*line)
			interner__string(names, line);
	}
	return 0;
}

/* Commas inside <> or () belong to a C++ name. An operator's signs, and brackets without a partner, do not count. */
static size_t name_length(const char *list)
{
	size_t length = 0;
	int depth = 0;

	while (list[length] && (list[length] != ',' || depth)) {
		const size_t signs =
			starts_with(list + length, "operator,") && list[length + strlen("operator,")] != '('
				? 0
				: operator_name_length(list + length);

		depth += strchr("<(", list[length]) ? 1 : -(depth && strchr(">)", list[length]));
		length += signs ?: 1;
	}
	return depth ? strcspn(list, ",") : length;
}

static int add_names(struct interner *names, const char *option, const char *list, struct error *err)
{
	if (!list)
		return 0;
	while (*list) {
		const size_t length = name_length(list);
		auto_free char *copy = xstrndup(list, length);
		const char *name = trim(copy), *path = after_prefix(name, "file://");

		if (path && add_names_from_file(names, path, err))
			return -1;
		if (!path && *name)
			interner__string(names, name);
		list += length + (list[length] == ',');
	}
	return names->values.count
	               ? 0
	               : error__set(err, "the list of --%s is empty. Give it a name or leave it out.", option);
}

static bool parse_percent(const char *text, double *share)
{
	auto_free char *number = xstrndup(text, strcspn(text, "%"));

	if (!ends_with(text, "%") || !parse_double(number, share) || *share < 0 || *share > 100)
		return false;
	*share /= 100;
	return true;
}

/* "10%/2" is the second tenth, "0%-10%" the first, and so is "10%". */
static bool add_percent_range(struct sample_filter *filter, char *text, const struct header *header)
{
	const long double span = (long double)(header->last_sample_time - header->first_sample_time);
	const char separator = text[strcspn(text, "/-")];
	const char *left = strsep(&text, "/-");
	double from, to;
	int slice = 1;

	if (!parse_percent(left, &from))
		return false;
	if (separator == '-') {
		if (!parse_percent(text, &to))
			return false;
	} else {
		if (text && (!parse_int(text, &slice) || slice < 1))
			return false;
		to = from * slice;
		from *= slice - 1;
	}

	/* Neighbouring slices must not share a sample. */
	const bool reaches_end = to > 1 - 1e-9;

	vec_push(&filter->times, (struct time_range){ header->first_sample_time + (u64)(span * from),
	                                              reaches_end ? header->last_sample_time
	                                                          : header->first_sample_time + (u64)(span * to) - 1 });
	return from < to && to < 1 + 1e-9;
}

static bool add_absolute_range(struct sample_filter *filter, char *text)
{
	const char *start = strsep(&text, ",");
	struct time_range range = { 0, UINT64_MAX };

	if ((*start && !parse_duration(start, NSEC_PER_SEC, &range.first)) ||
	    (text && *text && !parse_duration(text, NSEC_PER_SEC, &range.last)))
		return false;
	vec_push(&filter->times, range);
	return range.first <= range.last;
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->first, ((const struct time_range *)b)->first);
}

static int add_times(struct sample_filter *filter, const char *text, const struct header *header, struct error *err)
{
	const bool in_percent = strchr(text, '%');
	string_vec ranges = { 0 };

	if (in_percent && !header->last_sample_time)
		return error__set(
			err, "this recording does not say when its samples begin and end. Give --time in seconds.");
	split_list(&ranges, text, in_percent ? ", " : " ");

	bool valid = ranges.count;

	vec_for_each(range, &ranges)
		valid = valid &&
		        (in_percent ? add_percent_range(filter, *range, header) : add_absolute_range(filter, *range));
	string_vec__free(&ranges);
	vec_sort(&filter->times, compare_ranges);
	return valid ? 0
	             : error__set(err,
	                          "'%s' is not a span of time. Write START,END in seconds, or 10%%/2, or 0%%-10%%.",
	                          text);
}

/* It is the end of --time, or its start if it has no end. */
static void choose_heap_time(struct sample_filter *filter, const struct header *header)
{
	if (!filter->times.count)
		vec_push(&filter->times, (struct time_range){ 0, UINT64_MAX });

	const struct time_range *range = vec_last(&filter->times);
	const u64 time = range->last == UINT64_MAX && range->first ? range->first : range->last;

	filter->heap_time = header->last_sample_time && time >= header->last_sample_time ? UINT64_MAX : time;
}

int sample_filter__init(struct sample_filter *filter, const struct filter_options *options, const struct header *header,
                        struct error *err)
{
	const u64 fields = evlist__sample_types(&header->evlist);

	*filter = (struct sample_filter){
		.selects_tasks = options->comms || options->pids || options->tids,
		.selects_frames = options->dsos || options->symbols || options->hide_unresolved || options->symbol_part,
		.symbol_part = options->symbol_part,
		.hide_unresolved = options->hide_unresolved,
	};
	if (options->cpus && !(fields & PERF_SAMPLE_CPU))
		return error__set(
			err, "the samples do not say which CPU they came from. Record with --sample-cpu to use --cpu.");
	if (options->time && !(fields & PERF_SAMPLE_TIME))
		return error__set(err, "the samples have no times. Record with -T to use --time.");
	if (add_names(&filter->comms, "comms", options->comms, err) ||
	    add_names(&filter->dsos, "dsos", options->dsos, err) ||
	    add_names(&filter->symbols, "symbols", options->symbols, err) ||
	    (options->pids && id_set__parse(&filter->pids, options->pids, "process ids", err)) ||
	    (options->tids && id_set__parse(&filter->tids, options->tids, "thread ids", err)) ||
	    (options->cpus && id_set__parse(&filter->cpus, options->cpus, "CPUs", err)))
		return -1;
	vec_for_each(name, &filter->symbols.values) {
		if (signature_length(name->bytes))
			vec_push(&filter->signatures, name->bytes);
	}
	if (options->time && add_times(filter, options->time, header, err))
		return -1;
	filter->has_heap = evlist__has_heap(&header->evlist);
	if (filter->has_heap)
		choose_heap_time(filter, header);
	return 0;
}

void sample_filter__free(struct sample_filter *filter)
{
	interner__free(&filter->comms);
	interner__free(&filter->dsos);
	interner__free(&filter->symbols);
	vec_free(&filter->signatures);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
}

static bool allows_id(const int_vec *ids, int id)
{
	return !ids->count || id_set__contains(ids, id);
}

static bool lists(const struct interner *names, const char *name)
{
	return interner__find(names, name, strlen(name)) >= 0;
}

bool sample_filter__covers_slowly(const struct sample_filter *filter, const struct sample *sample)
{
	bool in_time = !filter->times.count;

	vec_for_each(range, &filter->times)
		in_time |= sample->time >= range->first && sample->time <= range->last;
	return in_time && (sample->period || !filter->has_heap) && allows_id(&filter->cpus, sample->cpu);
}

/* A block that is not in use gets no period, which leaves it out. */
static const struct sample *clip_block(const struct sample_filter *filter, const struct sample *life,
                                       struct sample *part)
{
	const struct heap_block block = sample__heap_block(life);
	const u64 time = filter->heap_time;

	*part = *life;
	part->time = time == UINT64_MAX ? MAX(life->time, vec_last(&filter->times)->first) : time;
	if (time != UINT64_MAX)
		part->period = block.allocated_at <= time && time < life->time ? block.bytes : 0;
	return part;
}

static const struct sample *clip_wait(const struct sample_filter *filter, const struct sample *wait,
                                      struct sample *part)
{
	u64 from = wait->time - MIN(wait->time, wait->period);

	*part = *wait;
	part->period = 0;
	vec_for_each(range, &filter->times) {
		const u64 end = MIN(range->last, wait->time);

		from = MAX(from, range->first);
		if (from < end) {
			part->period += end - from;
			part->time = from = end;
		}
	}
	return part;
}

const struct sample *sample_filter__clip_slowly(const struct sample_filter *filter, const struct evsel *evsel,
                                                const struct sample *sample, struct sample *part)
{
	if (evsel__is_heap_live(evsel))
		return clip_block(filter, sample, part);
	if (evsel__is_off_cpu(evsel) || (evsel__is_lock_time(evsel) && strcmp(evsel->name, LOCK_RELEASE_EVENT) != 0))
		return clip_wait(filter, sample, part);
	return sample;
}

bool sample_filter__wants_task(const struct sample_filter *filter, const struct task_view *task)
{
	return (!filter->comms.values.count || lists(&filter->comms, task->comm)) &&
	       allows_id(&filter->pids, task->pid) && allows_id(&filter->tids, task->tid);
}

bool sample_filter__wants_dso(const struct sample_filter *filter, const struct dso *dso)
{
	return !filter->dsos.values.count || lists(&filter->dsos, dso ? dso->name : "[unknown]") ||
	       (dso && lists(&filter->dsos, dso->identity.path));
}

static bool lists_address(const struct interner *names, u64 offset)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIx64, offset);
	if (lists(names, text))
		return true;

	/* As report prints it. */
	snprintf(text, sizeof(text), "0x%016" PRIx64, offset);
	return lists(names, text);
}

/* An inlined function has no mangled name, and stands for all its overloads. */
static bool names_inlined(const char *signature, const struct symbol *symbol)
{
	const char *name = symbol->flags & SYMBOL_INLINED ? strstr(signature, symbol->raw_name) : NULL;

	return name && (name == signature || strchr(" *&", name[-1])) && name[strlen(symbol->raw_name)] == '(';
}

static bool lists_function(const struct sample_filter *filter, const struct symbol *symbol)
{
	vec_for_each(signature, &filter->signatures) {
		if (signature_matches(*signature, symbol->raw_name) || names_inlined(*signature, symbol))
			return true;
	}
	return lists(&filter->symbols, symbol__name(symbol)) || lists(&filter->symbols, symbol->raw_name);
}

/* With a parenthesis, the part may reach into the parameters. */
static bool name_holds(const struct symbol *symbol, const char *part)
{
	auto_free char *signature = strchr(part, '(') ? demangle_signature(symbol->raw_name) : NULL;

	return strstr(symbol__name(symbol), part) || (signature && strstr(signature, part));
}

bool sample_filter__wants_place_slowly(const struct sample_filter *filter, struct dso *dso, const struct symbol *symbol,
                                       u64 offset)
{
	if ((filter->hide_unresolved && !symbol) || !sample_filter__wants_dso(filter, dso))
		return false;
	if (filter->symbol_part && !(symbol && name_holds(symbol, filter->symbol_part)))
		return false;
	if (!filter->symbols.values.count)
		return true;
	if (symbol)
		return lists_function(filter, symbol);
	return lists_address(&filter->symbols, offset - dso__unnamed_offset(dso, offset, false));
}

const char *single_name(const struct interner *names)
{
	return names->values.count == 1 ? interner__bytes(names, 0) : NULL;
}
