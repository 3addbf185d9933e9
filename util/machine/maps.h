/*
 * An address space as a persistent tree. Sharing it costs one reference, and a change copies only the path to what
 * it touches at most, so a fork is free and a JIT's thousands of mmaps stay O(log n) each. One thread changes maps and
 * counts references; any thread may search them.
 */
#pragma once

#include "util/symbol/dso.h"

struct map {
	u64 start, end;
	u64 pgoff; /* the DSO offset of `start` */
	struct dso *dso;
	bool is_data, is_shared;
};

static inline u64 map__offset(const struct map *map, u64 address)
{
	return address - map->start + map->pgoff;
}

/* What lies between two addresses. If nothing does, its start is not below its end. */
static inline struct map map__part(const struct map *map, u64 start, u64 end)
{
	start = MAX(start, map->start);
	return (struct map){
		start, MIN(end, map->end), map__offset(map, start), map->dso, map->is_data, map->is_shared
	};
}

typedef VEC(struct map_node *) map_nodes;

/*
 * Keeps the nodes that maps have given up. A plain copy of a struct maps so stays valid, without a reference, until
 * the nodes that were retired after it was made are reused. A zeroed one is empty.
 */
struct map_pool {
	map_nodes retired;
	map_nodes spare[2]; /* branches and leaves */
};

/* Empties `nodes`, which were taken from pool->retired. */
void map_pool__reuse(struct map_pool *pool, map_nodes *nodes);
void map_pool__free(struct map_pool *pool);

struct maps {
	struct map_node *root;
	u64 version;           /* equal versions have equal contents */
	struct map_pool *pool; /* without one, nodes are freed at once */
};

struct maps maps__share(const struct maps *maps);

/* Leaves them empty, with their pool. */
void maps__release(struct maps *maps);

/* Replaces whatever lies in the map's range. A map without a DSO only clears it. In a pool, versions must rise. */
void maps__insert(struct maps *maps, const struct map *map, u64 version);

const struct map *maps__find(const struct maps *maps, u64 address);

/* The first map that ends after `address`, or NULL. */
const struct map *maps__next(const struct maps *maps, u64 address);

/* Remembers recent look-ups, so that most need no walk of the tree. A zeroed one is empty. */
struct map_cache {
	struct map_cache_entry {
		u64 version;
		struct map map;
	} entries[256];

	/* A broken chain is full of addresses in no map. Those of one magnitude mostly lie in one gap. */
	struct map_gap {
		u64 version, first, last;
	} gaps[64];
};

static inline struct map_cache_entry *map_cache__entry(struct map_cache *cache, const struct maps *maps, u64 address)
{
	return &cache->entries[((address >> 18) + maps->version * 37) % ARRAY_SIZE(cache->entries)];
}

static inline struct map_gap *map_cache__gap(struct map_cache *cache, u64 address)
{
	return &cache->gaps[__builtin_clzll(address | 1)];
}

const struct map *map_cache__search(struct map_cache *cache, const struct maps *maps, u64 address);

/* The result is a copy, valid until the next call. */
static inline const struct map *map_cache__find(struct map_cache *cache, const struct maps *maps, u64 address)
{
	const struct map_cache_entry *entry = map_cache__entry(cache, maps, address);

	if (likely((entry->version == maps->version) &
	           (address - entry->map.start < entry->map.end - entry->map.start)))
		return &entry->map;

	const struct map_gap *gap = map_cache__gap(cache, address);

	if (gap->version == maps->version && address - gap->first <= gap->last - gap->first)
		return NULL;
	return map_cache__search(cache, maps, address);
}
