/* Formulas, and the files that define metrics. */
#include <math.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/metric/binder.h"

static u32 resolve_any(void *pool, enum name_use use, const char *name)
{
	return use ? formula_pool__number(pool, use) : formula_pool__apply(pool, OP_COUNT, (u8)*name, 1);
}

static double input_any(UNUSED const void *context, const struct formula_step *step)
{
	return step->a % 7;
}

/* Leaving out the steps that a formula does not need keeps its value. */
static void fuzz_formula(const struct fuzz_input *input)
{
	auto_free char *text = fuzz_input__text(input);
	auto_struct(formula_pool) pool = { 0 };
	auto_vec formula steps = { 0 };
	struct error err;
	u32 result;

	if (formula_pool__parse(&pool, text, resolve_any, &pool, &result, &err) ||
	    formula_pool__extract(&pool, result, &steps, &err))
		return;

	const formula all = { pool.steps.items, result + 1, 0 };
	const double value = formula__evaluate(&steps, input_any, NULL);
	const double other = formula__evaluate(&all, input_any, NULL);

	require(!pool.depth && formula__is_valid(&steps, UINT8_MAX + 1));
	require(value == other || (isnan(value) && isnan(other)));
}

static void put_file(const char *folder, const char *name, const char *text)
{
	auto_free char *path = xasprintf("%s/%s", folder, name);

	make_directories(folder, 0700);
	unlink(path);
	if (text)
		overwrite_file(path, text, strlen(text));
}

static void describe_machine(void)
{
	static const char *const files[][3] = {
		{ "cpu", "type", "4" },
		{ "cpu/format", "event", "config:0-7" },
		{ "cpu/format", "umask", "config:8-15" },
		{ "cpu/format", "cmask", "config:24-31" },
		{ "cpu/events", "slots", "event=0,umask=4" },
		{ "cpu/events", "topdown-retiring", "event=0,umask=0x80" },
		{ "uncore_imc_0", "type", "21" },
		{ "uncore_imc_0", "cpumask", "0" },
		{ "uncore_imc_0/format", "event", "config:0-7" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files) && !getenv("SYSFS_PATH"); i++) {
		auto_free char *folder = xasprintf("metric-sysfs/bus/event_source/devices/%s", files[i][0]);

		put_file(folder, files[i][1], files[i][2]);
	}
	setenv("SYSFS_PATH", "metric-sysfs", 1);
}

/* A JSON file, and after a form feed perhaps a map: Arm's if it starts with a brace, and otherwise one in CSV. */
static void fuzz_metric_files(const struct fuzz_input *input)
{
	auto_free char *text = fuzz_input__text(input);
	auto_struct(definitions) set = { 0 };
	auto_struct(metric_binder) binder = { .set = &set };
	auto_struct(config) config = { 0 };
	char *map = text;
	const char *document = strsep(&map, "\f");
	const bool is_arm = map && *map == '{';
	struct error err;

	describe_machine();
	setenv("PERF_CPUID", is_arm ? "0x410fd4f0" : "GenuineIntel-6-8F-8", 1);
	put_file("metric-files", "a.json", document);
	put_file("metric-files/specifications", "a.json", document);
	put_file("metric-files", "mapping.json", is_arm ? map : NULL);
	put_file("metric-files", "mapfile.csv", is_arm ? NULL : map);
	require(!config__parse(&config, "[metrics]\ndir = metric-files\n", "config", &err));
	definitions__init(&set, LATENCY_MEAN);
	definitions__add_built_in(&set);
	if (definitions__add_folders(&set, &config, &err))
		return;
	vec_for_each(each, &set.all) {
		auto_vec formula steps = { 0 };

		if (!(*each)->is_built_in && definitions__offer(&set, *each, set.cores.items[0]) &&
		    !metric_binder__extract(&binder, metric_binder__bind(&binder, *each, set.cores.items[0]), &steps,
		                            &err))
			require(formula__is_valid(&steps, binder.events.all.count + UINT16_MAX));
	}
}

const struct fuzz_target metric_targets[] = {
	{ "formula", fuzz_formula, false },
	{ "metric-files", fuzz_metric_files, false },
	{ 0 },
};
