/* A table's shown rows as a tree, with a level for each of some sort keys. */
#pragma once

#include "util/report/table.h"

struct hierarchy_node {
	int level;
	u32 row; /* the heaviest of those that it sums up */
	u32 end; /* the node after its subtree */
};

/* A zeroed one is empty, and can be built again and again. */
struct hierarchy {
	const struct table *table;
	struct key_list levels;
	VEC(struct hierarchy_node) nodes; /* in preorder, heavier ones first */
	VEC(struct row_sums) sums;        /* one for each node and series */
};

/* The levels are those of `columns` that are not sums. Nodes below `percent_limit` are left out. */
void hierarchy__build(struct hierarchy *hierarchy, const struct table *table, const struct key_list *columns,
                      double percent_limit);
void hierarchy__free(struct hierarchy *hierarchy);

static inline const struct row_sums *hierarchy__sums(const struct hierarchy *hierarchy,
                                                     const struct hierarchy_node *node)
{
	return &hierarchy->sums.items[(size_t)(node - hierarchy->nodes.items) * hierarchy->table->options.series_count];
}

static inline bool hierarchy__is_leaf(const struct hierarchy *hierarchy, const struct hierarchy_node *node)
{
	return node->level + 1 == hierarchy->levels.count;
}
