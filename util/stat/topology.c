#include "util/stat/topology.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/numa.h"
#include "util/sys/sysfs.h"

typedef bool are_siblings_fn(struct cpu_place a, struct cpu_place b);

/* Machines without such a level give -1, or no file. */
static u32 read_id(size_t cpu, const char *file)
{
	auto_free char *text = read_linef("%s/devices/system/cpu/cpu%zu/topology/%s", sysfs_root(), cpu, file);
	int id;

	return text && parse_int(text, &id) && id > 0 ? (u32)id : 0;
}

static void assign_nodes(cpu_places *places, const struct header *header)
{
	u32_vec nodes = { 0 };

	header__cpu_nodes(header, &nodes);
	for (size_t cpu = 0; cpu < MIN(nodes.count, places->count); cpu++)
		places->items[cpu].node = nodes.items[cpu];
	vec_free(&nodes);
}

void topology__read(cpu_places *places)
{
	auto_free struct header *machine = xcalloc(1, sizeof(*machine));

	for (size_t cpu = 0, count = (size_t)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		vec_push(places, (struct cpu_place){ .socket = read_id(cpu, "physical_package_id"),
		                                     .die = read_id(cpu, "die_id"),
		                                     .core = read_id(cpu, "core_id") });
	features__describe_nodes(&machine->features);
	assign_nodes(places, machine);
	header__free(machine);
}

static bool share_socket(struct cpu_place a, struct cpu_place b)
{
	return a.socket == b.socket;
}

static bool share_core(struct cpu_place a, struct cpu_place b)
{
	return share_die(a, b) && a.core == b.core;
}

static bool is_first_sibling(const cpu_places *places, size_t cpu, are_siblings_fn *are_siblings)
{
	size_t first = 0;

	while (!are_siblings(places->items[first], places->items[cpu]))
		first++;
	return first == cpu;
}

/* A count, then a list of CPUs for each set of siblings. */
static void put_siblings(const cpu_places *places, are_siblings_fn *are_siblings, struct outbuf *out)
{
	const size_t count_at = out->size;
	struct outbuf list = { 0 };
	u32 count = 0;

	outbuf__put_u32(out, 0);
	for (size_t first = 0; first < places->count; first++) {
		if (!is_first_sibling(places, first, are_siblings))
			continue;
		list.size = 0;
		for (size_t cpu = first; cpu < places->count; cpu++) {
			if (are_siblings(places->items[first], places->items[cpu]))
				outbuf__printf(&list, "%s%zu", list.size ? "," : "", cpu);
		}
		feature__put_string(out, outbuf__string(&list));
		count++;
	}
	memcpy(out->data + count_at, &count, sizeof(count));
	outbuf__free(&list);
}

void topology__store(const cpu_places *places, struct features *features)
{
	struct outbuf *out = features__set(features, FEATURE_CPU_TOPOLOGY);

	put_siblings(places, share_socket, out);
	put_siblings(places, share_core, out);
	vec_for_each(place, places) {
		outbuf__put_u32(out, place->core);
		outbuf__put_u32(out, place->socket);
	}
	put_siblings(places, share_die, out);
	vec_for_each(place, places)
		outbuf__put_u32(out, place->die);
}

static void skip_siblings(struct cursor *cursor)
{
	for (u32 count = cursor__u32(cursor); count && !cursor->failed; count--)
		feature__take_string(cursor);
}

static u32 take_id(struct cursor *cursor)
{
	const u32 id = cursor__u32(cursor);

	return (s32)id < 0 ? 0 : id;
}

void topology__load(cpu_places *places, const struct header *header)
{
	struct cursor sizes = header__feature(header, FEATURE_CPU_COUNTS);
	struct cursor cpus = header__feature(header, FEATURE_CPU_TOPOLOGY);

	skip_siblings(&cpus);
	skip_siblings(&cpus);
	for (u32 count = cursor__u32(&sizes); count && cursor__left(&cpus); count--) {
		const u32 core = take_id(&cpus);

		vec_push(places, (struct cpu_place){ .core = core, .socket = take_id(&cpus) });
	}
	skip_siblings(&cpus);
	vec_for_each(place, places)
		place->die = take_id(&cpus);
	assign_nodes(places, header);
}
