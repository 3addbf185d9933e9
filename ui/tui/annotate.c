/* The keys of the annotation view. */
#include <ctype.h>

#include "ui/tui/annotate-view.h"

static int open_view(struct browser *browser, const struct annotate_view *like, struct dso *dso,
                     const struct symbol *symbol, u32 offset, struct error *err);

static void select_offset(struct annotate_view *view, u32 offset)
{
	list__jump(&view->list,
	           listing__row_of_instruction(&view->listing, annotation__find(view->annotation, offset)));
}

static u32 selected_offset(const struct annotate_view *view)
{
	return view->annotation->instructions.items[listing__instruction_of_row(&view->listing, view->list.selected)]
	        .offset;
}

static void rebuild(struct annotate_view *view)
{
	listing__build(&view->listing);
	view->list.count = view->listing.rows.count;
}

/* Keeps the selected instruction where it is on the screen. */
static void rearrange(struct annotate_view *view)
{
	struct list *list = &view->list;
	const u32 instruction = listing__instruction_of_row(&view->listing, list->selected);
	const size_t height = list->selected - MIN(list->top, list->selected);

	rebuild(view);
	list->selected = listing__row_of_instruction(&view->listing, instruction);
	list->top = list->selected - MIN(height, list->selected);
}

/* New samples can add or remove rows, so the selected one is looked for again. */
static void refresh(struct view *base, struct browser *browser)
{
	struct annotate_view *view = (struct annotate_view *)base;
	const struct listing_row selected = view->listing.rows.items[view->list.selected];
	const size_t starts = view->annotation->known_starts.count;
	const u32 offset = selected_offset(view);

	annotation__count(view->annotation, browser->report->profile, view->first_series, view->series_count);
	rebuild(view);
	if (starts != view->annotation->known_starts.count) {
		select_offset(view, offset);
		return;
	}
	if (!view->listing.is_source_only)
		return;
	for (size_t i = 0; i < view->list.count; i++) {
		if (!memcmp(&view->listing.rows.items[i], &selected, sizeof(selected))) {
			view->list.selected = i;
			return;
		}
	}
	select_offset(view, offset);
}

/* A step of zero goes to the hottest row. */
static bool step_through_hottest(struct annotate_view *view, int step)
{
	u32_vec rows = { 0 };
	size_t place = 0;

	listing__hottest_rows(&view->listing, &rows);
	while (place < rows.count && rows.items[place] != view->list.selected)
		place++;
	place = place == rows.count || !step ? 0 : (place + (step > 0 ? 1 : rows.count - 1)) % rows.count;
	if (rows.count)
		list__jump(&view->list, rows.items[place]);

	const bool has_samples = rows.count;

	vec_free(&rows);
	return has_samples;
}

static void follow(struct annotate_view *view, struct browser *browser)
{
	const struct instruction *instruction = annotate_view__instruction(view);
	struct error err;

	if (view->listing.is_source_only) {
		view->options.source_only = false;
		rearrange(view);
	} else if (instruction && instruction->jumps_to != NO_INDEX) {
		vec_push(&view->jumped_from, instruction->offset);
		select_offset(view, (u32)instruction->target_offset);
	} else if (instruction && instruction->callee) {
		if (open_view(browser, view, view->annotation->dso, instruction->callee,
		              (u32)instruction->target_offset, &err))
			browser__explain(browser, &err);
	} else if (instruction && (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL)) {
		browser__say(browser, instruction->target_name ? "The target is in another binary."
		                                               : "The target is not known.");
	} else {
		browser__say(browser, "Enter follows a jump or a call, and this is neither.");
	}
}

static void search(struct annotate_view *view, struct browser *browser, bool backwards)
{
	const size_t count = view->list.count;

	if (!view->sought.size) {
		browser__say(browser, "There is no search to repeat; / starts one.");
		return;
	}
	for (size_t step = 1; step <= count; step++) {
		const size_t index = (view->list.selected + (backwards ? count - step : step)) % count;
		struct line *line = browser__line(browser);

		annotate_view__put_code(view, browser, index, "", line);
		if (strcasestr(outbuf__string(&line->text), outbuf__string(&view->sought))) {
			list__jump(&view->list, index);
			return;
		}
	}
	browser__say(browser, "'%s' was not found.", outbuf__string(&view->sought));
}

static void print_to_file(const struct annotate_view *view, struct browser *browser)
{
	auto_free char *stem = xasprintf("%.200s.annotation", view->annotation->symbol->raw_name), *path = NULL;
	struct outbuf text = { 0 };
	struct error err;

	for (char *at = stem; *at; at++) {
		if (!isalnum((u8)*at) && (at == stem || *at != '.'))
			*at = '_';
	}

	auto_close const int fd = browser__create_file(browser, stem, &path);

	if (fd < 0)
		return;
	annotate_view__format(view, browser, &text);
	if (outbuf__flush(&text, fd, &err))
		browser__say(browser, "%s: %s", path, err.text);
	else
		browser__say(browser, "Wrote %s.", path);
	outbuf__free(&text);
}

