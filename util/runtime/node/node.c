#include "util/runtime/perf-maps.h"

/* Without the second, all interpreted functions are one built-in. */
#define OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"

static const char *const settings[] = { "NODE_OPTIONS=" OPTIONS, NULL };
static const char *const by_hand[] = { "--perf-basic-prof", "--perf_basic_prof", "--perf-prof", "--perf_prof", NULL };
static const char *const with_log[] = { " --prof ",     " --log ",         " --log-all",   " --log-code",
	                                " --log-deopt", " --log-function", " --log-ic ",   " --log-internal",
	                                " --log-maps",  " --log-source",   " --log-timer", NULL };
static const char *const litter[] = { "/tmp/perf-PID.map", "isolate-0x*-PID-v8.log", NULL };

static const struct perf_map_switch node_switch = {
	"JavaScript", settings, by_hand, "Start it with 'node " OPTIONS "'.", litter, with_log,
};

static void *start(struct runtime_host *host, UNUSED struct runtime_table table, char *const *command, bool is_expected)
{
	return perf_maps__start(&node_switch, host, command, is_expected);
}

const struct runtime node_runtime = {
	.files = (const char *const[]){ "node", "nodejs", "libnode.so*", NULL },
	.commands = (const char *const[]){ "node", "nodejs", "npm", "npx", "yarn", "pnpm", NULL },
	.start = start,
	.stop = perf_maps__stop,
	.attach = perf_maps__attach,
};
