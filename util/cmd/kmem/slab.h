/* The slab allocator's objects: kmalloc() and kmem_cache_alloc(). */
#pragma once

#include "util/cmd/kmem/rows.h"

struct slab_allocation {
	u64 address, site, requested, bytes;
	s32 cpu;
};

/* What an address was last used for. */
struct slab_object {
	u64 requested, bytes;
	u32 caller;
	s32 cpu;
	bool is_live, was_allocated;
};

struct slab_free {
	u64 address;
	s32 cpu;
};

struct slab_stats {
	const struct kmem_options *options;
	struct kmem_rows rows[KMEM_VIEW_COUNT];
	VEC(struct slab_object) objects; /* beside the rows of KMEM_BY_ALLOCATION */
	u64 requested, allocated, freed, allocations, remote_allocations;

	/* A part of the recording keeps the first free of each address that it has not seen allocated. */
	bool is_part;
	VEC(struct slab_free) early_frees;
};

extern const struct table_column slab_columns[];

/* A remote one is from another NUMA node than the CPU's. */
void slab_stats__add_allocation(struct slab_stats *stats, const struct slab_allocation *allocation, bool is_remote);
void slab_stats__add_free(struct slab_stats *stats, u64 address, s32 cpu);

/* Empties the statistics of a part. Parts are added in order. */
void slab_stats__begin_part(struct slab_stats *part, const struct kmem_options *options);
void slab_stats__add_part(struct slab_stats *stats, const struct slab_stats *part);

void slab_stats__format(struct slab_stats *stats, const struct kmem_names *names, struct outbuf *out);
void slab_stats__free(struct slab_stats *stats);