static bool change_view(struct annotate_view *view, struct browser *browser, int key)
{
	struct annotate_options *options = &view->options;

	if ((key == 's' || key == 'S') && !view->annotation->lines.count) {
		browser__say(browser, "This function has no source lines.");
		return true;
	}
	switch (key) {
	case 's':
		options->hide_source = !options->hide_source && !options->source_only;
		options->source_only = false;
		rearrange(view);
		return true;
	case 'S':
		options->source_only = !options->source_only;
		rearrange(view);
		return true;
	case 'o':
		view->listing.compact = !view->listing.compact;
		break;
	case 't':
		options->value = (options->value + 1) % ANNOTATION_VALUE_COUNT;
		break;
	case 'p':
		options->global = !options->global;
		break;
	case 'b':
		options->by_hits = !options->by_hits;
		break;
	case 'l':
		options->full_paths = !options->full_paths;
		break;
	case 'j':
		view->hide_jump = !view->hide_jump;
		break;
	default:
		return false;
	}
	rebuild(view);
	return true;
}

static bool handle_key(struct view *base, struct browser *browser, int key)
{
	struct annotate_view *view = (struct annotate_view *)base;

	switch (key) {
	case INPUT_ENTER:
		follow(view, browser);
		return true;
	case INPUT_BACKSPACE:
		if (view->jumped_from.count)
			select_offset(view, view->jumped_from.items[--view->jumped_from.count]);
		else
			browser__say(browser, "No jump has been followed.");
		return true;
	case 'H':
	case INPUT_TAB:
	case INPUT_BACK_TAB:
		if (!step_through_hottest(view, key == 'H' ? 0 : key == INPUT_TAB ? 1 : -1))
			browser__say(browser, "This function has no samples of its own.");
		return true;
	case '/':
		view->sought.size = 0;
		if (dialog__ask(browser, "Search: ", &view->sought) && view->sought.size)
			search(view, browser, false);
		return true;
	case 'n':
	case 'N':
		search(view, browser, key == 'N');
		return true;
	case 'P':
		print_to_file(view, browser);
		return true;
	default:
		return list__handle_key(&view->list, key) || scroll_sideways(&view->list.scroll, key) ||
		       change_view(view, browser, key);
	}
}

static void delete_annotator(struct annotator *annotator)
{
	annotator__free(annotator);
	free(annotator);
}

static void destroy(struct view *base)
{
	struct annotate_view *view = (struct annotate_view *)base;

	listing__free(&view->listing);
	annotation__delete(view->annotation);
	if (view->owns_annotator)
		delete_annotator(view->annotator);
	vec_free(&view->jumped_from);
	outbuf__free(&view->sought);
	free(view);
}

static const struct key_help help[] = {
	{ "Enter", "Follow a jump or call; from a source line, go to its code" },
	{ "Backspace", "Return from a jump" },
	{ "H", "Go to the hottest line" },
	{ "Tab Shift-Tab", "Go to the next hottest line, or the one before" },
	{ "s", "Hide or show source lines" },
	{ "S", "Show only the source" },
	{ "o", "Show addresses or offsets" },
	{ "j", "Hide or show the selected jump's line" },
	{ "t", "Show percentages, samples or periods" },
	{ "p b", "Percentages: local or global; of periods or hits" },
	{ "l", "Show files with their folders" },
	{ "/ n N", "Search; next match; previous match" },
	{ "Left Right", "Scroll sideways" },
	{ "P", "Print to FUNCTION.annotation.N" },
	{ 0 },
};

static const struct view_type annotate_view_type = {
	.draw = annotate_view__draw,
	.handle_key = handle_key,
	.refresh = refresh,
	.destroy = destroy,
	.help = help,
	.hint = "? keys  Tab next hottest  Enter follow  S source only  / search  q back",
};

/* Starts at `offset`, or if that is zero at the hottest row. */
static int open_view(struct browser *browser, const struct annotate_view *like, struct dso *dso,
                     const struct symbol *symbol, u32 offset, struct error *err)
{
	struct error cause;

	browser__say_now(browser, "Disassembling...");

	struct annotation *annotation = annotation__new(like->annotator, dso, symbol, &cause);

	if (!annotation)
		return error__set(err, "cannot annotate %s: %s", symbol ? "this function" : "this address", cause.text);

	struct annotate_view *view = xmalloc(sizeof(*view));

	*view = (struct annotate_view){
		.view = { .type = &annotate_view_type },
		.annotator = like->annotator,
		.owns_annotator = !like->annotation,
		.options = like->options,
		.first_series = like->first_series,
		.series_count = like->series_count,
		.annotation = annotation,
		.listing = { annotation, &view->options, .compact = like->listing.compact },
		.hide_jump = like->hide_jump,
		.wants_centring = true,
	};
	annotation__count(annotation, browser->report->profile, view->first_series, view->series_count);
	rebuild(view);
	if (offset || !step_through_hottest(view, 0))
		select_offset(view, offset);
	view->list.top = 0;
	browser__push(browser, &view->view);
	return 0;
}

int browser__annotate(struct browser *browser, u32 series, const struct location *location, struct error *err)
{
	const struct annotate_view pattern = {
		.annotator = xmalloc(sizeof(struct annotator)),
		.options = *browser->annotate,
		.first_series = series,
		.series_count = report__series_in_table(browser->report, series),
		.listing = { .compact = true },
	};

	annotator__init(pattern.annotator, &pattern.options);
	if (!open_view(browser, &pattern, location->dso, location__function(location), 0, err))
		return 0;
	delete_annotator(pattern.annotator);
	return -1;
}
