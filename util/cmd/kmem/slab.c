#include "util/cmd/kmem/slab.h"

#define NAME_WIDTH 34

/* A part often has few addresses, and in this many entries they do not collide. */
#define ROOMY_INDEX 1024

static void count_in(struct kmem_row *row, const struct slab_allocation *allocation)
{
	row->site = allocation->site;
	row->hits++;
	row->bytes += allocation->bytes;
	row->requested += allocation->requested;
}

static void end_life(struct slab_stats *stats, u32 index)
{
	struct slab_object *object = &stats->objects.items[index];
	struct kmem_row *const rows[] = { &stats->rows[KMEM_BY_CALLER].all.items[object->caller],
		                          &stats->rows[KMEM_BY_ALLOCATION].all.items[index] };

	object->is_live = false;
	for (size_t i = 0; stats->options->live && i < ARRAY_SIZE(rows); i++) {
		rows[i]->hits--;
		rows[i]->bytes -= object->bytes;
		rows[i]->requested -= object->requested;
	}
}

static inline u32 object_at(struct slab_stats *stats, u64 address)
{
	struct kmem_rows *addresses = &stats->rows[KMEM_BY_ALLOCATION];
	const u32 index = kmem_rows__find_or_add(addresses, address, 0);

	vec_grow_zeroed(&stats->objects, addresses->all.count);
	addresses->all.items[index].address = address;
	return index;
}

static inline void replace_object(struct slab_stats *stats, u32 index, struct slab_object object)
{
	/* The address is in use again, so the recording missed a free. */
	if (stats->objects.items[index].is_live)
		end_life(stats, index);
	stats->objects.items[index] = object;
}

void slab_stats__add_allocation(struct slab_stats *stats, const struct slab_allocation *allocation, bool is_remote)
{
	struct kmem_rows *callers = &stats->rows[KMEM_BY_CALLER], *addresses = &stats->rows[KMEM_BY_ALLOCATION];
	const u32 caller = kmem_rows__find_or_add(callers, allocation->site, 0);
	const u32 index = object_at(stats, allocation->address);

	replace_object(stats, index,
	               (struct slab_object){ allocation->requested, allocation->bytes, caller, allocation->cpu,
	                                     .is_live = true, .was_allocated = true });
	count_in(&addresses->all.items[index], allocation);
	count_in(&callers->all.items[caller], allocation);
	stats->requested += allocation->requested;
	stats->allocated += allocation->bytes;
	stats->allocations++;
	stats->remote_allocations += is_remote;
}

void slab_stats__add_free(struct slab_stats *stats, u64 address, s32 cpu)
{
	struct kmem_rows *addresses = &stats->rows[KMEM_BY_ALLOCATION];
	const u32 place = (u32)hashmap__get(&addresses->index, address, 0).number;
	const struct slab_object *object = place ? &stats->objects.items[place - 1] : NULL;

	if (unlikely(!object) && stats->is_part) {
		object_at(stats, address);
		vec_push(&stats->early_frees, (struct slab_free){ address, cpu });
	}
	if (!object || !object->is_live)
		return;
	stats->freed += object->bytes;
	if (cpu != object->cpu) {
		addresses->all.items[place - 1].pingpongs++;
		stats->rows[KMEM_BY_CALLER].all.items[object->caller].pingpongs++;
	}
	end_life(stats, place - 1);
}

void slab_stats__begin_part(struct slab_stats *part, const struct kmem_options *options)
{
	part->options = options;
	part->is_part = true;
	for (int view = 0; view < KMEM_VIEW_COUNT; view++) {
		part->rows[view].all.count = 0;
		hashmap__clear(&part->rows[view].index);
		while (part->rows[view].index.capacity < ROOMY_INDEX)
			hashmap__grow(&part->rows[view].index);
	}
	part->objects.count = part->early_frees.count = 0;
	part->requested = part->allocated = part->freed = part->allocations = part->remote_allocations = 0;
}

static void add_row(struct kmem_row *row, const struct kmem_row *more)
{
	row->site = more->site;
	row->hits += more->hits;
	row->bytes += more->bytes;
	row->requested += more->requested;
	row->pingpongs += more->pingpongs;
}

void slab_stats__add_part(struct slab_stats *stats, const struct slab_stats *part)
{
	struct kmem_rows *callers = &stats->rows[KMEM_BY_CALLER];
	const struct kmem_rows *its_callers = &part->rows[KMEM_BY_CALLER];
	auto_free u32 *own_callers = xcalloc(its_callers->all.count, sizeof(u32));

	vec_for_each(early, &part->early_frees)
		slab_stats__add_free(stats, early->address, early->cpu);
	for (size_t i = 0; i < its_callers->all.count; i++) {
		own_callers[i] = kmem_rows__find_or_add(callers, its_callers->all.items[i].site, 0);
		add_row(&callers->all.items[own_callers[i]], &its_callers->all.items[i]);
	}
	for (size_t i = 0; i < part->objects.count; i++) {
		const struct kmem_row *row = &part->rows[KMEM_BY_ALLOCATION].all.items[i];
		struct slab_object object = part->objects.items[i];

		if (!object.was_allocated)
			continue;

		const u32 index = object_at(stats, row->address);

		object.caller = own_callers[object.caller];
		replace_object(stats, index, object);
		add_row(&stats->rows[KMEM_BY_ALLOCATION].all.items[index], row);
	}
	stats->requested += part->requested;
	stats->allocated += part->allocated;
	stats->freed += part->freed;
	stats->allocations += part->allocations;
	stats->remote_allocations += part->remote_allocations;
}

