#include "ui/stdio/graph.h"

#include "ui/columns.h"
#include "ui/labels.h"
#include "util/base/sort.h"
#include "util/base/statistics.h"

#define LEFT_MARGIN 12
#define LEVEL_WITH_MORE "|          "
#define LEVEL_WIDTH (sizeof(LEVEL_WITH_MORE) - 1)

static void put_name(const struct graph_printer *printer, const struct call_node *node, struct outbuf *out)
{
	format_frame(&printer->table->profile->all.locations.items[node->location], false, out);
}

static void put_value(const struct graph_printer *printer, struct weight weight, u64 base, struct outbuf *out)
{
	if (printer->options->value == VALUE_PERCENT)
		format_percent(percent_of(weight.period, base), 0, printer->color, out);
	else
		outbuf__put_unsigned(out, printer->options->value == VALUE_COUNT ? weight.count : weight.period, 0,
		                     ' ');
}

static void put_margin(const struct graph_printer *printer, struct outbuf *out)
{
	outbuf__put(out, printer->margin.data, printer->margin.size);
}

/* The child that has all of the node's samples, or NULL. Such a run of nodes is listed without branching. */
static const struct call_node *only_child(const struct graph_printer *printer, const struct call_node *node)
{
	const struct call_node *child = &printer->tree.nodes.items[node->first_child];

	return node->child_count == 1 && child->total.period == node->total.period ? child : NULL;
}

/* The margin of the first line is there already. Returns the last node of the run. */
static const struct call_node *put_run(const struct graph_printer *printer, const struct call_node *node,
                                       struct outbuf *out)
{
	for (;;) {
		const struct call_node *next = only_child(printer, node);

		put_name(printer, node, out);
		outbuf__putc(out, '\n');
		if (!next)
			return node;
		put_margin(printer, out);
		node = next;
	}
}

static void put_branches(struct graph_printer *printer, const struct call_node *parent, u32 count, struct outbuf *out)
{
	const struct call_node *children = &printer->tree.nodes.items[parent->first_child];
	const bool fractal = printer->options->style == GRAPH_FRACTAL;
	const u64 base = fractal ? parent->below.period : printer->table->totals[0].period;
	struct weight rest = parent->below;

	for (u32 i = 0; i < count; i++) {
		rest = weight__minus(rest, children[i].total);

		const bool more = i + 1 < count || (fractal && rest.period);

		put_margin(printer, out);
		outbuf__puts(out, LEVEL_WITH_MORE "\n");
		put_margin(printer, out);
		outbuf__puts(out, more ? "|--" : " --");
		put_value(printer, children[i].total, base, out);
		outbuf__puts(out, "--");

		outbuf__putc(&printer->margin, more ? '|' : ' ');
		outbuf__fill(&printer->margin, ' ', LEVEL_WIDTH - 1);

		const struct call_node *last = put_run(printer, &children[i], out);

		put_branches(printer, last, last->child_count, out);
		printer->margin.size -= LEVEL_WIDTH;
	}
	if (fractal && count && rest.period) {
		put_margin(printer, out);
		outbuf__puts(out, " --");
		put_value(printer, rest, base, out);
		outbuf__puts(out, "--[...]\n");
	}
}

static u32 within_limit(const struct graph_printer *printer, size_t count)
{
	return (u32)(printer->options->limit ? MIN(count, (size_t)printer->options->limit) : count);
}

static void put_graph(struct graph_printer *printer, u32 row, struct outbuf *out)
{
	const struct call_node *top = printer->tree.nodes.items, *trunk = only_child(printer, top);
	const struct location *locations = printer->table->profile->all.locations.items;
	const size_t start = out->size;

	printer->margin.size = 0;
	outbuf__fill(&printer->margin, ' ', LEFT_MARGIN);
	if (trunk && printer->row_names_function &&
	    locations[trunk->location].key == table__location(printer->table, row)->key) {
		top = trunk;
		trunk = only_child(printer, top);
	}
	if (trunk) {
		put_margin(printer, out);
		outbuf__puts(out, "|\n");
		put_margin(printer, out);
		outbuf__puts(out, "---");
		outbuf__fill(&printer->margin, ' ', 3);
		top = put_run(printer, trunk, out);
	}
	put_branches(printer, top, within_limit(printer, top->child_count), out);
	if (out->size > start)
		outbuf__putc(out, '\n');
}

static void put_chain(const struct graph_printer *printer, u32 leaf, u32_vec *path, struct outbuf *out)
{
	const struct call_node *nodes = printer->tree.nodes.items;
	const bool folded = printer->options->style == GRAPH_FOLDED;

	path->count = 0;
	for (u32 node = leaf; node; node = nodes[node].parent)
		vec_push(path, node);
	outbuf__fill(out, ' ', folded ? 0 : LEFT_MARGIN - 1);
	put_value(printer, weight__minus(nodes[leaf].total, nodes[leaf].below), printer->table->totals[0].period, out);
	outbuf__putc(out, folded ? ' ' : '\n');
	for (size_t i = path->count; i--;) {
		const size_t start = out->size;

		outbuf__fill(out, ' ', folded ? 0 : LEFT_MARGIN + 4);
		put_name(printer, &nodes[path->items[i]], out);
		for (size_t at = start; folded && at < out->size; at++)
			out->data[at] = (char)(out->data[at] == ';' ? ':' : out->data[at]);
		outbuf__putc(out, folded && i ? ';' : '\n');
	}
	outbuf__puts(out, folded ? "" : "\n");
}

static void put_chains(const struct graph_printer *printer, struct outbuf *out)
{
	const u64 least = (u64)((double)printer->table->totals[0].period * printer->options->threshold / 100);
	keyed_vec chains = { 0 };
	u32_vec path = { 0 };

	for (size_t i = 1; i < printer->tree.nodes.count; i++) {
		const struct weight self =
			weight__minus(printer->tree.nodes.items[i].total, printer->tree.nodes.items[i].below);

		if (self.count && self.period >= least)
			vec_push(&chains, (struct keyed){ ~self.period, i });
	}
	sort_keyed(chains.items, chains.count);
	chains.count = within_limit(printer, chains.count);
	vec_for_each(chain, &chains)
		put_chain(printer, (u32)chain->value, &path, out);
	vec_free(&chains);
	vec_free(&path);
}

void graph_printer__format(struct graph_printer *printer, u32 row, struct outbuf *out)
{
	const struct graph_options *options = printer->options;
	const u64 least = (u64)((double)printer->table->totals[0].period * options->threshold / 100);

	if (options->style == GRAPH_NONE ||
	    (options->style != GRAPH_FRACTAL && table__sums(printer->table, row, 0)->children < least))
		return;
	call_tree__build(&printer->tree, printer->table, row, options);
	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
		put_chains(printer, out);
	else
		put_graph(printer, row, out);
}

void graph_printer__free(struct graph_printer *printer)
{
	call_tree__free(&printer->tree);
	outbuf__free(&printer->margin);
}
