#include "util/perf-data/numa.h"

#include "util/base/file.h"
#include "util/sys/id-set.h"
#include "util/sys/sysfs.h"

#define NODES "%s/devices/system/node"

static u64 kilobytes(const char *meminfo, const char *label)
{
	const char *found = meminfo ? strstr(meminfo, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void describe_node(int node, struct outbuf *out)
{
	auto_free char *meminfo = read_filef(NULL, NODES "/node%d/meminfo", sysfs_root(), node);
	auto_free char *cpus = read_linef(NODES "/node%d/cpulist", sysfs_root(), node);

	outbuf__put_u32(out, (u32)node);
	outbuf__put_u64(out, kilobytes(meminfo, "MemTotal:"));
	outbuf__put_u64(out, kilobytes(meminfo, "MemFree:"));
	feature__put_string(out, cpus ? cpus : "");
}

void features__describe_nodes(struct features *features)
{
	auto_free char *online = read_linef(NODES "/online", sysfs_root());
	auto_vec int_vec nodes = { 0 };
	struct error ignored;

	if (online && !id_set__parse(&nodes, online, "nodes", &ignored)) {
		struct outbuf *out = features__set(features, FEATURE_NUMA_TOPOLOGY);

		outbuf__put_u32(out, (u32)nodes.count);
		vec_for_each(node, &nodes)
			describe_node(*node, out);
	}
}

void header__cpu_nodes(const struct header *header, u32_vec *nodes)
{
	struct cursor cursor = header__feature(header, FEATURE_NUMA_TOPOLOGY);

	for (u32 left = cursor__u32(&cursor); left && !cursor.failed; left--) {
		const u32 node = cursor__u32(&cursor);
		auto_vec int_vec cpus = { 0 };
		struct error has_no_cpus;

		cursor__take(&cursor, 2 * sizeof(u64));
		id_set__parse(&cpus, feature__take_string(&cursor), "CPUs", &has_no_cpus);
		vec_for_each(cpu, &cpus) {
			if (*cpu <= UINT16_MAX)
				*vec_item_for(nodes, *cpu) = node;
		}
	}
}
