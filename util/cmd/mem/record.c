#include "util/cmd/mem/record.h"

#include "util/base/text.h"
#include "util/capture/open.h"
#include "util/pmu/pmu.h"

#define USUAL_LEAST_LATENCY 30

/* arch/x86/events/amd/ibs.c, perf_ibs_init() */
#define IBS_LEAST_LATENCY 128
#define IBS_MOST_LATENCY 2048

enum memory_event {
	MEMORY_LOADS,
	MEMORY_STORES,
	MEMORY_BOTH,
	MEMORY_EVENT_COUNT
};

static const char *const event_names[MEMORY_EVENT_COUNT] = { "ldlat-loads", "ldlat-stores", "mem-ldst" };

/* Each is a list for -e, with an event for each kind of core; empty where the machine has none. */
struct memory_events {
	struct outbuf lists[MEMORY_EVENT_COUNT];
	bool has_spe;
};

static void memory_events__free(struct memory_events *events)
{
	for (int i = 0; i < MEMORY_EVENT_COUNT; i++)
		outbuf__free(&events->lists[i]);
}

static bool has_term(const struct pmu *pmu, const char *name)
{
	struct pmu_field field;

	return pmu__find_field(pmu, name, &field);
}

static struct outbuf *next_in(struct outbuf *list)
{
	outbuf__fill(list, ',', !!list->size);
	return list;
}

static void add_core_events(struct memory_events *events, const struct pmu *pmu, const struct memory_request *request)
{
	auto_free char *latency =
		has_term(pmu, "ldlat") ? xasprintf(",ldlat=%d", request->least_latency ?: USUAL_LEAST_LATENCY) : NULL;

	if (pmu__has_event(pmu, "mem-loads") && pmu__has_event(pmu, "mem-loads-aux"))
		outbuf__printf(next_in(&events->lists[MEMORY_LOADS]), "{%s/mem-loads-aux/,%s/mem-loads%s/}:P",
		               pmu->name, pmu->name, latency ?: "");
	else if (pmu__has_event(pmu, "mem-loads"))
		outbuf__printf(next_in(&events->lists[MEMORY_LOADS]), "%s/mem-loads%s/P", pmu->name, latency ?: "");
	if (pmu__has_event(pmu, "mem-stores"))
		outbuf__printf(next_in(&events->lists[MEMORY_STORES]), "%s/mem-stores/P", pmu->name);
}

/* IBS cannot tell modes apart. With swfilt the driver does, which is also what lets an ordinary user have it. */
static int add_ibs_event(struct outbuf *out, const struct pmu *pmu, const struct memory_request *request,
                         struct error *err)
{
	const int latency = request->least_latency;
	const bool filters = has_term(pmu, "swfilt");

	if (!filters && (request->all_user || request->all_kernel))
		return error__set(
			err, "this kernel's IBS cannot sample one mode alone. Leave out --all-user and --all-kernel.");
	if (latency && (!has_term(pmu, "ldlat") || latency < IBS_LEAST_LATENCY || latency > IBS_MOST_LATENCY))
		return error__set(
			err, "with IBS, --ldlat needs Zen 5 and a value from %d to %d. Change it, or leave it out.",
			IBS_LEAST_LATENCY, IBS_MOST_LATENCY);
	outbuf__printf(out, "%s/%s", pmu->name, filters ? "swfilt=1" : "");
	if (latency)
		outbuf__printf(out, "%sldlat=%d", filters ? "," : "", latency);
	outbuf__putc(out, '/');
	return 0;
}

static int find_events(struct memory_events *events, const struct memory_request *request, struct error *err)
{
	auto_pmus pmu_list pmus = { 0 };

	pmus__scan(&pmus);
	vec_for_each(pmu, &pmus) {
		events->has_spe |= starts_with(pmu->name, "arm_spe");
		if (pmu->is_core)
			add_core_events(events, pmu, request);
		else if (!strcmp(pmu->name, "ibs_op") && add_ibs_event(&events->lists[MEMORY_BOTH], pmu, request, err))
			return -1;
	}
	return 0;
}

static int refuse_event(const struct memory_events *events, enum memory_event wanted, struct error *err)
{
#define NEAREST "For the addresses that fault, add -e page-faults."
	if (events->lists[MEMORY_BOTH].size)
		return error__set(err, "IBS samples loads and stores together. Leave out -t and -e.");
	if (events->lists[MEMORY_LOADS].size || events->lists[MEMORY_STORES].size)
		return error__set(err, "this CPU has no event for %s. '-e list' shows what it has.",
		                  event_names[wanted]);
	if (events->has_spe)
		return error__set(
			err,
			"this perf lacks Arm SPE, whose samples of memory accesses come as a hardware trace. " NEAREST);
	return error__set(err, "no PMU here samples memory accesses; virtual machines mostly have none. " NEAREST);
}

