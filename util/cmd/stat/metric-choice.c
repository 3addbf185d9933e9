#include "util/cmd/stat/metric-choice.h"

#include <strings.h>

#include "util/base/text.h"
#include "util/metric/cpu.h"

static int choose_latency(void *target, const char *value, struct error *err)
{
	static const char *const words[] = { [LATENCY_MEAN] = "mean", [LATENCY_MIN] = "min", [LATENCY_MAX] = "max" };
	const int index = find_word(value, words, ARRAY_SIZE(words));

	if (index < 0)
		return error__set(err, "--tpebs-mode takes mean, min or max, not '%s'.", value);
	*(enum latency_choice *)target = (enum latency_choice)index;
	return 0;
}

#define OPTION_STRUCT struct metric_choice
const struct option metric_choice_option_table[] = {
	OPT_GROUP("Metrics"),
	OPT_STRINGS('M', "metrics", lists, "name,...", "metrics or groups of them; see 'perf list metric'"),
	OPT_BOOL(0, "topdown", topdown, "show where the pipeline's slots go"),
	OPT_INT(0, "td-level", topdown_level, 0, "n", "the level of --topdown; 1 by default"),
	OPT_BOOL(0, "metric-no-group", no_group, "let a metric's events take turns one by one"),
	OPT_BOOL(0, "metric-no-merge", no_merge, "give each metric a group of its own"),
	OPT_HIDDEN,
	OPT_BOOL('T', "transaction", transaction, "show the cycles in TSX transactions"),
	OPT_BOOL(0, "smi-cost", smi_cost, "show the cycles in system management mode"),
	OPT_PARSED(0, "tpebs-mode", latency, choose_latency, "mean|min|max",
	           "which of a file's retirement latencies to use"),
	OPT_UNNEEDED(0, "metric-no-threshold", NONE, NULL, "no event is counted for a threshold"),
	OPT_LACKING(0, "record-tpebs", "Retirement latencies come from Intel's files; see 'perf help metrics'."),
	OPT_END,
};

struct metric_selection {
	const struct metric_choice *choice;
	struct definitions set;
	struct metric_binder binder;
	VEC(struct planned_metric) metrics;
	struct hashmap taken; /* by definition and step */
	string_vec left_out;  /* why, of the word at hand */
};

/* An uncore PMU counts for the whole machine, and /proc has the times of whole CPUs. */
static int check_scope(const struct metric_selection *selection, const formula *steps, bool *uses_core,
                       struct error *err)
{
	bool has_uncore = false, has_other = false, has_tool = false;

	vec_for_each(step, steps) {
		if (!formula_step__reads_events(step))
			continue;

		const struct metric_event *event = &selection->binder.events.all.items[step->a];
		const struct evsel_counting *counting = &evlist__at(&event->evsels, 0)->counting;

		if (event->needs_cpus && !selection->binder.cpus)
			return error__set(
				err, "one of its events does not tell the kinds of core apart for a task. Add -a.");
		*(counting->uncore ? &has_uncore : &has_other) = true;
		has_tool |= counting->tool;
		*uses_core |= event->core != NULL;
	}
	if ((has_uncore || has_tool) && selection->choice->counts_cgroups)
		return error__set(err, "some of its events do not tell cgroups apart.");
	if (has_uncore && has_other && !selection->binder.cpus)
		return error__set(err, "some of its events count for the whole machine. Add -a.");
	return 0;
}

static bool take_metric(struct metric_selection *selection, const struct definition *definition, const struct pmu *core)
{
	const u32 result = metric_binder__bind(&selection->binder, definition, core);
	union hashmap_value *taken = hashmap__slot(&selection->taken, (uintptr_t)definition, result);
	const char *unit = definition->unit ?: "";
	struct planned_metric metric = { 0 };
	bool uses_core = false;
	struct error reason;

	if (taken->number > 1)
		return true;
	taken->number = 1;
	if (metric_binder__extract(&selection->binder, result, &metric.steps, &reason) ||
	    check_scope(selection, &metric.steps, &uses_core, &reason)) {
		const bool names_core = core && selection->set.cores.count > 1;

		vec_push(&selection->left_out, xasprintf("%s%s%s: %s", definition->name, names_core ? " on " : "",
		                                         names_core ? core->name : "", reason.text));
		vec_free(&metric.steps);
		return false;
	}
	taken->number = 2;
	metric.label = xasprintf("%.100s%s%.200s", unit, *unit ? "  " : "", definition->name);
	metric.core = xstrdup(uses_core && core && selection->set.cores.count > 1 ? core->name : "");
	vec_push(&selection->metrics, metric);
	return true;
}

