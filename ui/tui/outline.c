#include "ui/tui/outline.h"

#define MOST_KEPT_GRAPHS 512

/* An entry of outline->folds holds an enum fold, and above it the order in which they were made. */
#define FOLD_BITS 3

struct row_graph {
	struct call_tree tree;
	VEC(struct outline_line) lines;
	u64 fold_count; /* when the lines were listed */
};

/* What the folds above a line mean for it. A deep one overrules those below that are older. */
struct inherited {
	u64 id, since;
	bool open;
};

struct visible_node {
	u32 node;
	bool is_open;
	struct inherited above;
};

static void free_graphs(struct outline *outline)
{
	hashmap_for_each(entry, &outline->graphs) {
		struct row_graph *graph = entry->value.pointer;

		call_tree__free(&graph->tree);
		vec_free(&graph->lines);
		free(graph);
	}
	hashmap__free(&outline->graphs);
}

void outline__free(struct outline *outline)
{
	free_graphs(outline);
	vec_free(&outline->visible);
	hashmap__free(&outline->folds);
}

const struct hierarchy_node *outline__node(const struct outline *outline, size_t row)
{
	return outline->hierarchy ? &outline->hierarchy->nodes.items[outline->visible.items[row].node] : NULL;
}

u32 outline__table_row(const struct outline *outline, size_t row)
{
	return outline->hierarchy ? outline__node(outline, row)->row : outline->table->shown.items[row];
}

static const struct key_list *keys_of_row(const struct outline *outline, size_t row, int *count)
{
	const struct key_list *list = outline->hierarchy ? &outline->hierarchy->levels : &outline->table->options.keys;

	*count = outline->hierarchy ? outline__node(outline, row)->level + 1 : list->count;
	return list;
}

bool outline__row_has_key(const struct outline *outline, size_t row, enum key_id key)
{
	int count;
	const struct key_list *list = keys_of_row(outline, row, &count);

	while (count && list->ids[count - 1] != key)
		count--;
	return count;
}

u64 outline__row_id(const struct outline *outline, size_t row)
{
	const struct table *table = outline->table;
	const u32 index = outline__table_row(outline, row);
	int count;
	const struct key_list *list = keys_of_row(outline, row, &count);
	u64 id = 0;

	for (int i = 0; i < count; i++) {
		const enum key_id key = list->ids[i];

		id += hash_pair(key, key == KEY_SYMBOL
		                             ? profile__function_id(table->profile, table__location(table, index))
		                             : table__value(table, index, key));
	}
	return id;
}

/* `state` goes from what holds for the line to what holds below it. */
static bool is_open(const struct outline *outline, struct inherited *state, bool by_default)
{
	const u64 entry = hashmap__get(&outline->folds, state->id, 0).number;
	const enum fold fold = entry & (BIT(FOLD_BITS) - 1);

	if (entry >> FOLD_BITS <= state->since)
		return state->open || by_default;
	if (fold == FOLD_ALL_OPEN || fold == FOLD_ALL_CLOSED)
		*state = (struct inherited){ state->id, entry >> FOLD_BITS, fold == FOLD_ALL_OPEN };
	return fold == FOLD_OPEN || fold == FOLD_ALL_OPEN;
}

/* Lists the nodes from `first` up to `end` that share a parent, each followed by what is unfolded of it. */
static void list_nodes(struct outline *outline, u32 first, u32 end, struct inherited above)
{
	const struct hierarchy_node *nodes = outline->hierarchy->nodes.items;

	for (u32 node = first; node < end; node = nodes[node].end) {
		struct inherited state = above;

		vec_push(&outline->visible, (struct visible_node){ .node = node, .above = above });
		state.id = outline__row_id(outline, outline->visible.count - 1);
		vec_last(&outline->visible)->is_open = is_open(outline, &state, false);
		if (vec_last(&outline->visible)->is_open)
			list_nodes(outline, node + 1, nodes[node].end, state);
	}
}

static void list_visible(struct outline *outline)
{
	outline->visible.count = 0;
	if (outline->hierarchy)
		list_nodes(outline, 0, (u32)outline->hierarchy->nodes.count,
		           (struct inherited){ .open = outline->all_open });
}

void outline__reset(struct outline *outline, const struct table *table, const struct hierarchy *hierarchy,
                    const struct graph_options *options)
{
	free_graphs(outline);
	outline->table = table;
	outline->hierarchy = hierarchy;
	outline->options = options;
	list_visible(outline);
}

static bool is_group(const struct outline *outline, size_t row)
{
	return outline->hierarchy && !hierarchy__is_leaf(outline->hierarchy, outline__node(outline, row));
}

static const struct call_node *only_child(const struct row_graph *graph, const struct call_node *node)
{
	const struct call_node *child = &graph->tree.nodes.items[node->first_child];

	return node->child_count == 1 && child->total.period == node->total.period ? child : NULL;
}

static void list_branches(const struct outline *outline, struct row_graph *graph, const struct call_node *parent,
                          struct inherited above, u32 indent)
{
	const struct table *table = outline->table;
	const bool is_top = parent == graph->tree.nodes.items;
	const u32 limit = (u32)outline->options->limit,
		  count = is_top && limit ? MIN(limit, parent->child_count) : parent->child_count;

