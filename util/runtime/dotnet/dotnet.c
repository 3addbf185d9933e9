#include "util/runtime/perf-maps.h"

/* That also gives a jitdump, which alone names precompiled code. With tiers, a method would have several names. */
static const char *const settings[] = { "DOTNET_PerfMapEnabled=1", "DOTNET_PerfMapShowOptimizationTiers=0", NULL };
static const char *const by_hand[] = { "DOTNET_PerfMap", "COMPlus_PerfMap", NULL };
static const char *const litter[] = { "/tmp/perf-PID.map", "/tmp/perfinfo-PID.map", "/tmp/jit-PID.dump", NULL };

static const struct perf_map_switch dotnet_switch = {
	".NET", settings, by_hand, "Start it with DOTNET_PerfMapEnabled=1 in its environment.", litter, NULL,
};

/* A published program has a launcher of its own name. */
static void *start(struct runtime_host *host, UNUSED struct runtime_table table, char *const *command, bool is_expected)
{
	for (char *const *word = command; *word && !is_expected; word++) {
		auto_free char *file = xasprintf("%s.runtimeconfig.json", *word);

		is_expected = !access(file, F_OK);
	}
	return perf_maps__start(&dotnet_switch, host, command, is_expected);
}

const struct runtime dotnet_runtime = {
	.files = (const char *const[]){ "libcoreclr.so", NULL },
	.commands = (const char *const[]){ "dotnet", "pwsh", NULL },
	.start = start,
	.stop = perf_maps__stop,
	.attach = perf_maps__attach,
};
