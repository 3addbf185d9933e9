#include "util/cmd/kmem/page.h"

#include "util/base/text.h"

#define USUAL_ORDERS 11
#define GFP_HEADING "GFP flags"

/* By the kernel's enum migratetype. Which of CMA and isolation is 4 depends on its configuration. */
static const struct migrate_type {
	const char *name;
	int column;
} migrate_types[] = {
	{ "UNMOVABL", 0 }, { "MOVABLE", 2 }, { "RECLAIM", 1 }, { "RESERVED", 3 }, { "CMA/ISLT", 4 },
};

static const struct migrate_type *migrate_type_of(u32 number)
{
	return &migrate_types[MIN(number, ARRAY_SIZE(migrate_types) - 1)];
}

static u8 is_allocator(const struct frame *frame, UNUSED const void *context)
{
	static const char *const prefixes[] = { "alloc_pages",     "alloc_frozen_pages", "folio_alloc",
		                                "vma_alloc_folio", "get_free_pages",     "get_zeroed_page",
		                                "perf_trace_",     "traceiter_",         "trace_mm_page" };
	const char *function = frame->symbol ? frame->symbol->raw_name : "";

	return starts_with_any(function + strspn(function, "_"), prefixes, ARRAY_SIZE(prefixes));
}

u64 page_allocation_site(struct worker *worker, const struct event *event, const struct sample *sample)
{
	u32 depth = 0;

	stack_for_each_frame(each, worker->resolver, event->task, event->evsel, sample, 0) {
		if (each.frame->cpumode != PERF_RECORD_MISC_KERNEL)
			break;
		if ((depth++ || each.frame->symbol) && !frame__verdict(each.frame, is_allocator, NULL))
			return each.address;
	}
	return sample->ip;
}

static void count(struct page_total *total, u64 bytes)
{
	total->count++;
	total->bytes += bytes;
}

/* `places` is a value of stats->live. */
static void end_life(struct page_stats *stats, u64 places)
{
	for (int view = 0; stats->options->live && view < KMEM_VIEW_COUNT; view++) {
		struct kmem_row *row = &stats->rows[view].all.items[(u32)(places >> 32 * view) - 1];

		row->hits--;
		row->bytes -= stats->page_size << row->order;
		if (view == KMEM_BY_CALLER)
			stats->by_order[row->order][migrate_type_of(row->migrate_type)->column]--;
	}
}

void page_stats__add_allocation(struct page_stats *stats, const struct page_allocation *allocation)
{
	const u64 bytes = stats->page_size << allocation->order;
	const u64 kind = (u64)allocation->gfp_number << 32 | allocation->order << 16 | allocation->migrate_type;
	u64 places = 0;

	count(&stats->allocated, bytes);
	if (allocation->failed) {
		count(&stats->failed, bytes);
		return;
	}
	stats->by_order[allocation->order][migrate_type_of(allocation->migrate_type)->column]++;
	for (int view = 0; view < KMEM_VIEW_COUNT; view++) {
		const u64 address = view == KMEM_BY_CALLER ? 0 : allocation->frame_number;
		const u32 place = kmem_rows__find_or_add(&stats->rows[view],
		                                         view == KMEM_BY_CALLER ? allocation->site : address, kind);
		struct kmem_row *row = &stats->rows[view].all.items[place];

		*row = (struct kmem_row){ .address = address,
			                  .site = allocation->site,
			                  .bytes = row->bytes + bytes,
			                  .hits = row->hits + 1,
			                  .gfp = allocation->gfp,
			                  .order = allocation->order,
			                  .migrate_type = allocation->migrate_type };
		places |= ((u64)place + 1) << 32 * view;
	}

	union hashmap_value *live = hashmap__slot(&stats->live, allocation->frame_number, 0);

	/* The page is in use again, so the recording missed a free. */
	if (live->number)
		end_life(stats, live->number);
	live->number = places;
}

void page_stats__add_free(struct page_stats *stats, u64 frame_number, u32 order)
{
	const u64 places = hashmap__get(&stats->live, frame_number, 0).number;

	count(&stats->freed, stats->page_size << order);
	if (!places) {
		count(&stats->freed_unseen, stats->page_size << order);
		return;
	}
	end_life(stats, places);
	hashmap__remove(&stats->live, frame_number, 0);
}

static void put_kilobytes(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__put_unsigned(out, load_u64(cell->field) / KIB, 0, ' ');
}

static void put_migrate_type(const struct table_cell *cell, struct outbuf *out)
{
	outbuf__puts(out, migrate_type_of(load_u32(cell->field))->name);
}

static int width_of(const struct gfp_names *names)
{
	return MAX(names->width, (int)strlen(GFP_HEADING));
}

/* CSV has no legend for the short names. */
static void put_gfp(const struct table_cell *cell, struct outbuf *out)
{
	const struct gfp_names *names = ((const struct kmem_names *)cell->table->context)->gfp;
	const struct gfp_mask *mask = gfp_names__find(names, load_u64(cell->field));

	if (cell->table->style.separator)
		outbuf__put_name(out, mask->name);
	else
		outbuf__put_name_padded(out, mask->short_name, -width_of(names));
}

static void put_site(const struct table_cell *cell, struct outbuf *out)
{
	const struct frame *frame = kmem_names__site(cell->table->context, load_u64(cell->field));

	if (frame)
		outbuf__put_name(out, symbol__name(frame->symbol));
	else
		outbuf__put_hex(out, load_u64(cell->field), 0, ' ');
}