	for (u32 i = 0; i < count; i++) {
		const struct call_node *node = &graph->tree.nodes.items[parent->first_child + i];
		const struct location *location = &table->profile->all.locations.items[node->location];
		struct inherited state = { hash_pair(above.id, hash_pair(location->key, location->key2)), above.since,
			                   above.open };
		const bool open = node->child_count && is_open(outline, &state, is_top && count == 1);
		struct outline_line line = {
			.node = node,
			.id = state.id,
			.base = outline->options->style == GRAPH_FRACTAL ? parent->below.period
			                                                 : table->totals[0].period,
			.indent = indent,
			.sign = (char)(open                ? '-'
			               : node->child_count ? '+'
			                                   : ' '),
			.has_value = true,
		};

		vec_push(&graph->lines, line);
		if (!open)
			continue;
		line.sign = ' ';
		line.has_value = false;
		while (only_child(graph, line.node)) {
			line.node = only_child(graph, line.node);
			vec_push(&graph->lines, line);
		}
		list_branches(outline, graph, line.node, state, indent + 1);
	}
}

static struct row_graph *build_graph(const struct outline *outline, u32 index)
{
	const struct table *table = outline->table;
	struct row_graph *graph = xcalloc(1, sizeof(*graph));
	struct graph_options options = *outline->options;

	/* Whoever unfolds a small row wants to see its graph too. */
	if (!options.has_threshold && options.style != GRAPH_FRACTAL)
		options.threshold *= table__percent(table, table__sums(table, index, 0)->children, 0) / 100;
	call_tree__build(&graph->tree, table, index, &options);
	graph->fold_count = UINT64_MAX;
	return graph;
}

/* NULL when the row is folded. */
static const struct row_graph *unfolded_graph(struct outline *outline, size_t row)
{
	const u32 index = outline__table_row(outline, row);
	struct inherited state = outline->hierarchy ? outline->visible.items[row].above
	                                            : (struct inherited){ .open = outline->all_open };

	state.id = outline__row_id(outline, row);
	if (outline->options->style == GRAPH_NONE || is_group(outline, row) || !is_open(outline, &state, false))
		return NULL;

	struct row_graph *graph = hashmap__get(&outline->graphs, index, 0).pointer;

	if (!graph) {
		if (outline->graphs.count >= MOST_KEPT_GRAPHS)
			free_graphs(outline);
		graph = build_graph(outline, index);
		hashmap__slot(&outline->graphs, index, 0)->pointer = graph;
	}
	if (graph->fold_count != outline->fold_count) {
		graph->fold_count = outline->fold_count;
		graph->lines.count = 0;
		list_branches(outline, graph, graph->tree.nodes.items, state, 1);
	}
	return graph;
}

size_t outline__line_count(struct outline *outline, size_t row)
{
	const struct row_graph *graph = unfolded_graph(outline, row);

	return 1 + (graph ? graph->lines.count : 0);
}

struct outline_line outline__line(struct outline *outline, struct spot spot)
{
	const struct row_graph *graph = unfolded_graph(outline, spot.row);

	if (graph && spot.line)
		return graph->lines.items[spot.line - 1];

	const bool is_parent = is_group(outline, spot.row);
	const bool open = is_parent ? outline->visible.items[spot.row].is_open : graph != NULL;

	return (struct outline_line){ .id = outline__row_id(outline, spot.row),
		                      .sign = (char)(open                                                 ? '-'
		                                     : is_parent || outline->options->style != GRAPH_NONE ? '+'
		                                                                                          : ' ') };
}

size_t outline__forward(struct outline *outline, struct spot *spot, size_t lines)
{
	size_t moved = 0;

	for (; moved < lines && outline__row_count(outline); moved++) {
		if (spot->line + 1 < outline__line_count(outline, spot->row))
			spot->line++;
		else if (spot->row + 1 < outline__row_count(outline))
			*spot = (struct spot){ spot->row + 1, 0 };
		else
			break;
	}
	return moved;
}

size_t outline__back(struct outline *outline, struct spot *spot, size_t lines)
{
	size_t moved = 0;

	for (; moved < lines && (spot->row || spot->line); moved++) {
		if (spot->line)
			spot->line--;
		else
			*spot = (struct spot){ spot->row - 1, outline__line_count(outline, spot->row - 1) - 1 };
	}
	return moved;
}

void outline__toggle(struct outline *outline, struct spot *spot, bool deep)
{
	while (spot->line && !outline__line(outline, *spot).has_value)
		spot->line--;

	const struct outline_line line = outline__line(outline, *spot);
	const enum fold fold = line.sign == '+' ? (deep ? FOLD_ALL_OPEN : FOLD_OPEN)
	                       : deep           ? FOLD_ALL_CLOSED
	                                        : FOLD_CLOSED;

	if (line.sign != ' ')
		hashmap__slot(&outline->folds, line.id, 0)->number = ++outline->fold_count << FOLD_BITS | fold;
	list_visible(outline);
}

void outline__fold_all(struct outline *outline, struct spot *spot, bool open)
{
	const u32 node = outline->hierarchy ? outline->visible.items[spot->row].node : 0;

	hashmap__free(&outline->folds);
	outline->all_open = open;
	outline->fold_count++;
	list_visible(outline);
	spot->line = 0;
	for (size_t row = 0; row < outline->visible.count && outline->visible.items[row].node <= node; row++)
		spot->row = row;
}
