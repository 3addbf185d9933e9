#include "util/record/topology.h"

#include "util/base/file.h"
#include "util/base/interner.h"
#include "util/base/text.h"

static char *read_topology(int cpu, const char *name)
{
	return read_linef("/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
}

/* Each distinct list once. Returns how many there are. */
static size_t put_sibling_lists(struct outbuf *out, int cpu_count, const char *name)
{
	struct interner lists = { 0 };

	for (int cpu = 0; cpu < cpu_count; cpu++) {
		auto_free char *list = read_topology(cpu, name);

		if (list)
			interner__string(&lists, list);
	}

	const size_t count = lists.values.count;

	outbuf__put_u32(out, (u32)count);
	vec_for_each(list, &lists.values)
		feature__put_string(out, list->bytes);
	interner__free(&lists);
	return count;
}

static void put_id(struct outbuf *out, int cpu, const char *name)
{
	auto_free char *text = read_topology(cpu, name);
	int id;

	outbuf__put_u32(out, (u32)(text && parse_int(text, &id) ? id : -1));
}

void describe_topology(struct features *features, int cpu_count)
{
	struct outbuf *out = features__set(features, FEATURE_CPU_TOPOLOGY);

	if (!put_sibling_lists(out, cpu_count, "core_siblings_list") ||
	    !put_sibling_lists(out, cpu_count, "thread_siblings_list")) {
		features__clear(features, FEATURE_CPU_TOPOLOGY);
		return;
	}
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		put_id(out, cpu, "core_id");
		put_id(out, cpu, "physical_package_id");
	}

	/* Without the dies, upstream would take a pipe's padding for their start. */
	put_sibling_lists(out, cpu_count, "die_cpus_list");
	for (int cpu = 0; cpu < cpu_count; cpu++)
		put_id(out, cpu, "die_id");
}
