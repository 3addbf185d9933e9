#include "ui/tui/flame.h"

#include "util/base/statistics.h"
#include "util/base/text.h"
#include "util/report/flame.h"

#define FIRST_ROW 1
#define OTHER_ROWS 3 /* the title, the details and the last */

/* A frame that is at least one column wide. */
struct screen_cell {
	u32 node;
	int left, width;
	double start; /* `left` before rounding */
};

struct flame_view {
	struct view view;
	struct view_scope scope;
	struct flame graph;
	struct flame_sum *totals, *own; /* for each node */
	u32 selected, zoomed;
	u64_vec selected_path; /* ids from the root's child down, by which both are found again after an update */
	u64_vec zoomed_path;
	VEC(struct screen_cell) cells; /* row by row, from the left */
	u32 first_depth;
	struct outbuf search;
	u64 matched;
};

static u64 period_of(const struct flame_view *flame, u32 node)
{
	return flame->totals[node].value;
}

static const struct flame_frame *frame_of(const struct flame_view *flame, u32 node)
{
	return &flame->graph.frames.items[flame->graph.nodes.items[node].frame];
}

static const char *name_of(const struct flame_view *flame, u32 node)
{
	return frame_of(flame, node)->name;
}

/* The same after an update. */
static u64 id_of(const struct flame_view *flame, u32 node)
{
	const struct flame_frame *frame = frame_of(flame, node);

	return hash_pair(hash_bytes(frame->name, strlen(frame->name)),
	                 hash_bytes(frame->binary, strlen(frame->binary))) +
	       frame->kind;
}

static int compare_cells(const void *a, const void *b, void *context)
{
	struct flame_view *flame = context;
	const u32 left = ((const struct screen_cell *)a)->node, right = ((const struct screen_cell *)b)->node;
	const int order = COMPARE(period_of(flame, right), period_of(flame, left));

	return order ? order : COMPARE(left, right);
}

static void add_children(struct flame_view *flame, struct screen_cell parent, double columns_per_event)
{
	const struct flame_node *nodes = flame->graph.nodes.items;
	const size_t first = flame->cells.count;
	double start = parent.start;

	for (u32 child = parent.node + 1; child < nodes[parent.node].end; child = nodes[child].end) {
		if ((double)period_of(flame, child) * columns_per_event >= 1)
			vec_push(&flame->cells, (struct screen_cell){ .node = child });
	}
	qsort_r(flame->cells.items + first, flame->cells.count - first, sizeof(struct screen_cell), compare_cells,
	        flame);
	for (struct screen_cell *cell = flame->cells.items + first; cell < flame->cells.items + flame->cells.count;
	     cell++) {
		cell->start = start;
		cell->left = (int)(start + 0.5);
		start += (double)period_of(flame, cell->node) * columns_per_event;
		cell->width = (int)(start + 0.5) - cell->left;
	}
}

/* The frame that is zoomed into and its callers take the whole width. */
static void lay_out(struct flame_view *flame, int columns)
{
	const u32 depth = flame->graph.nodes.items[flame->zoomed].depth;
	const double columns_per_event = columns / (double)MAX(period_of(flame, flame->zoomed), UINT64_C(1));

	vec_reserve(&flame->cells, (size_t)depth + 1);
	flame->cells.count = (size_t)depth + 1;
	for (u32 at = depth + 1, node = flame->zoomed; at--; node = flame->graph.nodes.items[node].parent)
		flame->cells.items[at] = (struct screen_cell){ .node = node, .width = columns };
	for (size_t i = depth; i < flame->cells.count; i++)
		add_children(flame, flame->cells.items[i], columns_per_event);
}

static const struct screen_cell *cell_of(const struct flame_view *flame, u32 node)
{
	vec_for_each(cell, &flame->cells) {
		if (cell->node == node)
			return cell;
	}
	return NULL;
}

static bool matches(struct flame_view *flame, u32 node)
{
	return node && flame->search.size && text_search(name_of(flame, node), outbuf__string(&flame->search));
}

static enum style style_of(struct flame_view *flame, u32 node)
{
	const struct flame_frame *frame = frame_of(flame, node);

