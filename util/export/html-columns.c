/* Each column is its count, its size and its numbers, all as varints. They are chosen to be small, and to repeat. */
#include "util/base/sort.h"
#include "util/export/html.h"
#include "util/export/protobuf.h"

#define MOST_FOLLOWERS 127 /* so that a choice is one byte */
#define MOST_HEAP_RUNS 20000

struct number_column {
	struct outbuf bytes;
	u64 count;
};

static inline void add(struct number_column *column, u64 number)
{
	protobuf__put_varint(&column->bytes, number);
	column->count++;
}

/* The sign goes into the lowest bit. */
static inline void add_step(struct number_column *column, u64 from, u64 to)
{
	add(column, to >= from ? (to - from) << 1 : (from - to) << 1 | 1);
}

static void finish(struct number_column *columns, size_t count, struct outbuf *out)
{
	for (struct number_column *column = columns; column < columns + count; column++) {
		protobuf__put_varint(out, column->count);
		protobuf__put_varint(out, column->bytes.size);
		outbuf__put(out, column->bytes.data, column->bytes.size);
		outbuf__free(&column->bytes);
	}
}

/* Plus one; zero if the page has no listing that holds it. */
static u64 offset_in_listing(const struct location *location, const struct symbol *listed)
{
	u64 address;

	if (!listed || !location || location__function(location) != listed ||
	    !dso__address_of(location->dso, location->offset, &address))
		return 0;
	return address - listed->start + 1;
}

static void put_sites(const struct html_profile *page, struct outbuf *out)
{
	enum {
		FRAME,
		KIND,
		FILE_NUMBER,
		LINE,
		OFFSET,
		COLUMN_COUNT
	};
	struct number_column columns[COLUMN_COUNT] = { 0 };
	const struct flame *flame = page->flame;
	auto_free const struct symbol **listed = xcalloc(flame->frames.count, sizeof(*listed));
	u32 frame = 0, line = 0;

	vec_for_each(listing, &flame->listings)
		listed[listing->frame] = listing->symbol;
	vec_for_each(site, &flame->sites) {
		const u32 kind = site->location ? site->location->kind : flame->frames.items[site->frame].kind;
		const u32 own_line = site->file && site->location ? site->location->line : 0;

		if (!page->sites[site - flame->sites.items])
			continue;
		add_step(&columns[FRAME], frame, page->frames[site->frame] - 1);
		add(&columns[KIND], kind << 1 | flame_site__is_inlined(site));
		add(&columns[FILE_NUMBER], site->file ? page->files[site->file - 1] : 0);
		add_step(&columns[LINE], line, own_line);
		add(&columns[OFFSET], offset_in_listing(site->location, listed[site->frame]));
		frame = page->frames[site->frame] - 1;
		line = own_line;
	}
	finish(columns, COLUMN_COUNT, out);
}

/*
 * A node is the number of steps from the node before up to its parent, and its site.
 * Few sites ever follow a given one, so that is written as its place among the first of them, from one, and in full
 * after a zero.
 */
static void put_nodes(const struct html_profile *page, struct outbuf *out)
{
	enum {
		CLIMB,
		CHOICE,
		NEW_SITE,
		FOLLOWER_COUNT,
		COLUMN_COUNT
	};
	struct number_column columns[COLUMN_COUNT] = { 0 };
	const struct flame *flame = page->flame;
	const struct flame_node *nodes = flame->nodes.items;
	auto_hashmap struct hashmap choices = { 0 };
	auto_free struct followers {
		u32 count, last_site, last_choice;
	} *all = xcalloc(flame->sites.count, sizeof(*all));

	add(&columns[NEW_SITE], page->sites[nodes[0].site] - 1);
	for (size_t i = 1; i < flame->nodes.count; i++) {
		const u32 site = nodes[i].site, outer = nodes[nodes[i].parent].site;
		struct followers *followers = &all[outer];
		const u32 choice = followers->last_site == site ? followers->last_choice
		                                                : (u32)hashmap__get(&choices, outer, site).number;

		followers->last_site = site;
		followers->last_choice = choice;
		if (!choice)
			add(&columns[NEW_SITE], page->sites[site] - 1);
		if (!choice && followers->count < MOST_FOLLOWERS)
			hashmap__slot(&choices, outer, site)->number = followers->last_choice = ++followers->count;
		add(&columns[CLIMB], nodes[i - 1].depth + 1 - nodes[i].depth);
		add(&columns[CHOICE], choice);
	}
	for (size_t site = 0; site < flame->sites.count; site++) {
		if (page->sites[site])
			add(&columns[FOLLOWER_COUNT], all[site].count);
	}
	finish(columns, COLUMN_COUNT, out);
}

