/* Groups the nodes of a profile into the rows of a table. Each thread takes the rows of some places: a shard. */
#include "util/base/sort.h"
#include "util/base/sparse.h"
#include "util/report/table-places.h"

#define PREFETCH_DISTANCE 12
#define SPARSE_SHARE 256
#define NODES_AT_A_TIME 1024

/* Each shard passes over all nodes to find its own, so more of them gain little. */
#define MOST_SHARDS 16
#define NODES_WORTH_SPLITTING 16384

/* So many neighbours share a cache line of first_rows, and so a shard. */
#define PLACES_PER_LINE 16

struct table_context {
	u32 root, end; /* its nodes lie between */
	u32 column, group;
	u64 divisor;
};

struct row_node {
	u32 row;  /* in its shard; at first, the place's group */
	u32 node; /* with PLACE_IS_KERNEL, and under a cut with PLACE_IS_CUT */
};

struct row_scan {
	u32 context_group, location;
	u32 nodes;         /* in the first series: how many, and later where the next one goes */
	u32 covered_until; /* nodes before this lie under one that has counted them for the row already */
	u32 depth;
};

struct table_shard {
	VEC(struct row_node) nodes; /* in preorder */
	VEC(struct row_scan) scans;
	struct hashmap later_rows;
	u32 first_row, first_node; /* in the table */
	u32 listed_nodes;
};

struct table_builder {
	struct table *table;
	struct place_grouper places;
	u32 *first_rows;                    /* for each location that leads a group: in its shard, plus one */
	VEC(struct table_context) contexts; /* in preorder */
	size_t node_count;                  /* of those */
	struct interner context_groups;
	u32_vec context_leaders; /* for each context group: its first context */
	struct table_shard shards[MOST_SHARDS];
	u32 shard_count; /* a power of two */
};

static u32 group_context(struct table_builder *builder, u32 context)
{
	const struct profile *profile = builder->table->profile;
	const u64 *all = profile__context(profile, context);
	u64 values[MAX_KEYS];
	size_t count = 0;

	for (int i = 0; i < profile->context_keys.count; i++) {
		if (key_list__has(&builder->table->options.keys, profile->context_keys.ids[i]) &&
		    !key_is_summary(profile->context_keys.ids[i]))
			values[count++] = all[1 + i];
	}

	const u32 group = interner__add(&builder->context_groups, values, count * sizeof(u64));

	if (group == builder->context_leaders.count)
		vec_push(&builder->context_leaders, context);
	return group;
}

static void choose_contexts(struct table_builder *builder)
{
	const struct table_options *options = &builder->table->options;
	const struct profile *profile = builder->table->profile;
	auto_vec keyed_vec roots = { 0 };

	for (u32 column = 0; column < options->series_count; column++) {
		vec_for_each(root, &profile->series.items[options->series[column]].roots) {
			if (zoom__wants_context(&options->zoom, profile, profile->tree.nodes[*root].location))
				vec_push(&roots, (struct keyed){ *root, column });
		}
	}
	sort_keyed(roots.items, roots.count);
	vec_for_each(root, &roots) {
		const struct tree_node *node = &profile->tree.nodes[root->key];
		const u64 divisor = profile->options.mode == PROFILE_LATENCY
		                            ? profile__context_value(profile, node->location, KEY_PARALLELISM)
		                            : 1;

		vec_push(&builder->contexts, (struct table_context){ (u32)root->key, node->end, (u32)root->value,
		                                                     group_context(builder, node->location), divisor });
		builder->node_count += node->end - root->key;
	}
}

static inline bool counts_for_a_row(const struct table *table, u32 node)
{
	return table->options.children || stack_tree__self(&table->profile->tree, node).count;
}

static void group_places(struct table_builder *builder)
{
	const struct profile *profile = builder->table->profile;

	/* When most will be needed, it is faster to visit the locations in their own order. */
	if (builder->places.groups_by_location && builder->node_count >= profile->all.locations.count) {
		place_grouper__add_all(&builder->places);
		return;
	}
	vec_for_each(context, &builder->contexts) {
		for (u32 node = context->root + 1; node < context->end; node++) {
			const u32 location = profile->tree.nodes[node].location & ~LOCATION_HIDDEN;

			if (!builder->places.groups[location] && counts_for_a_row(builder->table, node))
				place_grouper__add(&builder->places, location);
		}
	}
}