	if (node == flame->selected)
		return STYLE_SELECTED;
	if (matches(flame, node))
		return STYLE_FLAME_MATCH;
	if (!frame->location || !frame_kind_is_function(frame->kind))
		return STYLE_FLAME_OTHER;
	return (frame_kinds[frame->kind].category == CATEGORY_KERNEL ? STYLE_FLAME_KERNEL : STYLE_FLAME_USER) +
	       hash_bytes(frame->name, strlen(frame->name)) % 3;
}

static double percent_of_all(const struct flame_view *flame, u64 period)
{
	return percent_of(period, period_of(flame, 0));
}

static void draw_texts(struct flame_view *flame, struct browser *browser)
{
	const struct flame_frame *frame = frame_of(flame, flame->selected);
	const struct flame_sum total = flame->totals[flame->selected];
	struct line *line = browser__line(browser);

	outbuf__puts(&line->text, "Flame graph of '");
	outbuf__put_name(&line->text, flame->graph.profile->series.items[flame->scope.series].name);
	outbuf__putc(&line->text, '\'');
	if (flame->search.size) {
		outbuf__printf(&line->text, ", %.2f%% under '", percent_of_all(flame, flame->matched));
		outbuf__put_name(&line->text, outbuf__string(&flame->search));
		outbuf__putc(&line->text, '\'');
	}
	screen__draw(&browser->screen, 0, 0, line, STYLE_BAR);
	line__clear(line);
	outbuf__printf(&line->text, "%.2f%% (self %.2f%%, %" PRIu64 " samples)  ", percent_of_all(flame, total.value),
	               percent_of_all(flame, flame->own[flame->selected].value), total.samples);
	browser__put_name(browser, name_of(flame, flame->selected), &line->text);
	outbuf__puts(&line->text,
	             frame->location && (frame->location->symbol->flags & SYMBOL_INLINED) ? " (inlined)  " : "  ");
	line__style(line, STYLE_FAINT);
	outbuf__put_name(&line->text, frame->binary);
	screen__draw(&browser->screen, browser->screen.rows - 2, 0, line, STYLE_PLAIN);
}

static void draw(struct view *view, struct browser *browser)
{
	struct flame_view *flame = (struct flame_view *)view;
	const struct flame_node *nodes = flame->graph.nodes.items;
	const u32 height = (u32)MAX(browser->screen.rows - OTHER_ROWS, 1);

	lay_out(flame, browser->screen.columns);
	while (!cell_of(flame, flame->selected))
		flame->selected = nodes[flame->selected].parent;

	/* Some of what the selected frame calls stays in sight. */
	const u32 depth = nodes[flame->selected].depth,
		  lowest = MIN(depth + height / 3, nodes[vec_last(&flame->cells)->node].depth);

	flame->first_depth = MIN(MAX(flame->first_depth, lowest >= height ? lowest - height + 1 : 0), depth);
	vec_for_each(cell, &flame->cells) {
		const u32 row = nodes[cell->node].depth - flame->first_depth;
		struct outbuf *text = &browser__line(browser)->text;

		if (row >= height)
			continue;
		outbuf__puts(text, browser->screen.has_unicode ? "▏" : "|");
		browser__put_name(browser, name_of(flame, cell->node), text);
		screen__draw_box(&browser->screen, FIRST_ROW + (int)row, cell->left, cell->width, outbuf__string(text),
		                 style_of(flame, cell->node));
	}
	draw_texts(flame, browser);
}

static void count_matches(struct flame_view *flame)
{
	flame->matched = 0;
	for (u32 node = 1; flame->search.size && node < flame->graph.nodes.count;) {
		const bool found = matches(flame, node);

		flame->matched += found ? period_of(flame, node) : 0;
		node = found ? flame->graph.nodes.items[node].end : node + 1;
	}
}

static void remember_path(const struct flame_view *flame, u32 node, u64_vec *path)
{
	vec_reserve(path, flame->graph.nodes.items[node].depth);
	path->count = flame->graph.nodes.items[node].depth;
	for (; node; node = flame->graph.nodes.items[node].parent)
		path->items[flame->graph.nodes.items[node].depth - 1] = id_of(flame, node);
}

