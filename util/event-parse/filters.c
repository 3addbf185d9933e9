/* --filter and --branch-filter. */
#include <strings.h>

#include "util/base/text.h"
#include "util/event-parse/events.h"

int parse_filter(struct evlist *evlist, size_t first, const char *filter, struct error *err)
{
	if (first >= evlist->evsels.count)
		return error__set(err, "--filter applies to the tracepoint before it. Put it after -e system:event.");
	if (!filter[strspn(filter, " \t\n")])
		return error__set(
			err, "the filter is empty. Write a condition on the tracepoint's fields, as in 'fd == 1'.");
	for (size_t i = first; i < evlist->evsels.count; i++) {
		const struct evsel *evsel = evlist__at(evlist, i);

		if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
			return error__set(
				err, "--filter applies to tracepoints, and '%s' is not one. Give it a -e of its own.",
				evsel->name);
	}
	for (size_t i = first; i < evlist->evsels.count; i++) {
		struct evsel *evsel = evlist__at(evlist, i);
		auto_free char *earlier = evsel->filter;

		evsel->filter = earlier ? xasprintf("(%s) && (%s)", earlier, filter) : xstrdup(filter);
	}
	return 0;
}

/* These limit the privilege level or choose what is stored; they select no kind of branch. */
#define BRANCH_OPTIONS                                                                                                 \
	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES |                     \
	 PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE |                   \
	 BRANCH_SAMPLE_COUNTERS)

static const struct {
	const char *name;
	u64 bit;
} branch_filters[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
	{ "priv", PERF_SAMPLE_BRANCH_PRIV_SAVE },
	{ "counter", BRANCH_SAMPLE_COUNTERS },
};

static int add_branch_filter(const char *name, u64 *bits, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(branch_filters); i++) {
		if (!strcasecmp(name, branch_filters[i].name)) {
			*bits |= branch_filters[i].bit;
			return 0;
		}
		suggestion__consider(&suggestion, branch_filters[i].name);
	}
	error__format(err, 0, "'%s' is not a branch filter.", name);
	suggestion__append_to(&suggestion, err);
	for (size_t i = 0; i < ARRAY_SIZE(branch_filters); i++)
		error__append(err, "%s%s", i ? ", " : "\nThe filters are: ", branch_filters[i].name);
	return error__finish(err, ".");
}

int parse_branch_filter(const char *text, u64 *branch_sample_type, struct error *err)
{
	auto_strings string_vec names = { 0 };
	u64 bits = 0;

	split_list(&names, text, ",");

	int result = names.count ? 0 : error__set(err, "the branch filter is empty. Name one, as in any_call,u.");

	for (size_t i = 0; i < names.count && !result; i++)
		result = add_branch_filter(names.items[i], &bits, err);
	if (!result)
		*branch_sample_type = bits & ~(u64)BRANCH_OPTIONS ? bits : bits | PERF_SAMPLE_BRANCH_ANY;
	return result;
}
