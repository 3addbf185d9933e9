/* A function is listed in each bucket of addresses that it touches. Larger functions go into larger buckets. */
#include "util/runtime/jit/index.h"

#define LEVELS 3
#define SMALLEST_BUCKET_BITS 11
#define BITS_PER_LEVEL 7

/* Some runtimes report code from another thread, a little after it began to run. */
#define LATEST_REPORT_NS NSEC_PER_SEC

struct jit_entry {
	u64 start, earliest;
	u32 size;
	struct jit_function *function;
	const struct symbol *symbol;
};

static unsigned int bucket_bits(unsigned int level)
{
	return SMALLEST_BUCKET_BITS + level * BITS_PER_LEVEL;
}

static const struct symbol *shared_symbol(struct jit_index *index, struct symbol *symbol)
{
	const u64 hash = hash_bytes(symbol->raw_name, strlen(symbol->raw_name)) + symbol->size;
	union hashmap_value *slot = hashmap__slot(&index->symbols, symbol->start, hash);
	const struct symbol *first = slot->pointer;

	if (first && !strcmp(first->raw_name, symbol->raw_name))
		return first;
	slot->pointer = symbol;
	return symbol;
}

static void add(struct jit_index *index, struct jit_function *function)
{
	struct symbol *symbol = &function->symbol;
	const u64 earliest = MAX(function->earliest, index->entries.count ? vec_last(&index->entries)->earliest : 0);
	const u32 place = (u32)index->entries.count;
	unsigned int level = 0;

	if (!symbol->size)
		return;
	vec_push(&index->entries,
	         (struct jit_entry){ symbol->start, earliest, symbol->size, function, shared_symbol(index, symbol) });
	while ((u64)symbol->size >> bucket_bits(level + 1))
		level++;
	index->levels |= BIT(level);

	const u64 last = (symbol->start + symbol->size - 1) >> bucket_bits(level);

	for (u64 span = symbol->start >> bucket_bits(level); span <= last; span++) {
		union hashmap_value *list = hashmap__slot(&index->buckets, span, level);

		if (!list->number) {
			vec_grow_zeroed(&index->lists, index->lists.count + 1);
			list->number = index->lists.count;
		}
		vec_push(&index->lists.items[list->number - 1], place);
	}
}

void jit_index__take(struct jit_index *index, struct jit_log *log, bool keep_mangled)
{
	const size_t count = log->functions.count;

	if (!count)
		return;

	auto_free struct keyed *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ log->functions.items[i]->earliest, i };
	sort_keyed(order, count);
	vec_reserve(&index->entries, index->entries.count + count);
	for (size_t i = 0; i < count; i++) {
		struct jit_function *function = log->functions.items[order[i].value];

		function->symbol.name = keep_mangled ? function->symbol.raw_name : NULL;
		add(index, function);
	}
	log->functions.count = 0;
}

/* The nearest entry that covers the address: before `from`, or from it on. */
static const struct jit_entry *nearest(const struct jit_index *index, u64 address, size_t from, bool backwards)
{
	const struct jit_entry *best = NULL;

	for (unsigned int level = 0; level < LEVELS; level++) {
		const u64 found = index->levels & BIT(level)
		                          ? hashmap__get(&index->buckets, address >> bucket_bits(level), level).number
		                          : 0;

		if (!found)
			continue;

		const u32_vec *list = &index->lists.items[found - 1];
		size_t low = 0;

		for (size_t high = list->count; low < high;) {
			const size_t middle = (low + high) / 2;

			if (list->items[middle] < from)
				low = middle + 1;
			else
				high = middle;
		}
		for (size_t i = low - backwards; i < list->count; i = backwards ? i - 1 : i + 1) {
			const struct jit_entry *entry = &index->entries.items[list->items[i]];

			if (address - entry->start >= entry->size)
				continue;
			if (!best || (entry > best) == backwards)
				best = entry;
			break;
		}
	}
	return best;
}

static size_t count_up_to(const struct jit_index *index, u64 time)
{
	size_t low = 0;

	for (size_t high = index->entries.count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (index->entries.items[middle].earliest <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Whether, for all that the times say, an earlier function of another name may still have been there. */
static bool has_rival(const struct jit_index *index, const struct jit_entry *entry, u64 address, u64 time)
{
	const char *name = entry->symbol->raw_name;

	while (!entry->function->latest || time < entry->function->latest) {
		entry = nearest(index, address, (size_t)(entry - index->entries.items), true);
		if (!entry)
			return false;
		if (strcmp(entry->symbol->raw_name, name) != 0)
			return true;
	}
	return false;
}

struct jit_answer jit_index__find(const struct jit_index *index, u64 address, u64 time)
{
	const size_t known = count_up_to(index, time);
	const struct jit_entry *entry = nearest(index, address, known, true);
	const struct jit_entry *next = nearest(index, address, known, false);
	struct jit_answer answer = { .until = next ? next->earliest : UINT64_MAX };

	if (entry && has_rival(index, entry, address, time)) {
		answer.is_guess = !entry->function->latest;
		answer.is_uncertain = !answer.is_guess;
		if (answer.is_uncertain) {
			answer.until = MIN(answer.until, entry->function->latest);
			return answer;
		}
	} else if (!entry && next) {
		const bool has_exact_time = next->function->earliest == next->function->latest;

		if (has_exact_time && next->earliest - time > LATEST_REPORT_NS)
			answer.until -= LATEST_REPORT_NS;
		else
			entry = next;
	}
	if (entry) {
		answer.function = entry->function;
		answer.symbol = entry->symbol;
	}
	return answer;
}

void jit_index__list(const struct jit_index *index, u64 start, u64 end, u64 time, keyed_vec *ranges)
{
	vec_for_each(entry, &index->entries) {
		if (entry->start >= start && entry->start + entry->size <= end &&
		    (!entry->earliest || entry->earliest + LATEST_REPORT_NS >= time))
			vec_push(ranges, (struct keyed){ entry->start, entry->start + entry->size });
	}
}

void jit_index__free(struct jit_index *index)
{
	vec_for_each(entry, &index->entries)
		symbol__release(&entry->function->symbol);
	vec_for_each(list, &index->lists)
		vec_free(list);
	vec_free(&index->lists);
	vec_free(&index->entries);
	hashmap__free(&index->buckets);
	hashmap__free(&index->symbols);
}
