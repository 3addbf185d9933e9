#include "util/machine/maps.h"

#define CAPACITY 15

/* A map in the middle of another leaves three in its place. */
#define FANOUT (CAPACITY - 2)

/* A search may have to pass this many on each level. */
#define MOST_OLDER_NODES 4

/*
 * A B+ tree. Nodes that maps have left are not joined; empty ones go. A node never changes, except that a branch which
 * is not shared may get a child's successor, which leads earlier versions back to that child.
 */
struct map_node {
	u32 references;
	u16 count;
	bool is_leaf;
	u8 older_count;
	u64 since; /* the first version that it is for; zero without `older` */
	const struct map_node *older;
	u64 ends[CAPACITY]; /* of each entry's last map; UINT64_MAX after the entries */
	u8 entries[];       /* maps, or pointers to children */
};

static inline size_t entry_size(bool is_leaf)
{
	return is_leaf ? sizeof(struct map) : sizeof(struct map_node *);
}

static inline const struct map *map_at(const struct map_node *leaf, size_t at)
{
	return (const struct map *)(const void *)leaf->entries + at;
}

static inline struct map_node **child_slot(const struct map_node *branch, size_t at)
{
	return (struct map_node **)(void *)branch->entries + at;
}

static inline struct map_node *child_at(const struct map_node *branch, size_t at)
{
	return __atomic_load_n(child_slot(branch, at), __ATOMIC_ACQUIRE);
}

/* Of the first entry that ends after the address. A loop that stopped there could not be predicted. */
static inline size_t place_of(const struct map_node *node, u64 address)
{
	size_t at = 0;

	prefetch(node->entries);
	prefetch(node->entries + 64);
	for (size_t i = 0; i < FANOUT; i++)
		at += node->ends[i] <= address;
	return MIN(at, (size_t)node->count);
}

static struct map_node *new_node(struct map_pool *pool, bool is_leaf)
{
	map_nodes *spare = pool ? &pool->spare[is_leaf] : NULL;
	struct map_node *node = spare && spare->count ? spare->items[--spare->count]
	                                              : xmalloc(sizeof(*node) + CAPACITY * entry_size(is_leaf));

	*node = (struct map_node){ .references = 1, .is_leaf = is_leaf };
	memset(node->ends, 0xff, sizeof(node->ends));
	return node;
}

static void retire(struct map_pool *pool, struct map_node *node)
{
	if (pool)
		vec_push(&pool->retired, node);
	else
		free(node);
}

/* For a node that no search can be in. ASan checks that only if it is freed. */
static void discard(struct map_pool *pool, struct map_node *node)
{
	if (pool && !UNDER_ASAN)
		vec_push(&pool->spare[node->is_leaf], node);
	else
		free(node);
}

void map_pool__reuse(struct map_pool *pool, map_nodes *nodes)
{
	vec_for_each(node, nodes)
		discard(pool, *node);
	nodes->count = 0;
}

void map_pool__free(struct map_pool *pool)
{
	map_pool__reuse(pool, &pool->retired);
	vec_free(&pool->retired);
	for (size_t i = 0; i < ARRAY_SIZE(pool->spare); i++) {
		vec_for_each(node, &pool->spare[i])
			free(*node);
		vec_free(&pool->spare[i]);
	}
}

static void release(struct map_pool *pool, struct map_node *node)
{
	if (!node || --node->references)
		return;
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		release(pool, child_at(node, i));
	retire(pool, node);
}

static void append(struct map_node *node, const u64 *ends, const void *entries, size_t count)
{
	memcpy(node->ends + node->count, ends, count * sizeof(*ends));
	memcpy(node->entries + node->count * entry_size(node->is_leaf), entries, count * entry_size(node->is_leaf));
	node->count += (u16)count;
}

static void append_from(struct map_node *node, const struct map_node *from, size_t first, size_t end)
{
	append(node, from->ends + first, from->entries + first * entry_size(from->is_leaf), end - first);
}

static void append_map(struct map_node *leaf, struct map map)
{
	if (map.dso && map.start < map.end)
		append(leaf, &map.end, &map, 1);
}

static void append_child(struct map_node *branch, struct map_node *child)
{
	append(branch, &child->ends[child->count - 1], &child, 1);
}

/* These two begin at the first entry that ends after the map's start, and return the first that stays as it is. */
static size_t replace_in_leaf(const struct map_node *leaf, size_t at, const struct map *map, struct map_node *to)
{
	if (at < leaf->count)
		append_map(to, map__part(map_at(leaf, at), 0, map->start));
	append_map(to, *map);
	while (at < leaf->count && leaf->ends[at] <= map->end)
		at++;
	if (at < leaf->count)
		append_map(to, map__part(map_at(leaf, at++), map->end, UINT64_MAX));
	return at;
}

static void replace(struct map_pool *pool, struct map_node *node, const struct map *map, struct map_node *parent);

