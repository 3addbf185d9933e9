/* What perf flame does for the page alone: its options, its listings, and showing it. */
#pragma once

#include "util/export/export.h"

struct page_options {
	bool source, open, shares;
};

extern const struct option page_option_table[];

/* Refuses what cannot be done, before anything is recorded. */
int page_options__check(const struct page_options *options, const struct flame_format *format, bool is_diff,
                        struct error *err);

/* Whether a runtime gives it other frames in that view than in the default one. */
bool flame__differs_in(const struct flame *flame, enum frame_view view);

/* Disassembles the hottest functions of a flame that has sites. */
void flame__add_listings(struct flame *flame);

/* Under sudo, the file becomes that of the user who called it, and so does the browser. */
int open_in_browser(const char *path, struct error *err);
