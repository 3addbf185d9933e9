#include "util/cmd/kmem/slab.h"

#define NAME_WIDTH 34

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

void slab_stats__add_allocation(struct slab_stats *stats, const struct slab_allocation *allocation)
{
	struct kmem_rows *callers = &stats->rows[KMEM_BY_CALLER], *addresses = &stats->rows[KMEM_BY_ALLOCATION];
	const u32 caller = kmem_rows__find_or_add(callers, allocation->site, 0);
	const u32 index = kmem_rows__find_or_add(addresses, allocation->address, 0);

	vec_grow_zeroed(&stats->objects, addresses->all.count);

	/* The address is in use again, so the recording missed a free. */
	if (stats->objects.items[index].is_live)
		end_life(stats, index);
	stats->objects.items[index] = (struct slab_object){
		.requested = allocation->requested,
		.bytes = allocation->bytes,
		.caller = caller,
		.cpu = allocation->cpu,
		.is_live = true,
	};
	addresses->all.items[index].address = allocation->address;
	count_in(&addresses->all.items[index], allocation);
	count_in(&callers->all.items[caller], allocation);
	stats->requested += allocation->requested;
	stats->allocated += allocation->bytes;
	stats->allocations++;
	stats->remote_allocations += allocation->is_remote;
}

void slab_stats__add_free(struct slab_stats *stats, u64 address, s32 cpu)
{
	struct kmem_rows *addresses = &stats->rows[KMEM_BY_ALLOCATION];
	const u32 place = (u32)hashmap__get(&addresses->index, address, 0).number;
	const struct slab_object *object = place ? &stats->objects.items[place - 1] : NULL;

	if (!object || !object->is_live)
		return;
	stats->freed += object->bytes;
	if (cpu != object->cpu) {
		addresses->all.items[place - 1].pingpongs++;
		stats->rows[KMEM_BY_CALLER].all.items[object->caller].pingpongs++;
	}
	end_life(stats, place - 1);
}

static void put_name(const struct frame *frame, u64 address, struct outbuf *out)
{
	const size_t start = out->size;

	if (frame && frame->symbol) {
		outbuf__put_name(out, symbol__name(frame->symbol));
		outbuf__putc(out, '+');
		outbuf__put_hex(out, frame->symbol_offset, 0, ' ');
	} else {
		outbuf__puts(out, address ? "0x" : "");
		outbuf__put_hex(out, address, 0, ' ');
	}
	outbuf__fill(out, ' ', NAME_WIDTH - (s64)(out->size - start));
}

static void put_figures(const struct kmem_row *row, struct outbuf *out)
{
	outbuf__printf(out, " | %9" PRIu64 "/%-5" PRIu64 " | %9" PRIu64 "/%-5" PRIu64, row->bytes,
	               row->bytes / row->hits, row->requested, row->requested / row->hits);
	outbuf__printf(out, " | %8" PRIu64 " | %9" PRIu64 " | %6.3f%%\n", row->hits, row->pingpongs,
	               fragmentation(row->requested, row->bytes));
}

static void format_table(struct slab_stats *stats, enum kmem_view view, struct resolver *resolver,
                         const struct session *session, struct outbuf *out)
{
	struct kmem_rows *rows = &stats->rows[view];
	const size_t shown = kmem_rows__arrange(rows, &stats->options->tables[view], false);
	const bool by_caller = view == KMEM_BY_CALLER, named = by_caller && !stats->options->raw_addresses;

	kmem__put_rule(out);
	outbuf__printf(
		out, " %-*s | %s | Hit      | Ping-pong | Frag\n", NAME_WIDTH, by_caller ? "Callsite" : "Alloc Ptr",
		stats->options->live ? "Live_alloc/Per  | Live_req/Per   " : "Total_alloc/Per | Total_req/Per  ");
	kmem__put_rule(out);
	for (size_t i = 0; i < shown; i++) {
		const struct kmem_row *row = &rows->all.items[i];

		outbuf__putc(out, ' ');
		put_name(named ? kmem__site_frame(resolver, session, row->site) : NULL,
		         by_caller ? row->site : row->address, out);
		put_figures(row, out);
	}
	if (shown < rows->all.count)
		outbuf__printf(out, " %-*s | ...             | ...             | ...      | ...       | ...   \n",
		               NAME_WIDTH, "...");
	kmem__put_rule(out);
}

void slab_stats__format(struct slab_stats *stats, struct resolver *resolver, const struct session *session,
                        struct outbuf *out)
{
	for (enum kmem_view view = 0; view < KMEM_VIEW_COUNT; view++) {
		if (stats->options->tables[view].shown)
			format_table(stats, view, resolver, session, out);
	}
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
}