/* A stack is its last node, and the steps from there to the one that it counts for. `stacks` gets that of each cell. */
static void put_stacks(const struct flame *flame, u32 *stacks, struct outbuf *out)
{
	enum {
		NODE,
		BLOCKER,
		COLUMN_COUNT
	};
	struct number_column columns[COLUMN_COUNT] = { 0 };
	const struct flame_node *nodes = flame->nodes.items;
	struct flame_cell last = { 0 };

	vec_for_each(cell, &flame->cells) {
		if (cell->node != last.node || cell->blocker != last.blocker) {
			add_step(&columns[NODE], last.node, cell->node);
			add(&columns[BLOCKER],
			    cell->blocker ? nodes[cell->node].depth - nodes[cell->blocker].depth : 0);
		}
		*stacks++ = (u32)columns[NODE].count - 1;
		last = *cell;
	}
	finish(columns, COLUMN_COUNT, out);
}

/* Of the block that was allocated then; zero if it never was in use. */
static u64 lifetime_at(const heap_usage *usage, u64 time)
{
	size_t low = 0;

	for (size_t length = usage->count; length > 1; length -= length / 2)
		low += usage->items[low + length / 2].time <= time ? length / 2 : 0;
	return usage->items[low].time == time && usage->items[low].until ? usage->items[low].until - time : 0;
}

/* By track and time. A weight of zero repeats the one before. */
static void put_cells(const struct html_profile *page, const u32 *stacks, struct outbuf *out)
{
	enum {
		STACK,
		TIME,
		WEIGHT,
		SAMPLES,
		LIFETIME,
		COLUMN_COUNT
	};
	struct number_column columns[COLUMN_COUNT] = { 0 };
	const struct flame_cell *cells = page->flame->cells.items;
	const size_t count = page->flame->cells.count;
	auto_free struct keyed *order = xcalloc(count, sizeof(*order));
	u64 time = page->epoch * NSEC_PER_SEC, weight = 0;

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ cells[i].time, i };
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = cells[order[i].value].track;
	sort_keyed(order, count);
	for (size_t i = 0; i < count; i++) {
		const struct flame_cell *cell = &cells[order[i].value];

		add(&columns[STACK], stacks[order[i].value]);
		add_step(&columns[TIME], time, cell->time);
		add(&columns[WEIGHT], cell->weight.period == weight ? 0 : cell->weight.period);
		add(&columns[SAMPLES], cell->weight.count);
		if (page->has_lifetimes)
			add(&columns[LIFETIME], lifetime_at(&page->flame->profile->all.heap, cell->time));
		time = cell->time;
		weight = cell->weight.period;
	}
	finish(columns, COLUMN_COUNT, out);
}

/* The bytes in use. Of each run of steps, the highest and the last are kept. */
static void put_heap(const struct html_profile *page, struct outbuf *out)
{
	enum {
		TIME,
		BYTES,
		COLUMN_COUNT
	};
	struct number_column columns[COLUMN_COUNT] = { 0 };
	const heap_usage *usage = &page->flame->profile->all.heap;
	const size_t run = usage->count / MOST_HEAP_RUNS + 1;
	struct heap_step last = { .time = page->epoch * NSEC_PER_SEC };

	for (size_t first = 0; first < usage->count; first += run) {
		const struct heap_step *kept[] = { &usage->items[first],
			                           &usage->items[MIN(first + run, usage->count) - 1] };

		for (const struct heap_step *step = kept[0]; step <= kept[1]; step++)
			kept[0] = step->bytes >= kept[0]->bytes ? step : kept[0];
		for (size_t i = kept[0] == kept[1]; i < ARRAY_SIZE(kept); i++) {
			add_step(&columns[TIME], last.time, kept[i]->time);
			add_step(&columns[BYTES], (u64)last.bytes, (u64)kept[i]->bytes);
			last = *kept[i];
		}
	}
	finish(columns, COLUMN_COUNT, out);
}

void html_profile__put_columns(const struct html_profile *page, struct outbuf *out)
{
	auto_free u32 *stacks = xcalloc(page->flame->cells.count, sizeof(u32));

	put_sites(page, out);
	put_nodes(page, out);
	put_stacks(page->flame, stacks, out);
	put_cells(page, stacks, out);
	put_heap(page, out);
}