/* As far as the path still leads. */
static u32 follow_path(const struct flame_view *flame, const u64_vec *path)
{
	const struct flame_node *nodes = flame->graph.nodes.items;
	u32 node = 0;

	vec_for_each(id, path) {
		u32 child = node + 1;

		while (child < nodes[node].end && id_of(flame, child) != *id)
			child = nodes[child].end;
		if (child == nodes[node].end)
			break;
		node = child;
	}
	return node;
}

static bool move(struct flame_view *flame, int key)
{
	const struct flame_node *nodes = flame->graph.nodes.items;
	const struct screen_cell *here = cell_of(flame, flame->selected),
				 *end = flame->cells.items + flame->cells.count;
	const struct screen_cell *next = here;

	if (!here || key == INPUT_UP || key == INPUT_HOME) {
		flame->selected = key == INPUT_UP ? nodes[flame->selected].parent : 0;
		return true;
	}
	if (key == INPUT_DOWN) {
		for (next++; next < end && nodes[next->node].parent != here->node;)
			next++;
	} else if (key == INPUT_LEFT || key == INPUT_RIGHT) {
		next = key == INPUT_RIGHT ? here + 1 : here - (here != flame->cells.items);
		next = next < end && nodes[next->node].depth == nodes[here->node].depth ? next : here;
	} else {
		return false;
	}
	flame->selected = next < end ? next->node : here->node;
	return true;
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct flame_view *flame = (struct flame_view *)view;

	if (key == INPUT_ENTER) {
		flame->zoomed = flame->selected;
	} else if (key == INPUT_ESCAPE && flame->zoomed) {
		flame->zoomed = 0;
	} else if (key == '/') {
		flame->search.size = 0;
		if (!dialog__ask(browser, "Mark the functions whose names hold:", &flame->search))
			flame->search.size = 0;
		count_matches(flame);
	} else if (!move(flame, key)) {
		return open_function(browser, &flame->scope, frame_of(flame, flame->selected)->location, key);
	}
	remember_path(flame, flame->selected, &flame->selected_path);
	remember_path(flame, flame->zoomed, &flame->zoomed_path);
	return true;
}

static void forget_graph(struct flame_view *flame)
{
	flame__free(&flame->graph);
	free(flame->totals);
	free(flame->own);
}

static void refresh(struct view *view, struct browser *browser)
{
	struct flame_view *flame = (struct flame_view *)view;
	struct profile *profile = browser->report->profile;
	auto_free struct series_use *uses = xcalloc(profile->series.count, sizeof(*uses));
	struct flame graph = { .profile = profile, .waits = NO_EVENT };

	for (u32 i = 0; i < profile->series.count; i++)
		uses[i].event = i == flame->scope.series ? 0 : NO_EVENT;
	forget_graph(flame);
	flame__build(&graph, uses, &flame->scope.zoom);
	flame->graph = graph;
	flame->totals = flame__total_sums(&flame->graph);
	flame->own = flame__own_sums(&flame->graph);
	flame->selected = follow_path(flame, &flame->selected_path);
	flame->zoomed = follow_path(flame, &flame->zoomed_path);
	count_matches(flame);
}

static void destroy(struct view *view)
{
	struct flame_view *flame = (struct flame_view *)view;

	forget_graph(flame);
	vec_free(&flame->selected_path);
	vec_free(&flame->zoomed_path);
	vec_free(&flame->cells);
	outbuf__free(&flame->search);
	free(flame);
}

static const struct key_help help[] = {
	{ "Up Down", "The caller, or the heaviest callee" },
	{ "Left Right", "The neighbour in the row" },
	{ "Home", "The root" },
	{ "Enter", "Zoom into the frame; Esc zooms out" },
	{ "/", "Mark functions by name, and give their share" },
	FUNCTION_HELP,
	{ 0 },
};

static const struct view_type flame_view = {
	draw,    handle_key, refresh,
	destroy, help,       "? keys  arrows move  Enter zoom  / mark  a annotate  x callers  Esc back"
};

struct view *flame_view__new(struct browser *browser, const struct view_scope *scope)
{
	struct flame_view *flame = xcalloc(1, sizeof(*flame));

	*flame = (struct flame_view){ .view.type = &flame_view, .scope = *scope };
	refresh(&flame->view, browser);
	return &flame->view;
}
