/* A profile's stacks, merged by function under the names of their threads: the shape of a flame graph. */
#pragma once

#include "util/report/table.h"

/*
 * The root's children hold a context's number, whose KEY_COMM names them. Other nodes hold one of the function's
 * locations or, for code without symbols, one of the binary's. The profile must have been made with KEY_COMM.
 */
void flame_tree__build(struct stack_tree *flame, const struct profile *profile, u32 series, const struct zoom *zoom);

/*
 * The steps of that, for other ways to merge. flame_tree__merge() adds the stacks under `root`, a context's node in
 * the profile's tree, below the node merged[root] of `stacks`, and fills in `merged` for each of them. Locations merge
 * if they have the same number in `frames`. It adds no weights.
 */
void flame_tree__merge(struct stack_table *stacks, const struct profile *profile, u32 root, const u32 *frames,
                       u32 *merged);

/* Whether the samples that end in a node of the profile's tree pass the filters on places. */
bool flame_tree__wants_samples(const struct profile *profile, u32 node);

/* The function's name, or "[binary]". Not escaped. */
void location__format_frame(const struct location *location, struct outbuf *out);

/* The same for a node after the profile is updated and the tree built anew. */
u64 flame_tree__id(const struct stack_tree *flame, const struct profile *profile, u32 node);

/* NULL for the root and its children. */
static inline const struct location *flame_tree__location(const struct stack_tree *flame, const struct profile *profile,
                                                          u32 node)
{
	return flame->nodes[node].depth > 1 ? &profile->all.locations.items[flame->nodes[node].location] : NULL;
}

/* "all", the thread's name, the function's, or "[binary]". Not escaped. */
void flame_tree__format_name(const struct stack_tree *flame, const struct profile *profile, u32 node,
                             struct outbuf *out);
