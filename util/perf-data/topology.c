#include "util/perf-data/topology.h"

#include "util/base/file.h"
#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/perf-data/numa.h"
#include "util/sys/sysfs.h"

static char *read_topology(int cpu, const char *name)
{
	return read_linef("%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu, name);
}

/* Each distinct list once. Returns how many there are. */
static size_t put_sibling_lists(struct outbuf *out, int cpu_count, const char *name)
{
	auto_interner struct interner lists = { 0 };

	for (int cpu = 0; cpu < cpu_count; cpu++) {
		auto_free char *list = read_topology(cpu, name);

		if (list)
			interner__string(&lists, list);
	}

	outbuf__put_u32(out, (u32)lists.values.count);
	vec_for_each(list, &lists.values)
		feature__put_string(out, list->bytes);
	return lists.values.count;
}

/* Machines without such a level give -1, or no file. */
static int read_id(int cpu, const char *name)
{
	auto_free char *text = read_topology(cpu, name);
	int id;

	return text && parse_int(text, &id) ? id : -1;
}

void features__describe_cpus(struct features *features)
{
	const int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
	struct outbuf *out = features__set(features, FEATURE_CPU_TOPOLOGY);

	if (!put_sibling_lists(out, cpu_count, "core_siblings_list") ||
	    !put_sibling_lists(out, cpu_count, "thread_siblings_list")) {
		features__clear(features, FEATURE_CPU_TOPOLOGY);
		return;
	}
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		outbuf__put_u32(out, (u32)read_id(cpu, "core_id"));
		outbuf__put_u32(out, (u32)read_id(cpu, "physical_package_id"));
	}

	/* Without the dies, upstream would take a pipe's padding for their start. */
	put_sibling_lists(out, cpu_count, "die_cpus_list");
	for (int cpu = 0; cpu < cpu_count; cpu++)
		outbuf__put_u32(out, (u32)read_id(cpu, "die_id"));
}

static u32 known_id(int id)
{
	return id < 0 ? 0 : (u32)id;
}

static void assign_nodes(cpu_places *places, const struct header *header)
{
	auto_vec u32_vec nodes = { 0 };

	header__cpu_nodes(header, &nodes);
	for (size_t cpu = 0; cpu < MIN(nodes.count, places->count); cpu++)
		places->items[cpu].node = nodes.items[cpu];
}

void topology__read(cpu_places *places)
{
	auto_free struct header *machine = xcalloc(1, sizeof(*machine));

	for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		vec_push(places, (struct cpu_place){ .socket = known_id(read_id(cpu, "physical_package_id")),
		                                     .die = known_id(read_id(cpu, "die_id")),
		                                     .core = known_id(read_id(cpu, "core_id")) });
	features__describe_nodes(&machine->features);
	assign_nodes(places, machine);
	header__free(machine);
}

static void skip_siblings(struct cursor *cursor)
{
	for (u32 count = cursor__u32(cursor); count && !cursor->failed; count--)
		feature__take_string(cursor);
}

static u32 take_id(struct cursor *cursor)
{
	return known_id((s32)cursor__u32(cursor));
}

void topology__load(cpu_places *places, const struct header *header)
{
	struct cursor cpus = header__feature(header, FEATURE_CPU_TOPOLOGY);

	skip_siblings(&cpus);
	skip_siblings(&cpus);
	for (u32 count = header__cpu_count(header); count && cursor__left(&cpus); count--) {
		const u32 core = take_id(&cpus);

		vec_push(places, (struct cpu_place){ .core = core, .socket = take_id(&cpus) });
	}
	skip_siblings(&cpus);
	vec_for_each(place, places)
		place->die = take_id(&cpus);
	assign_nodes(places, header);
}

/* Returns whether there are any. */
static bool put_siblings(struct cursor *cursor, const char *label, struct outbuf *out)
{
	const u32 count = cursor__u32(cursor);

	for (u32 i = 0; i < count && cursor__left(cursor); i++)
		outbuf__put_name_between(out, label, feature__take_string(cursor), "\n");
	return count;
}

static void put_caches(struct cursor caches, struct outbuf *out)
{
	const u32 version = cursor__u32(&caches), count = cursor__u32(&caches);

	for (u32 i = 0; version == 1 && i < count && cursor__left(&caches); i++) {
		outbuf__printf(out, "%s#  L%u ", i ? "" : "# CPU cache info:\n", cursor__u32(&caches));
		cursor__take(&caches, 3 * sizeof(u32));
		outbuf__put_name_padded(out, feature__take_string(&caches), -16);
		outbuf__put_name_padded(out, feature__take_string(&caches), 8);
		outbuf__put_name_between(out, " [", feature__take_string(&caches), "]\n");
	}
}

void header__format_cpus(const struct header *header, struct outbuf *out)
{
	struct cursor cpus = header__feature(header, FEATURE_CPU_TOPOLOGY);
	auto_outbuf struct outbuf threads = { 0 };
	auto_vec cpu_places places = { 0 };

	topology__load(&places, header);
	put_siblings(&cpus, "# sibling sockets : ", out);
	put_siblings(&cpus, "# sibling threads : ", &threads);
	cursor__take_array(&cpus, places.count, 2 * sizeof(u32));

	const bool has_dies = put_siblings(&cpus, "# sibling dies    : ", out);

	outbuf__put(out, threads.data, threads.size);
	vec_for_each(place, &places) {
		outbuf__printf(out, "# CPU %td: Core ID %u, ", place - places.items, place->core);
		if (has_dies)
			outbuf__printf(out, "Die ID %u, ", place->die);
		outbuf__printf(out, "Socket ID %u\n", place->socket);
	}
	put_caches(header__feature(header, FEATURE_CACHES), out);
}
