/* The rows that both allocators' tables are made of, and their order. */
#pragma once

#include "util/cmd/kmem/kmem.h"

#define KMEM_RULE_WIDTH 105

struct kmem_row {
	u64 address; /* of an object, or a page's frame number; zero in a table of callers */
	u64 site;
	u64 bytes, hits;
	u64 requested, pingpongs; /* slab */
	union {
		double fragmentation; /* slab; only in the table */
		u64 gfp;              /* pages, like the next two */
	};
	u32 order, migrate_type;
};

struct kmem_rows {
	VEC(struct kmem_row) all;
	struct hashmap index;
};

/* The row's place in `all`. A new row is zeroed. */
static inline u32 kmem_rows__find_or_add(struct kmem_rows *rows, u64 key, u64 key2)
{
	union hashmap_value *slot = hashmap__slot(&rows->index, key, key2);

	if (unlikely(!slot->number)) {
		vec_push(&rows->all, (struct kmem_row){ 0 });
		slot->number = rows->all.count;
	}
	return (u32)slot->number - 1;
}

void kmem_rows__free(struct kmem_rows *rows);

/* The percentage of `bytes` that nobody asked for. */
static inline double fragmentation(u64 requested, u64 bytes)
{
	return bytes ? 100 - 100 * (double)requested / (double)bytes : 0;
}

/* A table's `context`. Its `parts` is the bit of its view. */
struct kmem_names {
	const struct session *session;
	struct resolver *resolver; /* NULL if call sites stay addresses */
	const struct gfp_names *gfp;
	struct loop_pool *pool;
};

/* Drops the empty rows and sorts the others, after which no row can be looked up. Returns how many to show. */
size_t kmem_rows__arrange(struct kmem_rows *rows, struct text_table table, int lines);

/* An empty line sets it off from an earlier table. */
void kmem_rows__put_csv(const struct kmem_rows *rows, const struct text_table *table, size_t shown, struct outbuf *out);

/* The function that a return address of the recorded kernel lies in, or NULL if it has no name. */
const struct frame *kmem_names__site(const struct kmem_names *names, u64 site);
