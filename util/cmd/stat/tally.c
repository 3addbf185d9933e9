#include "util/cmd/stat/tally.h"

#include <math.h>
#include <stdio.h>

#include "util/base/interner.h"

#define KEY_BITS 21

static bool has_member_on_pmu(const struct tally *tally, const struct counts *counts, u32 line, const char *pmu)
{
	for (size_t i = 0; i < tally->line_of.count; i++) {
		if (tally->line_of.items[i] == line && !strcmp(counts->counters.items[i].evsel->counting.pmu, pmu))
			return true;
	}
	return false;
}

/* The line that holds the same event of other PMUs, or the number of lines. */
static u32 find_family(const struct tally *tally, const struct counts *counts, const struct evsel *evsel)
{
	const struct evsel_counting *counting = &evsel->counting;
	const bool merges = counting->uncore ? tally->rules.merge_uncore : tally->rules.merge_hybrid;

	for (u32 line = 0; counting->family && merges && line < tally->lines.count; line++) {
		const struct evsel *first = tally->lines.items[line].evsel;

		if (first->counting.family && !strcmp(first->counting.family, counting->family) &&
		    evsels__share_scope(first, evsel) && !has_member_on_pmu(tally, counts, line, counting->pmu))
			return line;
	}
	return (u32)tally->lines.count;
}

/* A name= term has named the members alike. Otherwise the typed name stands, with the fall-back to user mode. */
static void name_family(struct tally_line *line, const struct evsel *member)
{
	const char *family = member->counting.family;
	const bool fell_back = member->attr.exclude_kernel && !member->request.privilege;

	if (!strcmp(line->evsel->name, member->name))
		return;
	free(line->name);
	line->name = xasprintf("%s%s", family, !fell_back ? "" : strpbrk(family, ":/") ? "u" : ":u");
}

static void link_cgroups(struct tally *tally)
{
	auto_interner struct interner names = { 0 };
	auto_vec u32_vec last = { 0 };

	for (u32 i = 0; i < tally->lines.count; i++) {
		struct tally_line *line = &tally->lines.items[i];
		const char *name = line->evsel->cgroup ?: "";
		const u32 id = interner__add(&names, name, strlen(name));

		line->first_in_cgroup = i;
		if (id < last.count) {
			line->first_in_cgroup = tally->lines.items[last.items[id]].first_in_cgroup;
			tally->lines.items[last.items[id]].next_in_cgroup = i;
		}
		line->next_in_cgroup = NO_LINE;
		*vec_item_for(&last, id) = i;
	}
}

static void plan_lines(struct tally *tally, const struct counts *counts)
{
	vec_for_each(counter, &counts->counters) {
		const u32 line = find_family(tally, counts, counter->evsel);

		if (line < tally->lines.count)
			name_family(&tally->lines.items[line], counter->evsel);
		else
			vec_push(&tally->lines,
			         (struct tally_line){ .evsel = counter->evsel, .name = xstrdup(counter->evsel->name) });
		vec_push(&tally->line_of, line);
		tally->lines.items[line].supported += !counter->unsupported;
	}
	link_cgroups(tally);
}

static u64 bin_key(const struct tally_rules *rules, int cpu, pid_t tid)
{
	const struct cpu_place place = topology__place(rules->places, cpu);
	const u64 die = (u64)place.socket << KEY_BITS | place.die;
	const u64 domain = die << KEY_BITS | (cpu_domains__id(rules->domains, cpu) & (BIT(KEY_BITS) - 1));
	const u64 keys[AGGREGATION_COUNT] = {
		[PER_CPU] = (u64)cpu,    [PER_SOCKET] = place.socket,
		[PER_DIE] = die,         [PER_CORE] = die << KEY_BITS | place.core,
		[PER_THREAD] = (u64)tid, [PER_NODE] = place.node,
		[PER_CLUSTER] = domain,  [PER_CACHE] = domain,
	};

	return keys[rules->aggregation];
}

static void label_bin(struct bin *bin, const struct tally_rules *rules, int cpu)
{
	const struct cpu_place place = topology__place(rules->places, cpu);
	const int domain = cpu_domains__id(rules->domains, cpu);
	const size_t room = sizeof(bin->label);

	if (rules->aggregation == PER_CPU)
		snprintf(bin->label, room, "CPU%d", cpu);
	else if (rules->aggregation == PER_SOCKET)
		snprintf(bin->label, room, "S%u", place.socket);
	else if (rules->aggregation == PER_DIE)
		snprintf(bin->label, room, "S%u-D%u", place.socket, place.die);
	else if (rules->aggregation == PER_CORE)
		snprintf(bin->label, room, "S%u-D%u-C%u", place.socket, place.die, place.core);
	else if (rules->aggregation == PER_CLUSTER)
		snprintf(bin->label, room, "S%u-D%u-CLS%d", place.socket, place.die, domain);
	else if (rules->aggregation == PER_CACHE)
		snprintf(bin->label, room, "S%u-D%u-L%d-ID%d", place.socket, place.die, rules->domains->cache_level,
		         domain);
	else if (rules->aggregation == PER_NODE)
		snprintf(bin->label, room, "N%u", place.node);
	else if (rules->aggregation == PER_THREAD)
		snprintf(bin->label, room, "%s-%d", bin->thread.comm, bin->thread.tid);
}

static struct bin *find_bin(struct tally *tally, const struct counts *counts, int cpu, u32 thread_index)
{
	const struct counted_thread thread = thread_index < counts->threads.count
	                                             ? counts->threads.items[thread_index]
	                                             : (struct counted_thread){ .tid = -1 };
	const u64 key = bin_key(&tally->rules, cpu, thread.tid);
	union hashmap_value *known = hashmap__slot(&tally->bins_by_key, key, 0);

