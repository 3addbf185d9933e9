#include "util/cmd/kmem/rows.h"

#include "util/base/text.h"

#define SLAB_ORDER "frag,hit,bytes"
#define PAGE_ORDER "bytes,hit"

struct kmem_key {
	const char *name;
	bool for_slab, for_pages;
	int (*compare)(const struct kmem_row *a, const struct kmem_row *b);
};

typedef VEC(const struct kmem_key *) key_vec;

#define DEFINE_COMPARISON(field)                                                                                       \
	static int by_##field(const struct kmem_row *a, const struct kmem_row *b)                                      \
	{                                                                                                              \
		return COMPARE(a->field, b->field);                                                                    \
	}

DEFINE_COMPARISON(address)
DEFINE_COMPARISON(site)
DEFINE_COMPARISON(bytes)
DEFINE_COMPARISON(hits)
DEFINE_COMPARISON(pingpongs)
DEFINE_COMPARISON(gfp)
DEFINE_COMPARISON(order)
DEFINE_COMPARISON(migrate_type)

static int by_fragmentation(const struct kmem_row *a, const struct kmem_row *b)
{
	const double left = fragmentation(a->requested, a->bytes), right = fragmentation(b->requested, b->bytes);

	return COMPARE(left, right);
}

static const struct kmem_key keys[] = {
	{ "ptr", true, false, by_address },
	{ "page", false, true, by_address },
	{ "callsite", true, true, by_site },
	{ "bytes", true, true, by_bytes },
	{ "hit", true, true, by_hits },
	{ "pingpong", true, false, by_pingpongs },
	{ "frag", true, false, by_fragmentation },
	{ "order", false, true, by_order },
	{ "migtype", false, true, by_migrate_type },
	{ "gfp", false, true, by_gfp },
};

static const struct kmem_key *find_key(const char *name, bool for_slab, bool for_pages)
{
	for (const struct kmem_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (!strcmp(key->name, name) && ((for_slab && key->for_slab) || (for_pages && key->for_pages)))
			return key;
	}
	return NULL;
}

static int refuse_key(const char *name, const struct kmem_options *options, struct error *err)
{
	const char *separator = " ";

	error__format(err, 0, "cannot sort by '%s'. The keys for %s are:", name,
	              !options->page  ? "--slab"
	              : options->slab ? "--slab and --page"
	                              : "--page");
	for (const struct kmem_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (find_key(key->name, options->slab, options->page)) {
			error__append(err, "%s%s", separator, key->name);
			separator = ", ";
		}
	}
	error__append(err, ".");
	return -1;
}

int kmem_options__check_keys(const struct kmem_options *options, struct error *err)
{
	string_vec names = { 0 };
	int result = 0;

	for (int view = 0; view < KMEM_VIEW_COUNT; view++)
		split_list(&names, options->tables[view].sort ?: "", ",");
	vec_for_each(name, &names) {
		if (!result && !find_key(*name, options->slab, options->page))
			result = refuse_key(*name, options, err);
	}
	string_vec__free(&names);
	return result;
}

static void add_keys(key_vec *order, const char *list, bool of_pages)
{
	string_vec names = { 0 };

	split_list(&names, list, ",");
	vec_for_each(name, &names) {
		const struct kmem_key *key = find_key(*name, !of_pages, of_pages);

		if (key)
			vec_push(order, key);
	}
	string_vec__free(&names);
}

/* The largest come first. Rows that tie stand in the order of what identifies them. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct kmem_row *a = left, *b = right;
	const key_vec *order = context;

	vec_for_each(key, order) {
		const int result = (*key)->compare(b, a);

		if (result)
			return result;
	}
	return by_address(a, b) ?: by_site(a, b) ?: by_order(a, b) ?: by_migrate_type(a, b) ?: by_gfp(a, b);
}

size_t kmem_rows__arrange(struct kmem_rows *rows, const struct kmem_table_options *table, bool of_pages)
{
	key_vec order = { 0 };
	size_t count = 0;

	vec_for_each(row, &rows->all) {
		if (row->hits)
			rows->all.items[count++] = *row;
	}
	rows->all.count = count;
	hashmap__free(&rows->index);
	add_keys(&order, table->sort ?: "", of_pages);
	if (!order.count)
		add_keys(&order, of_pages ? PAGE_ORDER : SLAB_ORDER, of_pages);
	vec_sort_with(&rows->all, compare_rows, &order);
	vec_free(&order);
	return table->lines ? MIN(count, (size_t)table->lines) : count;
}

void kmem_rows__free(struct kmem_rows *rows)
{
	vec_free(&rows->all);
	hashmap__free(&rows->index);
}

void kmem__put_rule(struct outbuf *out)
{
	outbuf__fill(out, '-', KMEM_RULE_WIDTH);
	outbuf__putc(out, '\n');
}

const struct frame *kmem__site_frame(struct resolver *resolver, const struct session *session, u64 site)
{
	const struct task_view kernel = { .kernel_maps = session->machine.kernel_maps };
	const struct chain_entry entry = { .ip = site, .cpumode = PERF_RECORD_MISC_KERNEL, .is_return = true };

	return resolver__frame(resolver, &kernel, entry, 0);
}