static int add_event(struct memory_request *request, struct memory_events *events, enum memory_event wanted,
                     struct error *err)
{
	if (!events->lists[wanted].size)
		return refuse_event(events, wanted, err);
	vec_push(&request->words, "-e");
	vec_push(&request->words, outbuf__string(&events->lists[wanted]));
	return 0;
}

/* "loads" will do for "ldlat-loads". Any other name is record's. */
static int add_named_events(struct memory_request *request, struct memory_events *events, const char *list,
                            struct error *err)
{
	static const char *const short_names[MEMORY_EVENT_COUNT] = { "loads", "stores", "ldst" };
	auto_strings string_vec names = { 0 };
	auto_vec int_vec wanted = { 0 };

	split_list(&names, list, ",");
	vec_for_each(name, &names)
		vec_push(&wanted, MAX(find_word(*name, event_names, MEMORY_EVENT_COUNT),
		                      find_word(*name, short_names, MEMORY_EVENT_COUNT)));
	vec_keep_if(event, &wanted, *event >= 0);
	if (wanted.count < MAX(names.count, (size_t)1)) {
		vec_push(&request->words, "-e");
		vec_push(&request->words, list);
		return 0;
	}
	vec_for_each(event, &wanted) {
		if (add_event(request, events, *event, err))
			return -1;
	}
	return 0;
}

static int add_events_by_type(struct memory_request *request, struct memory_events *events, struct error *err)
{
	static const char *const types[] = { [MEMORY_LOADS] = "load", [MEMORY_STORES] = "store" };
	auto_strings string_vec names = { 0 };
	bool wanted[2] = { false };

	split_list(&names, request->types ?: "load,store", ",");
	vec_for_each(name, &names) {
		const int type = find_word(*name, types, ARRAY_SIZE(types));

		if (type < 0)
			return error__set(err, "-t expects load, store or both, not '%s'. For a thread, use --tid.",
			                  *name);
		wanted[type] = true;
	}
	if (wanted[MEMORY_LOADS] != wanted[MEMORY_STORES])
		return add_event(request, events, wanted[MEMORY_LOADS] ? MEMORY_LOADS : MEMORY_STORES, err);
	if (events->lists[MEMORY_BOTH].size)
		return add_event(request, events, MEMORY_BOTH, err);
	return add_event(request, events, MEMORY_LOADS, err)
	               ?: events->lists[MEMORY_STORES].size ? add_event(request, events, MEMORY_STORES, err)
	                                                    : 0;
}

static int list_events(struct memory_events *events)
{
	struct outbuf out = { 0 };
	struct error err;

	for (int i = 0; i < MEMORY_EVENT_COUNT; i++) {
		if (events->lists[i].size)
			outbuf__printf(&out, "%-13s: available, as %s\n", event_names[i],
			               outbuf__string(&events->lists[i]));
	}
	if (out.size)
		return command__print(&out);
	refuse_event(events, MEMORY_LOADS, &err);
	return command__fail(&err);
}

static void drop_dashes_before_options(const struct command *record, int *argc, char **argv)
{
	int at = 0;

	while (at < *argc && *argv[at] == '-' && strcmp(argv[at], "--"))
		at += options__takes_next_word(record->options, argv[at]) ? 2 : 1;
	if (at + 1 < *argc && !strcmp(argv[at], "--") && *argv[at + 1] == '-')
		memmove(argv + at, argv + at + 1, (size_t)((*argc)-- - at) * sizeof(*argv));
}

int memory_request__record(struct memory_request *request, const struct command *record, struct cli *cli, int argc,
                           char **argv)
{
	auto_struct(memory_events) events = { 0 };
	struct error err;

	if (request->types && request->events.count)
		return command__usage_error(cli->command, "-t and -e both choose the events. Leave out one of them.");
	if (find_events(&events, request, &err))
		return command__fail(&err);
	vec_for_each(list, &request->events) {
		if (!strcmp(*list, "list"))
			return list_events(&events);
		if (add_named_events(request, &events, *list, &err))
			return command__fail(&err);
	}
	if (!request->events.count && add_events_by_type(request, &events, &err))
		return command__fail(&err);
	if (request->all_user)
		vec_push(&request->words, "--all-user");
	if (request->all_kernel)
		vec_push(&request->words, "--all-kernel");
	vec_push(&request->words, "-dW");
	vec_push(&request->words, NULL);
	drop_dashes_before_options(record, &argc, argv);
	return command__run_with(record, request->words.items, cli, argc, argv);
}

void memory_request__free(struct memory_request *request)
{
	string_vec__free(&request->events);
	vec_free(&request->words);
}

bool may_sample_physical_addresses(void)
{
	const struct evsel probe = { .attr = { .type = PERF_TYPE_SOFTWARE,
		                               .config = PERF_COUNT_SW_DUMMY,
		                               .sample_type = PERF_SAMPLE_PHYS_ADDR,
		                               .disabled = 1,
		                               .exclude_kernel = 1,
		                               .exclude_hv = 1 },
		                     .name = "physical address probe" };
	auto_close const int fd = open_event(&probe, 0, -1, -1, 0);

	return fd >= 0;
}