/* Whose a node is could not be predicted, so no branch asks. */
static void take_nodes(const struct table_builder *builder, struct table_shard *shard, u32 number,
                       const struct table_context *context)
{
	const struct table *table = builder->table;
	const struct tree_node *const nodes = table->profile->tree.nodes;
	const u32 *const groups = builder->places.groups;
	const u32 mask = (builder->shard_count - 1) * PLACES_PER_LINE | PLACE_IS_WANTED;
	const u32 own = number * PLACES_PER_LINE | PLACE_IS_WANTED;

	for (u32 node = context->root + 1, cut_until = 0; node < context->end;) {
		struct row_node *to =
			vec_reserve(&shard->nodes, shard->nodes.count + NODES_AT_A_TIME) + shard->nodes.count;

		for (const u32 end = MIN(context->end, node + NODES_AT_A_TIME); node < end; node++) {
			const u32 place = groups[nodes[node].location & ~LOCATION_HIDDEN];

			if (unlikely(place & PLACE_IS_CUT))
				cut_until = nodes[node].end;
			*to = (struct row_node){ place & ~PLACE_FLAGS, node | (place & PLACE_IS_KERNEL) |
				                                               (node < cut_until ? PLACE_IS_CUT : 0) };
			to += (u32)counts_for_a_row(table, node) & (u32)((place & mask) == own);
		}
		shard->nodes.count = (size_t)(to - shard->nodes.items);
	}
}

static u32 add_row(struct table_shard *shard, u32 context_group, u32 location)
{
	vec_push(&shard->scans, (struct row_scan){ context_group, location, .depth = UINT32_MAX });
	return (u32)shard->scans.count;
}

static inline u32 find_row(struct table_shard *shard, u32 *first, u32 context_group, u32 location)
{
	if (!*first)
		*first = add_row(shard, context_group, location);
	if (likely(shard->scans.items[*first - 1].context_group == context_group))
		return *first - 1;

	union hashmap_value *later = hashmap__slot(&shard->later_rows, context_group, location);

	if (!later->number)
		later->number = add_row(shard, context_group, location);
	return (u32)later->number - 1;
}

static inline const struct table_context *context_of(const struct table_context *earlier, u32 node)
{
	while (unlikely((node & MOST_STACK_NODES) >= earlier->end))
		earlier++;
	return earlier;
}

static inline const struct row_node *node_ahead(const struct table_shard *shard, size_t at, size_t distance)
{
	return &shard->nodes.items[MIN(at + distance, shard->nodes.count - 1)];
}

static void find_rows(void *argument, size_t number, UNUSED size_t end)
{
	struct table_builder *builder = argument;
	const struct table_context *context = builder->contexts.items;
	const size_t share = builder->node_count / builder->shard_count * 9 / 8 + NODES_AT_A_TIME;
	u32 *const first_rows = builder->first_rows;
	struct table_shard shard = { 0 };

	vec_reserve(&shard.nodes, share);
	vec_reserve(&shard.scans,
	            MIN(share, builder->table->profile->all.locations.count / builder->shard_count * 9 / 8) + 1);
	vec_for_each(each, &builder->contexts)
		take_nodes(builder, &shard, (u32)number, each);
	for (size_t at = 0; at < shard.nodes.count; at++) {
		struct row_node *own = &shard.nodes.items[at];
		const u32 soon = first_rows[node_ahead(&shard, at, PREFETCH_DISTANCE)->row];

		prefetch(&first_rows[node_ahead(&shard, at, 2 * PREFETCH_DISTANCE)->row]);
		prefetch(&shard.scans.items[soon - !!soon]);
		context = context_of(context, own->node);
		own->row = find_row(&shard, &first_rows[own->row], context->group, own->row);
		shard.scans.items[own->row].nodes += !context->column;
		shard.listed_nodes += !context->column;
	}
	hashmap__free(&shard.later_rows);
	builder->shards[number] = shard;
}

