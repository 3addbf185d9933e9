/* The page allocator's blocks of 2^order pages. */
#pragma once

#include "util/cmd/kmem/gfp.h"
#include "util/cmd/kmem/rows.h"

/* Larger ones come only from damaged recordings. */
#define PAGE_ORDER_LIMIT 32
#define MIGRATE_COLUMNS 5

struct page_allocation {
	u64 frame_number, site, gfp;
	u32 gfp_number; /* from gfp_names__add() */
	u32 order;
	u16 migrate_type;
	bool failed;
};

struct page_total {
	u64 count, bytes;
};

struct page_stats {
	const struct kmem_options *options;
	u64 page_size;
	struct gfp_names gfp_names;
	struct kmem_rows rows[KMEM_VIEW_COUNT];
	struct hashmap live; /* from a frame number to its two rows */
	struct page_total allocated, failed, freed, freed_unseen;
	u64 by_order[PAGE_ORDER_LIMIT][MIGRATE_COLUMNS];
};

/* The innermost caller that is not part of the allocator. */
u64 page_allocation_site(struct worker *worker, const struct event *event, const struct sample *sample);

extern const struct table_column page_columns[];

void page_stats__add_allocation(struct page_stats *stats, const struct page_allocation *allocation);
void page_stats__add_free(struct page_stats *stats, u64 frame_number, u32 order);
void page_stats__format(struct page_stats *stats, const struct kmem_names *names, struct outbuf *out);
void page_stats__free(struct page_stats *stats);
