/* Groups the nodes of a profile into the rows of a table. */
#include "util/base/sort.h"
#include "util/base/sparse.h"
#include "util/report/table.h"

#define PREFETCH_DISTANCE 12
#define SPARSE_SHARE 256

/* What the rows need of a location. */
struct row_place {
	u32 group;     /* the first location with the same values for the table's keys, plus one */
	u32 first_row; /* of the group that this location leads, plus one */
	u32 names;
	u8 cpumode;
	bool is_named, wanted;
	u64 offset;
};

struct row_node {
	u32 row, node;
};

struct table_builder {
	struct table *table;
	struct row_place *places; /* for each location */
	size_t place_count;
	struct interner place_groups, context_groups;
	u32_vec place_leaders;   /* for each place group */
	u32_vec context_leaders; /* for each context group: its first context */
	struct hashmap later_rows;
	VEC(struct row_scan) scans;
	struct outbuf scratch;
	struct hashmap names_of_dsos; /* to a place in table->place_names, plus one */
	VEC(struct row_node) nodes;   /* of the first series */
	bool groups_by_location;
	bool is_sparse; /* it uses few of the places */
};

struct row_scan {
	u32 context_group;
	u32 nodes;         /* in the first series */
	u32 covered_until; /* nodes before this lie under one that has counted them for the row already */
};

static const char *intern(struct table_builder *builder, const char *text)
{
	return profile__string(builder->table->profile, text, strlen(text));
}

/* The place in table->place_names of those that have only the binary's name. */
static u32 name_dso(struct table_builder *builder, const struct location *location)
{
	struct table *table = builder->table;
	union hashmap_value *known = hashmap__slot(&builder->names_of_dsos, (uintptr_t)location->dso, 0);

	if (unlikely(!known->number)) {
		const struct hashmap *aliases = table->options.dso_aliases;
		const char *name = intern(builder, location__dso_name(location));
		const char *alias = aliases ? hashmap__get(aliases, (uintptr_t)name, 0).pointer : NULL;

		vec_push(&table->place_names,
		         (struct place_names){ .dso = alias ? alias : name,
		                               .dso_index = location->dso ? location->dso->index : 0 });
		known->number = table->place_names.count;
	}
	return (u32)known->number - 1;
}

static u32 name_source(struct table_builder *builder, const struct location *location, struct place_names names)
{
	struct table *table = builder->table;

	names.first_text = (u32)table->place_texts.count;
	for (int i = 0; i < table->place_keys.count; i++) {
		builder->scratch.size = 0;
		keys[table->place_keys.ids[i]].place(location, &builder->scratch);
		vec_push(&table->place_texts, (uintptr_t)intern(builder, outbuf__string(&builder->scratch)));
	}
	vec_push(&table->place_names, names);
	return (u32)table->place_names.count - 1;
}

static u32 group_place(struct table_builder *builder, u32 index, const struct location *location,
                       const struct place_names *names)
{
	const struct key_list *table_keys = &builder->table->options.keys;
	const size_t texts = (size_t)builder->table->place_keys.count;
	u64 values[3 + MAX_KEYS];

	values[0] = values[1] = values[2] = 0;
	for (size_t i = 0; i < texts; i++)
		values[3 + i] = builder->table->place_texts.items[names->first_text + i];
	if (key_list__has(table_keys, KEY_DSO))
		values[0] = (uintptr_t)names->dso;
	if (key_list__has(table_keys, KEY_SYMBOL) && location->symbol) {
		const bool by_name =
			builder->table->profile->options.by_name || frame_kind_goes_by_name(location->kind);

		values[1] = by_name ? (uintptr_t)intern(builder, symbol__name(location->symbol))
		                    : (uintptr_t)location->symbol;
		values[2] = (u64)(location->symbol->flags & SYMBOL_INLINED) << 8 | location->cpumode;
	} else if (key_list__has(table_keys, KEY_SYMBOL)) {
		values[1] = hash_pair((uintptr_t)names->dso + location->cpumode, location__build_key(location));
		values[2] = location__bare_address(location);
	}

	const u32 group = interner__add(&builder->place_groups, values, (3 + texts) * sizeof(u64));

	if (group == builder->place_leaders.count)
		vec_push(&builder->place_leaders, index);
	return builder->place_leaders.items[group];
}

