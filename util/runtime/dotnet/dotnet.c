#include "util/runtime/perf-maps.h"

static const char *const by_hand[] = { "_PerfMapEnabled=", NULL };
static const char *const litter[] = { "/tmp/perf-PID.map", "/tmp/perfinfo-PID.map", "/tmp/jit-PID.dump", NULL };

/* That also gives a jitdump, which alone names precompiled code. */
static const struct perf_map_switch dotnet_switch = {
	".NET", "DOTNET_PerfMapEnabled", "1", by_hand, "Start it with DOTNET_PerfMapEnabled=1 in its environment.",
	litter,
};

/* A published program has a launcher of its own name. */
static void *start(struct runtime_host *host, UNUSED struct runtime_table table, char *const *command, bool is_expected)
{
	for (char *const *word = command; *word && !is_expected; word++) {
		auto_free char *settings = xasprintf("%s.runtimeconfig.json", *word);

		is_expected = !access(settings, F_OK);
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
