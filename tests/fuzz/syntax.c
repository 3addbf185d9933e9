/* What users type. */
#include "util/cmd/probe/syntax.h"
#include "tests/fuzz/fuzz.h"
#include "util/base/text.h"
#include "util/cli/config.h"
#include "util/cmd/probe/filter.h"
#include "util/cmd/trace/filter-names.h"
#include "util/event-parse/events.h"

/* Events on the first line, and a filter on the second. */
static void fuzz_events(const struct fuzz_input *input)
{
	auto_free char *text = fuzz_input__text(input);
	char *filter = text;
	auto_free char *events = xstrdup(strsep(&filter, "\n"));
	struct evlist evlist = { 0 };
	struct error err;
	u64 branches = 0;

	if (parse_events(&evlist, events, &err))
		require(!evlist.evsels.count && *err.text);
	else if (filter && !parse_filter(&evlist, 0, filter, &err))
		evlist__resolve_filter_names(&evlist, &err);
	parse_branch_filter(events, &branches, &err);
	evlist__free(&evlist);
}

static void fuzz_probes(const struct fuzz_input *input)
{
	static const char name[] = "_ZN2ns3FooIiEplERKS1_";
	auto_free char *text = fuzz_input__text(input);
	struct probe_request request = { 0 };
	struct source_range range = { 0 };
	struct arena arena = { 0 };
	struct error err;

	if (!probe_request__parse(&request, text, &arena, &err)) {
		require(request.argument_count <= MAX_PROBE_ARGUMENTS);
		if (request.point.name.text) {
			name_pattern__match(&request.point.name, name);
			name_pattern__may_end_in(&request.point.name, "operator+");
		}
	}
	if (!probe_point__parse_function(&request.point, text, &arena, &err))
		require(request.point.name.text);
	require(signature_length(text) <= strlen(text));
	signature_matches(text, name);
	if (!source_range__parse(&range, text, &arena, &err))
		require(range.first <= range.last);
	if (!name_filter__check(text, &err))
		name_filter__accepts(text, "vfs_read", name);
	arena__free(&arena);
}

/* OPTION=VALUE, for a command that reads fixture.data. Only these options: others name files or programs. */
static void fuzz_sort(const struct fuzz_input *input)
{
	static const char *const options[][2] = {
		{ "report --stdio", "--sort=" },
		{ "report --stdio -H", "--sort=" },
		{ "report --stdio", "--fields=" },
		{ "report --stdio", "--call-graph=" },
		{ "report --stdio", "--column-widths=" },
		{ "report --stdio -s time", "--time-quantum=" },
		{ "report --stdio", "--percent-limit=" },
		{ "script", "--fields=" },
		{ "script", "--time=" },
		{ "script", "--cpu=" },
	};
	auto_free char *text = fuzz_input__text(input);

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		auto_free char *line = xasprintf("%s --jobs 1 --symfs root -i fixture.data", options[i][0]);

		if (starts_with(text, options[i][1]))
			run_command_line(line, text);
	}
}

/* What a file holds can be stored in another, and reads back the same. */
static void fuzz_config(const struct fuzz_input *input)
{
	static const char path[] = "stored.config";
	auto_free char *text = fuzz_input__text(input);
	struct config config = { 0 }, stored = { 0 };
	struct error err;

	if (!config__parse(&config, text, "input", &err) && config.entries.count) {
		const struct config_entry *entry = vec_last(&config.entries);

		config__get_bool(&config, entry->name, false);
		unlink(path);
		if (!config__store(path, entry->name, entry->value, &err)) {
			require(!config__load_file(&stored, path, &err));
			require(!strcmp(config__get(&stored, entry->name), entry->value));
		}
	}
	config__free(&config);
	config__free(&stored);
}

const struct fuzz_target syntax_targets[] = {
	{ "events", fuzz_events, false },
	{ "probes", fuzz_probes, false },
	{ "sort", fuzz_sort, false },
	{ "config", fuzz_config, false },
	{ 0 },
};