static void make_room_for_rows(struct table_builder *builder)
{
	struct table *table = builder->table;
	u32 rows = 0, nodes = 0;

	for (struct table_shard *shard = builder->shards; shard < builder->shards + builder->shard_count; shard++) {
		shard->first_row = rows;
		shard->first_node = nodes;
		rows += (u32)shard->scans.count;
		nodes += shard->listed_nodes;
	}
	table->rows.count = rows;
	table->sums.count = (size_t)rows * table->options.series_count;
	vec_reserve(&table->rows, table->rows.count + 1);
	vec_reserve(&table->sums, table->sums.count + 1);
	table->nodes = xreallocarray(NULL, nodes, sizeof(u32));
	table->node_starts = xreallocarray(NULL, (size_t)rows + 1, sizeof(u32));
	table->node_starts[rows] = nodes;
}

static inline void add_node(const struct table *table, const struct table_context *context, u32 marked_node,
                            struct row_scan *scan, struct row_sums *sums)
{
	const struct stack_tree *tree = &table->profile->tree;
	const u32 node = marked_node & MOST_STACK_NODES;
	const struct weight self = stack_tree__self(tree, node);

	weight__add(&sums->self, self);
	sums->overhead += self.period * context->divisor;
	sums->kernel += marked_node & PLACE_IS_KERNEL ? self.period : 0;

	/* A recursive function counts once for each stack that it is on. */
	if (!table->options.children) {
		sums->children += self.period;
	} else if (node >= scan->covered_until) {
		sums->children += stack_tree__total(tree, node).period;
		scan->covered_until = tree->nodes[node].end;
		scan->depth = MIN(scan->depth, tree->nodes[node].depth - !!(marked_node & PLACE_IS_CUT));
	}
	if (!context->column)
		table->nodes[scan->nodes++] = node;
}

static void describe_rows(const struct table_builder *builder, const struct table_shard *shard)
{
	const struct location *locations = builder->table->profile->all.locations.items;
	const struct row_scan *scans = shard->scans.items;

	for (size_t i = 0; i < shard->scans.count; i++) {
		const struct location *location = &locations[scans[i].location];
		const struct location *soon =
			&locations[scans[MIN(i + PREFETCH_DISTANCE, shard->scans.count - 1)].location];

		prefetch(&soon->symbol);
		prefetch(&soon->cpumode);
		builder->table->rows.items[shard->first_row + i] = (struct row){
			.context = builder->context_leaders.items[scans[i].context_group],
			.location = scans[i].location,
			.depth = scans[i].depth,
			.names = builder->places.names[scans[i].location],
			.cpumode = location->cpumode,
			.is_named = location->symbol,
			.offset = location->symbol ? location->offset : location__bare_address(location),
		};
	}
}

static void fill_rows(void *argument, size_t number, UNUSED size_t end)
{
	const struct table_builder *builder = argument;
	const struct table *table = builder->table;
	const struct table_context *context = builder->contexts.items;
	const size_t columns = table->options.series_count;
	struct table_shard shard = builder->shards[number];
	struct row_sums *const sums = table->sums.items + shard.first_row * columns;

	memset(sums, 0, shard.scans.count * columns * sizeof(*sums));
	for (u32 row = 0, start = shard.first_node; row < shard.scans.count; row++) {
		const u32 count = shard.scans.items[row].nodes;

		table->node_starts[shard.first_row + row] = shard.scans.items[row].nodes = start;
		start += count;
	}
	for (size_t at = 0; at < shard.nodes.count; at++) {
		const struct row_node own = shard.nodes.items[at], *soon = node_ahead(&shard, at, PREFETCH_DISTANCE);

		prefetch(&table->profile->tree.nodes[(soon->node & MOST_STACK_NODES) + 1]);
		prefetch(&shard.scans.items[soon->row]);
		prefetch(&sums[soon->row * columns]);
		context = context_of(context, own.node);
		add_node(table, context, own.node, &shard.scans.items[own.row],
		         &sums[own.row * columns + context->column]);
	}
	describe_rows(builder, &shard);
	vec_free(&shard.nodes);
	vec_free(&shard.scans);
}

