#include <linux/hw_breakpoint.h>
#include <strings.h>

#include "util/event/attr.h"

#define HARDWARE(name, alias, config)                                                                                  \
	{                                                                                                              \
		name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config                                                \
	}
#define SOFTWARE(name, alias, config)                                                                                  \
	{                                                                                                              \
		name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config                                                \
	}

const struct generic_event generic_events[] = {
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", NULL, INSTRUCTIONS),
	HARDWARE("cache-references", NULL, CACHE_REFERENCES),
	HARDWARE("cache-misses", NULL, CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", NULL, BRANCH_MISSES),
	HARDWARE("bus-cycles", NULL, BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", NULL, CPU_CLOCK),
	SOFTWARE("task-clock", NULL, TASK_CLOCK),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS),
	SOFTWARE("dummy", NULL, DUMMY),
	SOFTWARE("bpf-output", NULL, BPF_OUTPUT),
	SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES),
	{ 0 },
};

/* The first spelling of each is the one that is printed. */
#define SPELLINGS 4

static const char *const caches[PERF_COUNT_HW_CACHE_MAX][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1d", "l1-d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1i", "l1-i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};
static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches" },
};
static const char *const results[PERF_COUNT_HW_CACHE_RESULT_MAX][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

bool cache_event__format(u64 config, struct outbuf *out)
{
	const u8 cache = (u8)config, operation = (u8)(config >> 8), result = (u8)(config >> 16);

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) || result >= ARRAY_SIZE(results))
		return false;
	if (result == PERF_COUNT_HW_CACHE_RESULT_MISS)
		outbuf__printf(out, "%s-%s-misses", caches[cache][0], operations[operation][0]);
	else
		outbuf__printf(out, "%s-%s", caches[cache][0], operations[operation][1]);
	return true;
}

/* Consumes one word of the table and the dash after it. Returns its row, or `fallback`. */
static int take_word(const char **text, const char *const (*table)[SPELLINGS], int rows, int fallback)
{
	for (int row = 0; row < rows; row++) {
		for (int i = 0; i < SPELLINGS && table[row][i]; i++) {
			const size_t length = strlen(table[row][i]);
			const char *end = *text + length;

			if (!strncasecmp(*text, table[row][i], length) && (!*end || (*end == '-' && end[1]))) {
				*text = end + (*end == '-');
				return row;
			}
		}
	}
	return fallback;
}

bool cache_event__parse(const char *name, u64 *config)
{
	const int cache = take_word(&name, caches, PERF_COUNT_HW_CACHE_MAX, -1);
	const int operation = take_word(&name, operations, PERF_COUNT_HW_CACHE_OP_MAX, PERF_COUNT_HW_CACHE_OP_READ);
	const int result = take_word(&name, results, PERF_COUNT_HW_CACHE_RESULT_MAX, PERF_COUNT_HW_CACHE_RESULT_ACCESS);

	*config = (u64)cache | (u64)operation << 8 | (u64)result << 16;
	return cache >= 0 && !*name;
}

static void format_base_name(const struct perf_event_attr *attr, struct outbuf *out)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (event->type == attr->type && event->config == (attr->config & PERF_HW_EVENT_MASK)) {
			outbuf__puts(out, event->name);
			return;
		}
	}
	if (attr->type == PERF_TYPE_HW_CACHE && cache_event__format(attr->config, out))
		return;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		outbuf__printf(out, "mem:0x%llx:%s%s%s", attr->bp_addr, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
		               attr->bp_type & HW_BREAKPOINT_W ? "w" : "", attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	else if (attr->type == PERF_TYPE_RAW)
		outbuf__printf(out, "raw 0x%llx", attr->config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		outbuf__printf(out, "tracepoint:%llu", attr->config);
	else
		outbuf__printf(out, "pmu%u/config=%#llx/", attr->type, attr->config);
}

void attr__format_name(const struct perf_event_attr *attr, struct outbuf *out)
{
	const bool limited = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;

	format_base_name(attr, out);
	if (!limited && !attr->precise_ip && !attr->exclude_host)
		return;
	outbuf__printf(out, ":%s%s%s%.*s%s", limited && !attr->exclude_kernel ? "k" : "",
	               limited && !attr->exclude_user ? "u" : "", limited && !attr->exclude_hv ? "h" : "",
	               (int)attr->precise_ip, "ppp", attr->exclude_host ? "G" : "");
}