static void describe_place(struct table_builder *builder, u32 index)
{
	struct table *table = builder->table;
	const struct sample_filter *filter = &table->profile->filter;
	const struct location *location = &table->profile->all.locations.items[index];
	struct row_place *place = &builder->places[index];

	place->wanted =
		sample_filter__wants_place(filter, location->dso, location->symbol, location__bare_address(location)) &&
		zoom__wants_place(&table->options.zoom, location);
	place->cpumode = location->cpumode;
	place->offset = location->symbol ? location->offset : location__bare_address(location);
	place->is_named = location->symbol;
	place->names = name_dso(builder, location);
	if (table->place_keys.count)
		place->names = name_source(builder, location, table->place_names.items[place->names]);
	place->group = 1 + (builder->groups_by_location && !frame_kind_goes_by_name(location->kind) &&
	                                    (location->symbol || !table->profile->options.by_name)
	                            ? index
	                            : group_place(builder, index, location, &table->place_names.items[place->names]));
}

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

static u32 add_row(struct table_builder *builder, u32 context_group, u32 location)
{
	struct table *table = builder->table;
	const struct row_place *place = &builder->places[location];

	vec_push(&table->rows, (struct row){ .context = builder->context_leaders.items[context_group],
	                                     .location = location,
	                                     .depth = UINT32_MAX,
	                                     .names = place->names,
	                                     .cpumode = place->cpumode,
	                                     .is_named = place->is_named,
	                                     .offset = place->offset });
	vec_push(&builder->scans, (struct row_scan){ .context_group = context_group });
	for (u32 column = 0; column < table->options.series_count; column++)
		vec_push(&table->sums, (struct row_sums){ 0 });
	return (u32)table->rows.count;
}

static inline u32 find_row(struct table_builder *builder, u32 context_group, u32 location)
{
	u32 *first = &builder->places[location].first_row;

	if (!*first)
		*first = add_row(builder, context_group, location);
	if (likely(builder->scans.items[*first - 1].context_group == context_group))
		return *first - 1;

	union hashmap_value *later = hashmap__slot(&builder->later_rows, context_group, location);

	if (!later->number)
		later->number = add_row(builder, context_group, location);
	return (u32)later->number - 1;
}

/* A context's node holds no location, so the numbers may be out of range. */
static inline void prefetch_ahead(const struct table_builder *builder, const struct tree_node *node)
{
	const struct table *table = builder->table;
	const size_t last = builder->place_count - 1;
	const struct row_place *far =
		&builder->places[MIN(node[2 * PREFETCH_DISTANCE].location & ~LOCATION_HIDDEN, last)];
	const struct row_place *near = &builder->places[MIN(node[PREFETCH_DISTANCE].location & ~LOCATION_HIDDEN, last)];
	const size_t row = near->first_row - !!near->first_row;

	prefetch(far);
	prefetch(&builder->scans.items[row]);
	prefetch(&table->rows.items[row]);
	prefetch(&table->sums.items[row * table->options.series_count]);
}

static void scan_context(struct table_builder *builder, u32 root, u32 column)
{
	struct table *table = builder->table;
	const struct stack_tree *tree = &table->profile->tree;
	const u32 context_group = group_context(builder, tree->nodes[root].location);
	const u64 divisor =
		table->profile->options.mode == PROFILE_LATENCY
			? profile__context_value(table->profile, tree->nodes[root].location, KEY_PARALLELISM)
			: 1;

	for (u32 node = root + 1, cut_until = 0; node < tree->nodes[root].end; node++) {
		const u32 location = tree->nodes[node].location & ~LOCATION_HIDDEN;
		const struct weight self = stack_tree__self(tree, node);

		if (node + 2 * PREFETCH_DISTANCE < tree->count && table->rows.count && !builder->is_sparse)
			prefetch_ahead(builder, &tree->nodes[node]);
		if (!self.count && !table->options.children)
			continue;
		if (!builder->places[location].group)
			describe_place(builder, location);
		if (builder->places[location].cpumode == CPUMODE_CUT)
			cut_until = tree->nodes[node].end;
		if (!builder->places[location].wanted)
			continue;

		const u32 index = find_row(builder, context_group, builder->places[location].group - 1);
		struct row_sums *sums = &table->sums.items[(size_t)index * table->options.series_count + column];
		struct row_scan *scan = &builder->scans.items[index];
		struct row *row = &table->rows.items[index];

		if (self.count) {
			weight__add(&sums->self, self);
			sums->overhead += self.period * divisor;
			weight__add(&table->totals[column], self);
			sums->kernel += cpumode_is_kernel(builder->places[location].cpumode) ? self.period : 0;
		}

		/* A recursive function counts once for each stack that it is on. */
		if (!table->options.children) {
			sums->children += self.period;
		} else if (node >= scan->covered_until) {
			sums->children += stack_tree__total(tree, node).period;
			scan->covered_until = tree->nodes[node].end;
			row->depth = MIN(row->depth, tree->nodes[node].depth - (node < cut_until));
		}
		if (!column) {
			vec_push(&builder->nodes, (struct row_node){ index, node });
			scan->nodes++;
		}
	}
}