/* One child gets the map, and those after it only lose what it covers. */
static size_t replace_in_children(struct map_pool *pool, const struct map_node *branch, size_t at,
                                  const struct map *map, struct map_node *to)
{
	replace(pool, child_at(branch, at), map, to);
	while (++at < branch->count && branch->ends[at - 1] < map->end) {
		if (branch->ends[at] <= map->end)
			release(pool, child_at(branch, at));
		else
			replace(pool, child_at(branch, at), &(struct map){ .start = map->start, .end = map->end }, to);
	}
	return at;
}

/* Takes over a reference to the node, and gives `parent` those that take its place: none, one or two. */
static void replace(struct map_pool *pool, struct map_node *node, const struct map *map, struct map_node *parent)
{
	const bool is_leaf = node->is_leaf;
	const size_t first = MIN(place_of(node, map->start), (size_t)node->count - !is_leaf);
	struct map_node *copy = new_node(pool, is_leaf), *upper = NULL;

	for (size_t i = 0; node->references > 1 && !is_leaf && i < node->count; i++)
		child_at(node, i)->references++;
	append_from(copy, node, 0, first);
	append_from(copy, node,
	            is_leaf ? replace_in_leaf(node, first, map, copy)
	                    : replace_in_children(pool, node, first, map, copy),
	            node->count);

	/* Workers may be searching it, so it is not written to without need. */
	if (node->references > 1)
		node->references--;
	else
		retire(pool, node);
	if (copy->count > FANOUT) {
		const u16 kept = copy->count / 2;

		append_from(upper = new_node(pool, is_leaf), copy, kept, copy->count);
		memset(copy->ends + kept, 0xff, upper->count * sizeof(*copy->ends));
		copy->count = kept;
	}
	if (copy->count)
		append_child(parent, copy);
	else
		discard(pool, copy);
	if (upper)
		append_child(parent, upper);
}

struct maps maps__share(const struct maps *maps)
{
	if (maps->root)
		maps->root->references++;
	return *maps;
}

void maps__release(struct maps *maps)
{
	release(maps->pool, maps->root);
	*maps = (struct maps){ .pool = maps->pool };
}

const struct map *maps__next(const struct maps *maps, u64 address)
{
	for (const struct map_node *node = maps->root; node;) {
		const size_t at = place_of(node, address);

		if (at == node->count)
			return NULL;
		if (node->is_leaf)
			return map_at(node, at);
		for (node = child_at(node, at); unlikely(node->since > maps->version);)
			node = node->older;
	}
	return NULL;
}

const struct map *maps__find(const struct maps *maps, u64 address)
{
	const struct map *map = maps__next(maps, address);

	return map && map->start <= address ? map : NULL;
}

const struct map *map_cache__search(struct map_cache *cache, const struct maps *maps, u64 address)
{
	const struct map *next = maps__next(maps, address);
	struct map_cache_entry *entry = map_cache__entry(cache, maps, address);

	if (next && next->start <= address) {
		*entry = (struct map_cache_entry){ maps->version, *next };
		return &entry->map;
	}

	/* The gap may begin lower down. A later address finds that out. */
	*map_cache__gap(cache, address) =
		(struct map_gap){ maps->version, address, next ? next->start - 1 : UINT64_MAX };
	return NULL;
}

/* The place of the lowest node that can take the map without its parent's ends changing; NULL for the root. */
static struct map_node **find_lowest_change(const struct map_node *node, const struct map *map)
{
	struct map_node **lowest = NULL;

	for (size_t at; node && !node->is_leaf && node->references == 1 &&
	                (at = place_of(node, map->start)) < node->count && map->end < node->ends[at];) {
		struct map_node **slot = child_slot(node, at);

		node = *slot;
		if (node->count + 2 <= FANOUT && node->older_count < MOST_OLDER_NODES)
			lowest = slot;
	}
	return lowest;
}

void maps__insert(struct maps *maps, const struct map *map, u64 version)
{
	/* A copy, since `map` may lie in a node that goes. */
	const struct map new = *map;

	if (new.start >= new.end)
		return;

	struct map_node **slot = maps->pool ? find_lowest_change(maps->root, &new) : NULL;
	struct map_node *old = slot ? *slot : maps->root ?: new_node(maps->pool, true);
	struct map_node *top = new_node(maps->pool, false);

	replace(maps->pool, old, &new, top);
	if (slot) {
		struct map_node *successor = child_at(top, 0);

		successor->since = version;
		successor->older = old;
		successor->older_count = old->older_count + 1;
		__atomic_store_n(slot, successor, __ATOMIC_RELEASE);
	} else {
		maps->root = top->count > 1 ? top : top->count ? child_at(top, 0) : NULL;
	}
	maps->version = version;
	if (top != maps->root)
		discard(maps->pool, top);
}
