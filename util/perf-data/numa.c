#include "util/perf-data/numa.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/id-set.h"
#include "util/sys/sysfs.h"

#define NODES "%s/devices/system/node"
#define MEMORY_TOPOLOGY_VERSION 1
#define MOST_MEMORY_RANGES (1 << 20)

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

static bool list_nodes(int_vec *nodes)
{
	auto_free char *online = read_linef(NODES "/online", sysfs_root());
	struct error ignored;

	return online && !id_set__parse(nodes, online, "nodes", &ignored);
}

void features__describe_nodes(struct features *features)
{
	auto_vec int_vec nodes = { 0 };

	if (list_nodes(&nodes)) {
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

/* The node, the length of its bitmap twice, and a bit for each block of memory. */
static void describe_blocks(int node, struct outbuf *out)
{
	auto_free char *folder = xasprintf(NODES "/node%d", sysfs_root(), node);
	auto_strings string_vec names = { 0 };
	auto_vec u64_vec bitmap = { 0 };
	u64 block, count = 0;

	list_directory(folder, &names);
	vec_for_each(name, &names) {
		if (starts_with(*name, "memory") && parse_u64(*name + strlen("memory"), &block)) {
			while (bitmap.count <= block / 64)
				vec_push(&bitmap, 0);
			bitmap.items[block / 64] |= BIT(block % 64);
			count = MAX(count, block + 1);
		}
	}
	outbuf__put_u64(out, (u64)node);
	outbuf__put_u64(out, count);
	outbuf__put_u64(out, count);
	outbuf__put(out, bitmap.items, bitmap.count * sizeof(u64));
}

void features__describe_memory(struct features *features)
{
	auto_free char *block_size = read_linef("%s/devices/system/memory/block_size_bytes", sysfs_root());
	auto_vec int_vec nodes = { 0 };

	if (!block_size || !list_nodes(&nodes))
		return;

	struct outbuf *out = features__set(features, FEATURE_MEMORY_TOPOLOGY);

	outbuf__put_u64(out, MEMORY_TOPOLOGY_VERSION);
	outbuf__put_u64(out, strtoull(block_size, NULL, 16));
	outbuf__put_u64(out, nodes.count);
	vec_for_each(node, &nodes)
		describe_blocks(*node, out);
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct memory_range *)a)->start, ((const struct memory_range *)b)->start);
}

static void add_block(memory_ranges *ranges, u32 node, u64 start, u64 size)
{
	if (ranges->count && vec_last(ranges)->node == node && vec_last(ranges)->end == start)
		vec_last(ranges)->end += size;
	else
		vec_push(ranges, (struct memory_range){ start, start + size, node });
}

void header__memory_ranges(const struct header *header, memory_ranges *ranges)
{
	struct cursor cursor = header__feature(header, FEATURE_MEMORY_TOPOLOGY);
	const u64 version = cursor__u64(&cursor), block_size = cursor__u64(&cursor);

	for (u64 left = cursor__u64(&cursor); version == MEMORY_TOPOLOGY_VERSION && left && !cursor.failed; left--) {
		const u32 node = (u32)cursor__u64(&cursor);

		cursor__u64(&cursor);

		const u64 count = cursor__u64(&cursor);

		for (u64 first = 0; first < count && !cursor.failed && ranges->count < MOST_MEMORY_RANGES;
		     first += 64) {
			for (u64 bits = cursor__u64(&cursor); bits; bits &= bits - 1)
				add_block(ranges, node, (first + (u64)__builtin_ctzll(bits)) * block_size, block_size);
		}
	}
	vec_sort(ranges, compare_ranges);
}

static int compare_with_range(const void *address, const void *item)
{
	const struct memory_range *range = item;

	return (*(const u64 *)address >= range->end) - (*(const u64 *)address < range->start);
}

const struct memory_range *memory_ranges__find(const memory_ranges *ranges, u64 address)
{
	return ranges->count
	               ? bsearch(&address, ranges->items, ranges->count, sizeof(*ranges->items), compare_with_range)
	               : NULL;
}

void header__format_nodes(const struct header *header, struct outbuf *out)
{
	struct cursor cursor = header__feature(header, FEATURE_NUMA_TOPOLOGY);
	auto_vec memory_ranges ranges = { 0 };

	for (u32 left = cursor__u32(&cursor); left && cursor__left(&cursor); left--) {
		const u32 node = cursor__u32(&cursor);
		const u64 total = cursor__u64(&cursor), unused = cursor__u64(&cursor);

		outbuf__printf(
			out,
			"# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n# node%u cpu list : ", node,
			total, unused, node);
		outbuf__put_name_between(out, "", feature__take_string(&cursor), "\n");
	}
	header__memory_ranges(header, &ranges);
	vec_for_each(range, &ranges)
		outbuf__printf(out, "# node%u memory   : 0x%" PRIx64 "-0x%" PRIx64 "\n", range->node, range->start,
		               range->end - 1);
}
