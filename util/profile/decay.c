/*
 * A live profile forgets. Each sample survives an update with a fixed chance, so counts stay whole numbers, rare
 * stacks die out, and memory follows what ran lately.
 */
#include "util/profile/collector.h"

struct decay {
	u32 kept_eighths;
	u64 carry; /* the fraction of a sample that rounding has left over, which keeps the sum exact */
};

struct transfer {
	struct aggregate *into;
	const struct profile *profile;
	u32 *nodes; /* for each node of the old tree: its number in `into`, or zero */
	u32_vec path;
};

static struct weight decay__apply(struct decay *decay, struct weight weight)
{
	if (!weight.count)
		return weight;

	const u64 eighths = weight.count * decay->kept_eighths + decay->carry, count = eighths / 8;

	decay->carry = eighths % 8;
	return (struct weight){ (u64)((unsigned __int128)weight.period * count / weight.count), count };
}

static u32 transfer_context(const struct transfer *transfer, u32 context)
{
	const struct profile *profile = transfer->profile;
	const struct interned *values = &profile->all.contexts.values.items[context];

	for (int i = 0; i < profile->context_keys.count; i++) {
		const u64 key = profile->context_keys.ids[i], id = profile__context(profile, context)[1 + i];
		const struct thread_name *name = hashmap__get(&profile->all.thread_names, key, id).pointer;

		if (name)
			aggregate__name_thread(transfer->into, key, id, name);
	}
	return interner__add(&transfer->into->contexts, values->bytes, values->size);
}

/* Adds the node, and those of its callers that are not there yet. */
static u32 transfer_node(struct transfer *transfer, u32 node)
{
	const struct profile *profile = transfer->profile;
	const struct tree_node *old = profile->tree.nodes;

	for (u32 at = node; at && !transfer->nodes[at]; at = old[at].parent)
		vec_push(&transfer->path, at);
	while (transfer->path.count) {
		const u32 at = transfer->path.items[--transfer->path.count], was = old[at].location;
		const u32 location =
			old[at].parent ? aggregate__location(transfer->into,
		                                             &profile->all.locations.items[was & ~LOCATION_HIDDEN]) |
						 (was & LOCATION_HIDDEN)
				       : transfer_context(transfer, was);

		transfer->nodes[at] =
			stack_table__child(&transfer->into->stacks, transfer->nodes[old[at].parent], location);
	}
	return transfer->nodes[node];
}

static void transfer_stacks(struct aggregate *into, const struct profile *profile, struct decay *decay)
{
	const struct stack_tree *tree = &profile->tree;
	struct transfer transfer = { .into = into, .profile = profile, .nodes = xcalloc(tree->count + 1, sizeof(u32)) };

	vec_grow_zeroed(&into->totals, profile->series.count);
	for (u32 root = 1; root < tree->count; root = tree->nodes[root].end) {
		struct weight *total = &into->totals.items[profile__context(profile, tree->nodes[root].location)[0]];

		for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
			const struct weight left = decay__apply(decay, stack_tree__self(tree, node));
			const u32 kept = left.count ? transfer_node(&transfer, node) : 0;

			if (kept)
				weight__add(&into->stacks.nodes.items[kept].self, left);
			weight__add(total, left);
		}
	}
	vec_free(&transfer.path);
	free(transfer.nodes);
}

void profile__update(struct profile *profile, struct session *session, u32 kept_eighths)
{
	struct aggregate *into = &profile->collectors.items[0]->aggregate;
	struct decay decay = { kept_eighths, profile->updates++ % 8 };

	transfer_stacks(into, profile, &decay);
	vec_for_each(hit, &profile->all.hits.all) {
		hit->weight = decay__apply(&decay, hit->weight);
		if (hit->weight.count)
			hits__add(&into->hits, hit);
	}
	aggregate__free(&profile->all);
	stack_tree__free(&profile->tree);
	profile__finish(profile);

	/* Frames remember their locations' numbers, and would pile up besides. */
	session__forget_frames(session);
	profile__add_collectors(profile, session);
}