static void list_nodes(struct table *table, const struct table_builder *builder)
{
	u32 *next = (table->node_starts = xreallocarray(NULL, table->rows.count + 1, sizeof(u32))) + 1, start = 0;

	table->nodes = xreallocarray(NULL, builder->nodes.count, sizeof(*table->nodes));
	table->node_starts[0] = 0;
	for (size_t row = 0; row < builder->scans.count; row++) {
		next[row] = start;
		start += builder->scans.items[row].nodes;
	}
	vec_for_each(each, &builder->nodes)
		table->nodes[next[each->row]++] = each->node;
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

/* Lists the table's contexts as (node, column), in preorder. Returns how many nodes they hold. */
static size_t choose_contexts(const struct profile *profile, const struct table_options *options, keyed_vec *roots)
{
	size_t nodes = 0;

	for (u32 column = 0; column < options->series_count; column++) {
		vec_for_each(root, &profile->series.items[options->series[column]].roots) {
			if (!zoom__wants_context(&options->zoom, profile, profile->tree.nodes[*root].location))
				continue;
			vec_push(roots, (struct keyed){ *root, column });
			nodes += profile->tree.nodes[*root].end - *root;
		}
	}
	sort_keyed(roots->items, roots->count);
	return nodes;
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

/* Growing by doubling would touch twice the memory. */
static void expect_rows(struct table_builder *builder, size_t count)
{
	vec_reserve(&builder->table->rows, count);
	vec_reserve(&builder->table->sums, count);
	vec_reserve(&builder->scans, count);
}

static bool has_row_for_each_location(const struct profile *profile, const struct table_options *options)
{
	if (!key_list__has(&options->keys, KEY_SYMBOL) || profile->options.granularity != BY_FUNCTION)
		return false;

	/* Such a location stands for the names of a function and its binary, and for whether --dsos wants it. */
	return !profile->options.by_name ||
	       (key_list__has(&options->keys, KEY_DSO) && !(options->dso_aliases && options->dso_aliases->count) &&
	        !profile->has_renamed_functions && !profile->filter.dsos.values.count);
}

void table__build(struct table *table, struct profile *profile, const struct table_options *options)
{
	const size_t locations = profile->all.locations.count;
	keyed_vec roots = { 0 };
	struct table_builder builder = {
		.table = table,
		.place_count = locations,
		.groups_by_location = has_row_for_each_location(profile, options),
	};

	const size_t nodes = choose_contexts(profile, options, &roots);

	*table = (struct table){
		.profile = profile,
		.options = *options,
		.totals = xcalloc(options->series_count, sizeof(*table->totals)),
	};
	for (int i = 0; i < options->keys.count; i++) {
		if (keys[options->keys.ids[i]].place)
			key_list__add(&table->place_keys, options->keys.ids[i]);
	}
	vec_reserve(&builder.nodes, nodes);

	/* A recording may have thousands of events, and each one's table must not cost as much as all. */
	builder.is_sparse = nodes < profile->tree.count / SPARSE_SHARE;
	builder.places = (builder.is_sparse ? sparse_alloc : table_alloc)(locations * sizeof(*builder.places));

	/* When most will be needed, it is faster to visit the locations in their own order. */
	for (u32 i = 0; builder.groups_by_location && nodes >= locations && i < locations; i++)
		describe_place(&builder, i);
	if (builder.groups_by_location && options->series_count == 1)
		expect_rows(&builder, MIN(nodes, locations + locations / 8));
	vec_for_each(root, &roots)
		scan_context(&builder, (u32)root->key, (u32)root->value);
	vec_free(&roots);
	list_nodes(table, &builder);
	vec_free(&builder.nodes);
	for (u32 column = 0; column < options->series_count && !options->relative; column++)
		table->totals[column] = profile->series.items[options->series[column]].total;
	for (u32 column = 0; column < options->series_count && profile->options.mode == PROFILE_LATENCY; column++)
		scale_overheads(table, column);
	for (u32 row = 0; row < table->rows.count; row++) {
		if ((options->percent_limit <= 0 && !options->least_samples) || passes_limit(table, row))
			vec_push(&table->shown, row);
	}
	interner__free(&builder.place_groups);
	interner__free(&builder.context_groups);
	vec_free(&builder.place_leaders);
	vec_free(&builder.context_leaders);
	hashmap__free(&builder.later_rows);
	vec_free(&builder.scans);
	outbuf__free(&builder.scratch);
	hashmap__free(&builder.names_of_dsos);
	(builder.is_sparse ? sparse_free : table_free)(builder.places, locations * sizeof(*builder.places));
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
