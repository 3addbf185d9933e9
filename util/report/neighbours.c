#include "util/report/neighbours.h"

struct search {
	struct neighbours *found;
	const struct profile *profile;
	struct hashmap places; /* (function, whether it is a caller) to a place in its list, plus one */
	u32 covered_until;
};

/* Counts the stacks through `node` for the function at `location`. */
static void add(struct search *search, neighbour_vec *list, u32 location, u32 node)
{
	const struct profile *profile = search->profile;
	const u64 function = profile__function_id(profile, &profile->all.locations.items[location]);
	union hashmap_value *place = hashmap__slot(&search->places, function, list == &search->found->callers);

	if (!place->number) {
		vec_push(list, (struct neighbour){ .location = location });
		place->number = list->count;
	}

	struct neighbour *neighbour = &list->items[place->number - 1];

	if (node < neighbour->covered_until)
		return;
	neighbour->period += stack_tree__total(&profile->tree, node).period;
	neighbour->covered_until = profile->tree.nodes[node].end;
}

static void search_context(struct search *search, u32 root, const bool *is_function)
{
	const struct stack_tree *tree = &search->profile->tree;
	struct neighbours *found = search->found;

	for (u32 node = root + 1; node < tree->nodes[root].end; node++) {
		const struct tree_node *here = &tree->nodes[node];
		const bool is_call = here->parent != root && !(here->location & LOCATION_HIDDEN);
		const u32 caller = tree->nodes[here->parent].location;

		if (is_call && is_function[caller])
			add(search, &found->callees, here->location, node);
		if (!is_function[here->location & ~LOCATION_HIDDEN])
			continue;
		if (is_call)
			add(search, &found->callers, caller, node);
		found->self += stack_tree__self(tree, node).period;
		if (node >= search->covered_until) {
			found->total += stack_tree__total(tree, node).period;
			search->covered_until = here->end;
		}
	}
}

static int compare_neighbours(const void *a, const void *b, void *locations)
{
	const struct neighbour *left = a, *right = b;
	const struct location *all = locations;
	const int order = COMPARE(right->period, left->period);

	return order ? order : location__compare(&all[left->location], &all[right->location]);
}

void neighbours__find(struct neighbours *neighbours, const struct profile *profile, u32 series, const struct zoom *zoom,
                      u64 function)
{
	const struct stack_tree *tree = &profile->tree;
	auto_free bool *is_function = xcalloc(profile->all.locations.count, sizeof(bool));
	struct search search = { .found = neighbours, .profile = profile };

	neighbours__free(neighbours);
	for (size_t i = 0; i < profile->all.locations.count; i++)
		is_function[i] = profile__function_id(profile, &profile->all.locations.items[i]) == function;
	vec_for_each(listed, &profile->series.items[series].roots) {
		const u32 root = *listed;
		const u32 context = tree->nodes[root].location;

		if (zoom__wants_context(zoom, profile, context))
			search_context(&search, root, is_function);
	}
	hashmap__free(&search.places);
	vec_sort_with(&neighbours->callers, compare_neighbours, profile->all.locations.items);
	vec_sort_with(&neighbours->callees, compare_neighbours, profile->all.locations.items);
}

void neighbours__free(struct neighbours *neighbours)
{
	vec_free(&neighbours->callers);
	vec_free(&neighbours->callees);
	*neighbours = (struct neighbours){ 0 };
}