static void add_rows(struct table *table)
{
	struct loop_pool *pool = table->profile->pool;
	struct table_builder builder = { .table = table, .shard_count = 1 };

	choose_contexts(&builder);

	/* A recording may have thousands of events, and each one's table must not cost as much as all. */
	const bool is_sparse = builder.node_count < table->profile->tree.count / SPARSE_SHARE;
	const size_t locations = table->profile->all.locations.count, size = 3 * locations * sizeof(u32);
	u32 *by_location = builder.first_rows = (is_sparse ? sparse_alloc : table_alloc)(size);

	place_grouper__init(&builder.places, table, by_location + locations, by_location + 2 * locations);
	group_places(&builder);
	while (2 * (int)builder.shard_count <= MIN(loop_pool__threads(pool), MOST_SHARDS) &&
	       builder.shard_count <= builder.node_count / NODES_WORTH_SPLITTING)
		builder.shard_count *= 2;
	parallel_for(pool, builder.shard_count, 1, find_rows, &builder);
	make_room_for_rows(&builder);
	parallel_for(pool, builder.shard_count, 1, fill_rows, &builder);
	place_grouper__free(&builder.places);
	vec_free(&builder.contexts);
	interner__free(&builder.context_groups);
	vec_free(&builder.context_leaders);
	(is_sparse ? sparse_free : table_free)(by_location, size);
}

static struct weight total_of(const struct table *table, u32 column)
{
	struct weight total = { 0 };

	if (!table->options.relative)
		return table->profile->series.items[table->options.series[column]].total;
	for (u32 row = 0; row < table->rows.count; row++)
		weight__add(&total, table__sums(table, row, column)->self);
	return total;
}

static bool passes_limit(const struct table *table, u32 row)
{
	for (u32 column = 0; column < table->options.series_count; column++) {
		const struct row_sums *sums = table__sums(table, row, column);

		if (table__percent(table, sums->children, column) >= table->options.percent_limit &&
		    sums->self.count >= table->options.least_samples)
			return true;
	}
	return false;
}

static void scale_overheads(struct table *table, u32 column)
{
	const u64_vec *undivided = &table->profile->all.undivided;
	const u32 series = table->options.series[column], count = table->options.series_count;
	u64 total = !table->options.relative && series < undivided->count ? undivided->items[series] : 0;

	for (size_t at = column; table->options.relative && at < table->sums.count; at += count)
		total += table->sums.items[at].overhead;
	for (size_t at = column; total && at < table->sums.count; at += count)
		table->sums.items[at].overhead =
			(u64)((unsigned __int128)table->sums.items[at].overhead * table->totals[column].period / total);
}

void table__build(struct table *table, struct profile *profile, const struct table_options *options)
{
	*table = (struct table){
		.profile = profile,
		.options = *options,
		.totals = xcalloc(options->series_count, sizeof(*table->totals)),
	};
	for (int i = 0; i < options->keys.count; i++) {
		if (keys[options->keys.ids[i]].place)
			key_list__add(&table->place_keys, options->keys.ids[i]);
	}
	add_rows(table);
	for (u32 column = 0; column < options->series_count; column++) {
		table->totals[column] = total_of(table, column);
		if (profile->options.mode == PROFILE_LATENCY)
			scale_overheads(table, column);
	}
	vec_reserve(&table->shown, table->rows.count);
	for (u32 row = 0; row < table->rows.count; row++) {
		if ((options->percent_limit <= 0 && !options->least_samples) || passes_limit(table, row))
			table->shown.items[table->shown.count++] = row;
	}
	table__sort(table, &options->order, table->shown.items, table->shown.count);
}

void table__free(struct table *table)
{
	vec_free(&table->rows);
	vec_free(&table->sums);
	vec_free(&table->shown);
	vec_free(&table->place_names);
	vec_free(&table->place_texts);
	free(table->totals);
	free(table->nodes);
	free(table->node_starts);
}