	if (!known->pointer) {
		struct bin *bin = known->pointer = xmalloc(sizeof(*bin));

		*bin = (struct bin){ .key = key,
			             .thread = thread,
			             .cells = xcalloc(tally->lines.count, sizeof(struct tally_cell)) };
		label_bin(bin, &tally->rules, cpu);
		vec_push(&tally->bins, bin);
	}
	return known->pointer;
}

static u64 since(u64 now, u64 before)
{
	return now > before ? now - before : 0;
}

static struct reading slot__reading(const struct slot *slot, const struct evsel *evsel, bool interval)
{
	const struct reading before = interval ? slot->before : (struct reading){ 0 };

	return (struct reading){
		.value = evsel->counting.snapshot ? slot->now.value : since(slot->now.value, before.value),
		.enabled_ns = since(slot->now.enabled_ns, before.enabled_ns),
		.running_ns = since(slot->now.running_ns, before.running_ns),
		.elsewhere_ns = since(slot->now.elsewhere_ns, before.elsewhere_ns),
	};
}

/*
 * For counts that came without the time on other kinds of core. The longest that any event ran on a kind stands for
 * that kind's share of the time.
 */
static u64 estimate_elsewhere(const struct counts *counts, const struct counter *counter, size_t slot, bool interval)
{
	auto_struct(hashmap) longest = { 0 };
	double all_ns = 0, own_ns = 0;

	vec_for_each(other, &counts->counters) {
		const u32 pmu = evsel__bound_pmu(other->evsel);

		if (!pmu || slot >= other->slots.count)
			continue;

		union hashmap_value *known = hashmap__slot(&longest, pmu, 0);
		const u64 more = since(slot__reading(&other->slots.items[slot], other->evsel, interval).running_ns,
		                       known->number);

		known->number += more;
		all_ns += (double)more;
		own_ns += pmu == evsel__bound_pmu(counter->evsel) ? (double)more : 0;
	}

	const double enabled_ns =
		(double)slot__reading(&counter->slots.items[slot], counter->evsel, interval).enabled_ns;

	return all_ns ? (u64)MIN(enabled_ns * (all_ns - own_ns) / all_ns, 0x1p63) : 0;
}

static void add_counter(struct tally *tally, const struct counts *counts, const struct counter *counter, bool interval)
{
	const struct evsel *evsel = counter->evsel;
	const u32 line = tally->line_of.items[evsel->index];

	vec_for_each(slot, &counter->slots) {
		if (slot->muted)
			continue;

		struct tally_cell *cell = &find_bin(tally, counts, slot->cpu, slot->thread)->cells[line];
		struct reading reading = slot__reading(slot, evsel, interval);
		const bool on_task = slot->cpu < 0;
		double value = (double)reading.value;

		if (on_task && evsel__bound_pmu(evsel) && !reading.elsewhere_ns)
			reading.elsewhere_ns =
				estimate_elsewhere(counts, counter, (size_t)(slot - counter->slots.items), interval);

		/* Scaling for the time on another kind of core would count that work twice. */
		const u64 present_ns = MAX(since(reading.enabled_ns, reading.elsewhere_ns), reading.running_ns);

		if (tally->rules.scale && reading.running_ns && reading.running_ns < present_ns)
			value = floor(value * (double)present_ns / (double)reading.running_ns);
		if (reading.elsewhere_ns || evsel__bound_pmu(evsel) || (evsel->counting.pmu && !evsel->counting.uncore))
			cell->on_kind_ns += present_ns;
		cell->pending += value;
		cell->running_ns += reading.running_ns;
		cell->slots++;

		/* Merged events of one task were all enabled during the same time. */
		if (!on_task || tally->lines.items[line].evsel == evsel)
			cell->enabled_ns += reading.enabled_ns;
	}
}

static int compare_bins(const void *a, const void *b)
{
	return COMPARE((*(struct bin *const *)a)->key, (*(struct bin *const *)b)->key);
}

void tally__add(struct tally *tally, const struct counts *counts, bool interval, u64 elapsed_ns)
{
	if (!tally->line_of.count)
		plan_lines(tally, counts);
	vec_for_each(bin, &tally->bins) {
		for (size_t line = 0; line < tally->lines.count; line++)
			(*bin)->cells[line].pending = (*bin)->cells[line].slots = 0;
	}

	/* Unsupported events have no slots, and are still shown everywhere. */
	vec_for_each(cpu, &counts->cpus)
		find_bin(tally, counts, *cpu, 0);
	for (u32 thread = 0; !counts->cpus.count && thread < counts->threads.count; thread++)
		find_bin(tally, counts, -1, thread);

	vec_for_each(counter, &counts->counters)
		add_counter(tally, counts, counter, interval);
	vec_for_each(bin, &tally->bins) {
		for (struct tally_cell *cell = (*bin)->cells; cell < (*bin)->cells + tally->lines.count; cell++) {
			if (cell->slots)
				spread__add(&cell->count, cell->pending);
		}
	}
	vec_sort(&tally->bins, compare_bins);
	spread__add(&tally->elapsed_ns, (double)elapsed_ns);
}

void tally__clear(struct tally *tally)
{
	vec_for_each(bin, &tally->bins) {
		free((*bin)->cells);
		free(*bin);
	}
	vec_for_each(line, &tally->lines)
		free(line->name);
	vec_free(&tally->bins);
	vec_free(&tally->lines);
	vec_free(&tally->line_of);
	hashmap__free(&tally->bins_by_key);
	*tally = (struct tally){ .rules = tally->rules };
}
