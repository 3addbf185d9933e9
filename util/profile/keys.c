#include "util/profile/keys.h"

#include <linux/perf_event.h>
#include <strings.h>

#include "util/base/text.h"

#define STACKS PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER, "-g"
#define WEIGHT PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W"
#define ADDRESS PERF_SAMPLE_ADDR, "-d"
#define SOURCE PERF_SAMPLE_DATA_SRC, "-d"
#define BRANCHES PERF_SAMPLE_BRANCH_STACK, "-b"
#define ALWAYS 0, NULL

const struct key keys[KEY_COUNT] = {
	[KEY_CHILDREN] = { "overhead_children", "children", "Children", false, ALWAYS },
	[KEY_OVERHEAD] = { "overhead", "self", "Overhead", false, ALWAYS },
	[KEY_OVERHEAD_SYS] = { "overhead_sys", NULL, "sys", false, ALWAYS },
	[KEY_OVERHEAD_US] = { "overhead_us", NULL, "usr", false, ALWAYS },
	[KEY_LATENCY] = { "latency", NULL, "Latency", false, ALWAYS },
	[KEY_SAMPLES] = { "samples", "sample", "Samples", false, ALWAYS },
	[KEY_PERIOD] = { "period", NULL, "Period", false, ALWAYS },

	[KEY_DSO] = { "dso", NULL, "Shared Object", true, ALWAYS },
	[KEY_SYMBOL] = { "symbol", "sym", "Symbol", false, ALWAYS },
	[KEY_SRCLINE] = { "srcline", NULL, "Source:Line", true, ALWAYS },
	[KEY_SRCFILE] = { "srcfile", NULL, "Source File", true, ALWAYS },

	[KEY_COMM] = { "comm", NULL, "Command", true, ALWAYS },
	[KEY_PID] = { "pid", NULL, "    Pid:Command", false, ALWAYS },
	[KEY_TID] = { "tid", NULL, "    Tid:Command", false, ALWAYS },
	[KEY_TGID] = { "tgid", NULL, "   Tgid:Command", false, ALWAYS },
	[KEY_HOST] = { "host", NULL, "Host", true, ALWAYS },
	[KEY_CPU] = { "cpu", NULL, "CPU", false, ALWAYS },
	[KEY_TIME] = { "time", NULL, "Time", false, PERF_SAMPLE_TIME, "-T" },
	[KEY_PARENT] = { "parent", NULL, "Parent symbol", true, STACKS },
	[KEY_TRACE] = { "trace", NULL, "Trace output", true, PERF_SAMPLE_RAW, "a tracepoint" },
	[KEY_PARALLELISM] = { "parallelism", NULL, "Parallelism", false, ALWAYS },

	[KEY_LOCAL_WEIGHT] = { "local_weight", NULL, "Local Weight", false, WEIGHT },
	[KEY_MEM] = { "mem", NULL, "Memory access", true, SOURCE },
	[KEY_SYMBOL_DADDR] = { "symbol_daddr", NULL, "Data Symbol", true, ADDRESS },
	[KEY_DSO_DADDR] = { "dso_daddr", NULL, "Data Object", true, ADDRESS },
	[KEY_SNOOP] = { "snoop", NULL, "Snoop", true, SOURCE },
	[KEY_TLB] = { "tlb", NULL, "TLB access", true, SOURCE },
	[KEY_LOCKED] = { "locked", NULL, "Locked", true, SOURCE },
	[KEY_BLOCKED] = { "blocked", NULL, "Blocked", true, SOURCE },
	[KEY_INS_LAT] = { "local_ins_lat", NULL, "Local INSTR Latency", false, WEIGHT },
	[KEY_RETIRE_LAT] = { "local_retire_lat", "local_p_stage_cyc", "Local Retire Latency", false, WEIGHT },

	[KEY_DSO_FROM] = { "dso_from", NULL, "Source Shared Object", true, BRANCHES },
	[KEY_DSO_TO] = { "dso_to", NULL, "Target Shared Object", true, BRANCHES },
	[KEY_SYMBOL_FROM] = { "symbol_from", "sym_from", "Source Symbol", true, BRANCHES },
	[KEY_SYMBOL_TO] = { "symbol_to", "sym_to", "Target Symbol", true, BRANCHES },
	[KEY_MISPREDICT] = { "mispredict", NULL, "Branch Mispredicted", true, BRANCHES },
	[KEY_ABORT] = { "abort", NULL, "Transaction abort", true, BRANCHES },
	[KEY_IN_TX] = { "in_tx", NULL, "Branch in transaction", true, BRANCHES },
	[KEY_CYCLES] = { "cycles", NULL, "Basic Block Cycles", false, BRANCHES },
};

bool key_list__has(const struct key_list *list, enum key_id key)
{
	for (int i = 0; i < list->count; i++) {
		if (list->ids[i] == key)
			return true;
	}
	return false;
}

void key_list__add(struct key_list *list, enum key_id key)
{
	if (!key_list__has(list, key))
		list->ids[list->count++] = key;
}

void key_list__remove(struct key_list *list, enum key_id key)
{
	int kept = 0;

	for (int i = 0; i < list->count; i++) {
		if (list->ids[i] != key)
			list->ids[kept++] = list->ids[i];
	}
	list->count = kept;
}

static int add_by_name(struct key_list *list, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };
	enum key_id found = KEY_COUNT;

	for (enum key_id key = 0; key < KEY_COUNT; key++) {
		const bool is_start = !strncasecmp(keys[key].name, name, strlen(name));

		if (!strcasecmp(keys[key].name, name) || (keys[key].alias && !strcasecmp(keys[key].alias, name))) {
			found = key;
			break;
		}
		if (is_start && (found == KEY_COUNT || strlen(keys[key].name) < strlen(keys[found].name)))
			found = key;
		suggestion__consider(&suggestion, keys[key].name);
	}
	if (found != KEY_COUNT) {
		key_list__add(list, found);
		return 0;
	}
	error__format(err, 0, "unknown sort key or field '%s'.", name);
	suggestion__append_to(&suggestion, err);
	error__append(err, " 'perf help report' lists them.");
	return -1;
}

int key_list__parse(struct key_list *list, const char *text, struct error *err)
{
	string_vec names = { 0 };

	split_list(&names, text, ", ");

	int result = names.count ? 0 : error__set(err, "the list of sort keys or fields is empty.");

	vec_for_each(name, &names)
		result = result ? result : add_by_name(list, *name, err);
	string_vec__free(&names);
	return result;
}

int key_list__check(const struct key_list *list, u64 sample_types, struct error *err)
{
	for (int i = 0; i < list->count; i++) {
		const struct key *key = &keys[list->ids[i]];

		if (key->needs && !(sample_types & key->needs))
			return error__set(err, "the samples lack the data for the key '%s'. Record with %s.", key->name,
			                  key->how_to_record);
	}
	return 0;
}