static void put_address(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__puts(out, load_u64(cell->field) ? "0x" : "");
	outbuf__put_hex(out, load_u64(cell->field), 0, ' ');
}

static void put_site(const struct table_cell *cell, struct outbuf *out)
{
	const struct frame *frame = kmem_names__site(cell->table->context, load_u64(cell->field));

	if (frame) {
		outbuf__put_name(out, symbol__name(frame->symbol));
		outbuf__printf(out, "+%x", frame->symbol_offset);
	} else {
		put_address(cell, out);
	}
}

static void put_total_and_mean(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__put_unsigned(out, load_u64(cell->field), 9, ' ');
	outbuf__putc(out, '/');

	const size_t start = out->size;

	outbuf__put_unsigned(out, load_u64(cell->field) / ((const struct kmem_row *)cell->row)->hits, 0, ' ');
	outbuf__fill(out, ' ', 5 - (s64)(out->size - start));
}

#define TABLE_ROW struct kmem_row
const struct table_column slab_columns[] = {
	TABLE_COLUMN("ptr", address, LABEL, " ", -NAME_WIDTH, "", BIT(KMEM_BY_ALLOCATION), put_address),
	TABLE_COLUMN("callsite", site, LABEL, " ", -NAME_WIDTH, "", BIT(KMEM_BY_CALLER), put_site),
	TABLE_COLUMN("bytes", bytes, CUSTOM, " | ", 0, "", .put = put_total_and_mean),
	TABLE_COLUMN("requested", requested, CUSTOM, " | ", 0, "", .put = put_total_and_mean),
	TABLE_COLUMN("hit", hits, PLAIN, " | ", 8, ""),
	TABLE_COLUMN("pingpong", pingpongs, PLAIN, " | ", 9, ""),
	TABLE_COLUMN("frag", fragmentation, THOUSANDTHS, " | ", 6, "%"),
	{ 0 },
};

static void format_table(struct slab_stats *stats, enum kmem_view view, const struct kmem_names *names,
                         struct outbuf *out)
{
	const struct kmem_options *options = stats->options;
	const struct text_table table = { .columns = slab_columns,
		                          .style = { options->tables[view].sort, options->separator },
		                          .order = "frag,hit,bytes",
		                          .parts = BIT(view),
		                          .context = names,
		                          /* The resolver that names call sites serves one thread. */
		                          .pool = view == KMEM_BY_CALLER ? NULL : names->pool };
	struct kmem_rows *rows = &stats->rows[view];

	vec_for_each(row, &rows->all)
		row->fragmentation = fragmentation(row->requested, row->bytes);

	const size_t shown = kmem_rows__arrange(rows, table, options->tables[view].lines);

	if (options->separator) {
		kmem_rows__put_csv(rows, &table, shown, out);
		return;
	}
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
	outbuf__printf(out, " %-*s | %s | Hit      | Ping-pong | Frag\n", NAME_WIDTH,
	               view == KMEM_BY_CALLER ? "Callsite" : "Alloc Ptr",
	               options->live ? "Live_alloc/Per  | Live_req/Per   " : "Total_alloc/Per | Total_req/Per  ");
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
	text_table__put_rows(&table, rows->all.items, shown, sizeof(struct kmem_row), out);
	if (shown < rows->all.count)
		outbuf__printf(out, " %-*s | ...             | ...             | ...      | ...       | ...   \n",
		               NAME_WIDTH, "...");
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
}

void slab_stats__format(struct slab_stats *stats, const struct kmem_names *names, struct outbuf *out)
{
	for (enum kmem_view view = 0; view < KMEM_VIEW_COUNT; view++) {
		if (stats->options->tables[view].shown)
			format_table(stats, view, names, out);
	}
	if (stats->options->separator)
		return;
	outbuf__puts(out, "\nSUMMARY (SLAB allocator)\n========================\n");
	outbuf__printf(out, "Total bytes requested: %" PRIu64 "\n", stats->requested);
	outbuf__printf(out, "Total bytes allocated: %" PRIu64 "\n", stats->allocated);
	outbuf__printf(out, "Total bytes freed:     %" PRIu64 "\n", stats->freed);
	outbuf__printf(out, "Net total bytes allocated: %" PRIu64 "\n", stats->allocated - stats->freed);
	outbuf__printf(out, "Total bytes wasted on internal fragmentation: %" PRId64 "\n",
	               (s64)(stats->allocated - stats->requested));
	outbuf__printf(out, "Internal fragmentation: %f%%\n", fragmentation(stats->requested, stats->allocated));
	outbuf__printf(out, "Cross CPU allocations: %" PRIu64 "/%" PRIu64 "\n", stats->remote_allocations,
	               stats->allocations);
}

void slab_stats__free(struct slab_stats *stats)
{
	for (int view = 0; view < KMEM_VIEW_COUNT; view++)
		kmem_rows__free(&stats->rows[view]);
	vec_free(&stats->objects);
	vec_free(&stats->early_frees);
}