static bool is_meant(const struct definition *metric, const char *word)
{
	return !strcasecmp(metric->name, word) || definition__is_in_group(metric, word) || !strcmp(word, "all");
}

static int refuse_word(const struct metric_selection *selection, const char *word, struct error *err)
{
	const struct definitions *set = &selection->set;
	auto_free char *id = cpu__identify(set->cores.items[0]);
	struct suggestion suggestion = { .typed = word };

	vec_for_each(each, &set->all) {
		if ((*each)->formula && !(*each)->is_hidden)
			suggestion__consider(&suggestion, (*each)->name);
		for (const struct metric_group *group = (*each)->groups; group; group = group->next)
			suggestion__consider(&suggestion, group->name);
	}
	if (starts_with(word, "TopdownL"))
		error__format(err, 0, "this perf has no top-down level %s for this CPU, %s.", word + strlen("TopdownL"),
		              id);
	else
		error__format(err, 0, "this machine has no metric or group '%s'.", word);
	if (!starts_with(word, "TopdownL"))
		suggestion__append_to(&suggestion, err);
	if (!set->cores.items[0])
		error__append(err, " It has no hardware counters; a virtual machine may need them turned on.");
	return error__finish(err, "\n'perf list metric' shows what there is, and 'perf help metrics' how to add more.");
}

/* A word must give a metric. The others of its group may be beyond this machine. */
static int take_word(struct metric_selection *selection, const char *word, bool is_typed, struct error *err)
{
	const struct metric_choice *choice = selection->choice;
	bool found = false;

	string_vec__free(&selection->left_out);
	vec_for_each(core, &selection->set.cores) {
		if (choice->core && *core && strcmp(choice->core, (*core)->name) != 0)
			continue;
		vec_for_each(each, &selection->set.all) {
			if (is_meant(*each, word) && definitions__offer(&selection->set, *each, *core))
				found |= take_metric(selection, *each, *core);
		}
	}
	if (!found)
		return selection->left_out.count ? error__set(err, "cannot compute %s", selection->left_out.items[0])
		                                 : refuse_word(selection, word, err);
	vec_for_each(reason, &selection->left_out)
		log_line(!(is_typed && choice->may_warn), "Warning: ", "leaving out %s", *reason);
	return 0;
}

static int take_words(struct metric_selection *selection, struct error *err)
{
	const struct metric_choice *choice = selection->choice;
	auto_strings string_vec words = { 0 };

	if (choice->topdown)
		vec_push(&words, xasprintf("TopdownL%d", choice->topdown_level ?: 1));
	if (choice->transaction)
		vec_push(&words, xstrdup("transaction"));
	if (choice->smi_cost)
		vec_push(&words, xstrdup("smi"));
	vec_for_each(list, &choice->lists) {
		const size_t before = words.count;

		split_list(&words, *list, ",");
		if (words.count == before)
			return error__set(err,
			                  "-M needs the name of a metric or a group. 'perf list metric' shows them.");
	}
	vec_for_each(word, &words) {
		if (take_word(selection, *word, true, err))
			return -1;
	}
	return choice->wants_default ? take_word(selection, "Default", false, err) : 0;
}

int metric_choice__plan(const struct metric_choice *choice, const struct target *target, struct evlist *evlist,
                        struct metric_plan *plan, struct error *err)
{
	struct metric_selection selection = {
		.choice = choice,
		.binder = { .set = &selection.set, .cpus = target->kind == TARGET_CPUS ? &target->cpus : NULL },
	};

	definitions__init(&selection.set, choice->latency);
	definitions__add_built_in(&selection.set);

	int result = definitions__add_folders(&selection.set, choice->config, err);

	vec_for_each(notice, &selection.set.notices)
		log_line(!choice->may_warn, "Warning: ", "%s", *notice);
	result = result ?: take_words(&selection, err);
	if (!result)
		metric_choice__group(choice, &selection.binder, selection.metrics.items, selection.metrics.count,
		                     evlist);
	vec_for_each(metric, &selection.metrics) {
		if (!result)
			metric_plan__add(plan, metric, evlist, 0);
		planned_metric__free(metric);
	}
	vec_free(&selection.metrics);
	hashmap__free(&selection.taken);
	string_vec__free(&selection.left_out);
	metric_binder__free(&selection.binder);
	definitions__free(&selection.set);
	return result;
}
