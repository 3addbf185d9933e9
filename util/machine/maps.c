#include "util/machine/maps.h"

/* Wide nodes make few levels, and each level is a cache miss to search and an allocation to change. */
#define FANOUT 16

/* A map in the middle of another leaves three in its place. */
#define MOST_ENTRIES (FANOUT + 2)

union map_entry {
	struct map map; /* in a leaf */
	struct {
		u64 start, end; /* of its first and its last map */
		struct map_node *child;
	};
};

/* A B+ tree whose nodes never change. Those that maps have left are not joined; empty ones go. */
struct map_node {
	u32 references;
	u16 count;
	bool is_leaf;
	union map_entry entries[];
};

/* Its lines then arrive side by side. */
static inline void prefetch_node(const struct map_node *node)
{
	for (size_t at = 64; at < FANOUT * sizeof(union map_entry); at += 64)
		prefetch((const void *)((uintptr_t)node + at));
}

static inline void prefetch_children(const struct map_node *node)
{
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		prefetch_for_writing(node->entries[i].child);
}

static void release(struct map_node *node)
{
	if (!node || --node->references)
		return;
	prefetch_children(node);
	for (size_t i = 0; !node->is_leaf && i < node->count; i++)
		release(node->entries[i].child);
	free(node);
}

static union map_entry new_node(const union map_entry *entries, size_t count, bool is_leaf)
{
	/* With few sizes, a node fits where another was. */
	struct map_node *node = xmalloc(sizeof(*node) + (count > FANOUT / 4 ? FANOUT : FANOUT / 4) * sizeof(*entries));

	*node = (struct map_node){ .references = 1, .count = (u16)count, .is_leaf = is_leaf };
	memcpy(node->entries, entries, count * sizeof(*entries));
	return (union map_entry){ .start = entries[0].start, .end = entries[count - 1].end, .child = node };
}

static size_t replace_in_leaf(const struct map_node *leaf, const struct map *map, union map_entry *to)
{
	const union map_entry *from = leaf->entries, *end = from + leaf->count;
	size_t count = 0;

	for (const union map_entry *old = from; old < end && old->start < map->start; old++)
		to[count++].map = map__part(&old->map, 0, map->start);
	if (map->dso)
		to[count++].map = *map;
	for (const union map_entry *old = from; old < end; old++) {
		if (old->end > map->end)
			to[count++].map = map__part(&old->map, map->end, UINT64_MAX);
	}
	return count;
}

static size_t replace(struct map_node *node, const struct map *map, union map_entry *to);

/* Takes over a reference to each child. One gets the map, and those after it only lose what it covers. */
static size_t replace_in_children(const struct map_node *node, const struct map *map, union map_entry *to)
{
	const union map_entry *old = node->entries, *end = old + node->count;
	size_t count = 0;

	while (old + 1 < end && old->end <= map->start)
		to[count++] = *old++;
	prefetch_node(old->child);
	count += replace(old->child, map, to + count);
	while (++old < end) {
		if (old->start >= map->end)
			to[count++] = *old;
		else if (old->end <= map->end)
			release(old->child);
		else
			count += replace(old->child, &(struct map){ .start = map->start, .end = map->end }, to + count);
	}
	return count;
}

/* Trades a reference to the node for the entries of the nodes that take its place: none, one or two. */
static size_t replace(struct map_node *node, const struct map *map, union map_entry *to)
{
	const bool is_leaf = node->is_leaf, is_shared = --node->references;
	union map_entry entries[MOST_ENTRIES];

	if (is_shared)
		prefetch_children(node);
	for (size_t i = 0; is_shared && !is_leaf && i < node->count; i++)
		node->entries[i].child->references++;

	const size_t count = is_leaf ? replace_in_leaf(node, map, entries) : replace_in_children(node, map, entries);
	const size_t first = count > FANOUT ? count / 2 : count;

	if (!is_shared)
		free(node);
	if (first)
		to[0] = new_node(entries, first, is_leaf);
	if (count > first)
		to[1] = new_node(entries + first, count - first, is_leaf);
	return !!first + (count > first);
}

struct maps maps__share(const struct maps *maps)
{
	if (maps->root)
		maps->root->references++;
	return *maps;
}

void maps__release(struct maps *maps)
{
	release(maps->root);
	*maps = (struct maps){ 0 };
}

const struct map *maps__next(const struct maps *maps, u64 address)
{
	for (const struct map_node *node = maps->root; node;) {
		const union map_entry *entry = node->entries;

		while (entry->end <= address) {
			if (++entry == node->entries + node->count)
				return NULL;
		}
		if (node->is_leaf)
			return &entry->map;
		node = entry->child;
		prefetch_node(node);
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

void maps__insert(struct maps *maps, const struct map *map, u64 version)
{
	/* A copy, since `map` may lie in a node that goes. */
	const union map_entry new = { *map };
	union map_entry roots[2];
	size_t count = 0;

	if (new.start >= new.end)
		return;
	if (maps->root)
		count = replace(maps->root, &new.map, roots);
	else if (new.map.dso)
		roots[count++] = new_node(&new, 1, true);
	if (count == 2)
		roots[0] = new_node(roots, count, false);
	*maps = (struct maps){ count ? roots[0].child : NULL, version };
}