#define TABLE_ROW struct kmem_row
const struct table_column page_columns[] = {
	TABLE_COLUMN("page", address, PLAIN, " ", 16, " |", .only = BIT(KMEM_BY_ALLOCATION)),
	TABLE_COLUMN("bytes", bytes, CUSTOM, " ", 16, "", .put = put_kilobytes),
	TABLE_COLUMN("hit", hits, PLAIN, " | ", 9, ""),
	TABLE_COLUMN("order", order, PLAIN, " | ", 5, ""),
	TABLE_COLUMN("migtype", migrate_type, LABEL, " | ", 8, "", .put = put_migrate_type),
	TABLE_COLUMN("gfp", gfp, LABEL, " | ", 0, "", .put = put_gfp),
	TABLE_COLUMN("callsite", site, LABEL, " | ", 0, "", .put = put_site),
	{ 0 },
};

static void format_table(struct page_stats *stats, enum kmem_view view, const struct kmem_names *names,
                         struct outbuf *out)
{
	const struct kmem_options *options = stats->options;
	const struct text_table table = { .columns = page_columns,
		                          .style = { options->tables[view].sort, options->separator },
		                          .order = "bytes,hit",
		                          .parts = BIT(view),
		                          .context = names };
	struct kmem_rows *rows = &stats->rows[view];
	const size_t shown = kmem_rows__arrange(rows, table, options->tables[view].lines);
	const int gfp_width = width_of(&stats->gfp_names);
	const bool by_page = view == KMEM_BY_ALLOCATION;

	if (options->separator) {
		kmem_rows__put_csv(rows, &table, shown, out);
		return;
	}
	outbuf__putc(out, '\n');
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
	outbuf__printf(out, "%s %5s alloc (KB) | Hits      | Order | Mig.type | %-*s | Callsite\n",
	               by_page ? " PFN              |" : "", options->live ? "Live" : "Total", gfp_width, GFP_HEADING);
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
	for (size_t i = 0; i < shown; i++)
		text_table__put_row(&table, &rows->all.items[i], out);
	if (shown < rows->all.count)
		outbuf__printf(out, "%s ...              | ...       | ...   | ...      | %-*s | ...\n",
		               by_page ? " ...              |" : "", gfp_width, "...");
	text_table__put_rule(out, 0, KMEM_RULE_WIDTH);
}

static void format_total(const char *label, struct page_total total, struct outbuf *out)
{
	outbuf__printf(out, "%-30s: %16" PRIu64 "   [ %16" PRIu64 " KB ]\n", label, total.count, total.bytes / KIB);
}

/* Blocks can be merged before they are freed, so more bytes may come back than were seen to go out. */
static struct page_total difference(struct page_total a, struct page_total b)
{
	return (struct page_total){ a.count - b.count, a.bytes - MIN(a.bytes, b.bytes) };
}

static void format_orders(const struct page_stats *stats, struct outbuf *out)
{
	static const u64 unused[MIGRATE_COLUMNS];
	int orders = PAGE_ORDER_LIMIT;

	while (orders > USUAL_ORDERS && !memcmp(stats->by_order[orders - 1], unused, sizeof(unused)))
		orders--;
	outbuf__puts(out, "Order     Unmovable   Reclaimable       Movable      Reserved  CMA/Isolated\n"
	                  "-----  ------------  ------------  ------------  ------------  ------------\n");
	for (int order = 0; order < orders; order++) {
		outbuf__put_signed(out, order, 5);
		for (int column = 0; column < MIGRATE_COLUMNS; column++) {
			if (stats->by_order[order][column])
				outbuf__put_unsigned(out, stats->by_order[order][column], 14, ' ');
			else
				outbuf__put_name_padded(out, ".", 14);
		}
		outbuf__putc(out, '\n');
	}
}

void page_stats__format(struct page_stats *stats, const struct kmem_names *names, struct outbuf *out)
{
	const struct kmem_table_options *tables = stats->options->tables;
	const struct page_total matched = difference(stats->freed, stats->freed_unseen);

	if (!stats->options->separator && (tables[KMEM_BY_CALLER].shown || tables[KMEM_BY_ALLOCATION].shown))
		gfp_names__format_legend(&stats->gfp_names, out);
	for (enum kmem_view view = 0; view < KMEM_VIEW_COUNT; view++) {
		if (tables[view].shown)
			format_table(stats, view, names, out);
	}
	if (stats->options->separator)
		return;
	outbuf__puts(out, "\nSUMMARY (page allocator)\n========================\n");
	format_total("Total allocation requests", stats->allocated, out);
	format_total("Total free requests", stats->freed, out);
	outbuf__putc(out, '\n');
	format_total("Total alloc+freed requests", matched, out);
	format_total("Total alloc-only requests", difference(stats->allocated, matched), out);
	format_total("Total free-only requests", stats->freed_unseen, out);
	outbuf__putc(out, '\n');
	format_total("Total allocation failures", stats->failed, out);
	outbuf__putc(out, '\n');
	format_orders(stats, out);
}

void page_stats__free(struct page_stats *stats)
{
	for (int view = 0; view < KMEM_VIEW_COUNT; view++)
		kmem_rows__free(&stats->rows[view]);
	hashmap__free(&stats->live);
	gfp_names__free(&stats->gfp_names);
}
