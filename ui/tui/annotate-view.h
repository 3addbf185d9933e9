/* What the keys and the drawing of the annotation view share. */
#pragma once

#include "ui/tui/annotate.h"
#include "util/cmd/annotate/listing.h"

struct annotate_view {
	struct view view;
	struct annotator *annotator; /* the first view's, which those of its callees borrow */
	bool owns_annotator;
	struct annotate_options options;
	u32 first_series, series_count;

	struct annotation *annotation;
	struct listing listing;
	struct list list;
	bool hide_jump;
	bool wants_centring; /* the height is known only when it is drawn */
	u32_vec jumped_from; /* offsets */
	struct outbuf sought;
};

void annotate_view__draw(struct view *base, struct browser *browser);

/* All of a row that follows its values. `gutter` is the row's piece of the selected jump's line. */
void annotate_view__put_code(const struct annotate_view *view, const struct browser *browser, size_t index,
                             const char *gutter, struct line *line);

/* The title, the notes and every row, as plain text. */
void annotate_view__format(const struct annotate_view *view, struct browser *browser, struct outbuf *out);

/* NULL unless the selected row is one. */
static inline const struct instruction *annotate_view__instruction(const struct annotate_view *view)
{
	const struct listing_row *row = &view->listing.rows.items[view->list.selected];

	return row->kind == ROW_INSTRUCTION ? &view->annotation->instructions.items[row->index] : NULL;
}
