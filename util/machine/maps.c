#include "util/machine/maps.h"

/* A treap: ordered by start address, and balanced by a priority that is a hash of it. */
struct map_node {
	struct map map;
	struct map_node *left, *right;
	u32 references;
	u32 priority;
};

static struct map_node *share(struct map_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct map_node *node)
{
	while (node && !--node->references) {
		struct map_node *right = node->right;

		release(node->left);
		free(node);
		node = right;
	}
}

static struct map_node *new_node(const struct map *map)
{
	struct map_node *node = xmalloc(sizeof(*node));

	*node = (struct map_node){ .map = *map, .references = 1, .priority = (u32)hash_pair(map->start, 0) };
	return node;
}

/* Trades a reference for a node that nobody else sees, and so may change. */
static struct map_node *unshare_node(struct map_node *node)
{
	if (node->references == 1)
		return node;

	struct map_node *copy = new_node(&node->map);

	copy->left = share(node->left);
	copy->right = share(node->right);
	node->references--;
	return copy;
}

static void split(struct map_node *node, u64 start, struct map_node **below, struct map_node **from)
{
	while (node) {
		node = unshare_node(node);
		if (node->map.start < start) {
			*below = node;
			below = &node->right;
			node = node->right;
		} else {
			*from = node;
			from = &node->left;
			node = node->left;
		}
	}
	*below = *from = NULL;
}

static struct map_node *join(struct map_node *low, struct map_node *high)
{
	struct map_node *root, **link = &root;

	while (low && high) {
		if (low->priority >= high->priority) {
			*link = low = unshare_node(low);
			link = &low->right;
			low = low->right;
		} else {
			*link = high = unshare_node(high);
			link = &high->left;
			high = high->left;
		}
	}
	*link = low ? low : high;
	return root;
}

struct maps maps__share(const struct maps *maps)
{
	return (struct maps){ share(maps->root), maps->version };
}

void maps__release(struct maps *maps)
{
	release(maps->root);
	*maps = (struct maps){ 0 };
}

const struct map *maps__find(const struct maps *maps, u64 address)
{
	const struct map_node *node = maps->root;

	while (node && address - node->map.start >= node->map.end - node->map.start)
		node = address < node->map.start ? node->left : node->right;
	return node ? &node->map : NULL;
}

const struct map *maps__next(const struct maps *maps, u64 address)
{
	const struct map *next = NULL;

	for (const struct map_node *node = maps->root; node;) {
		if (node->map.end > address) {
			next = &node->map;
			node = node->left;
		} else {
			node = node->right;
		}
	}
	return next;
}

void maps__insert(struct maps *maps, const struct map *map, u64 version)
{
	if (map->start >= map->end)
		return;

	const struct map *first = maps__find(maps, map->start), *last = maps__find(maps, map->end - 1);

	/* What is left of the maps that the new one overlaps in part. */
	const struct map head = first ? map__part(first, 0, map->start) : (struct map){ 0 };
	const struct map tail = last ? map__part(last, map->end, UINT64_MAX) : (struct map){ 0 };
	const struct map *const pieces[] = { &head, map, &tail };
	struct map_node *below, *covered, *above;

	split(maps->root, first ? head.start : map->start, &below, &covered);
	split(covered, map->end, &covered, &above);
	release(covered);
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		if (pieces[i]->dso && pieces[i]->start < pieces[i]->end)
			below = join(below, new_node(pieces[i]));
	}
	*maps = (struct maps){ join(below, above), version };
}
