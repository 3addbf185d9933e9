/* A catalog as text for people, as JSON with upstream's keys, or as bare names. */
#pragma once

#include "util/cmd/list/catalog.h"

struct listing_style {
	bool descriptions, long_descriptions, details;
};

void catalog__format_text(const struct catalog *catalog, const struct listing_style *style, struct outbuf *out);
void catalog__format_json(const struct catalog *catalog, struct outbuf *out);

/* Only those that can be opened, on one line. */
void catalog__format_names(const struct catalog *catalog, struct outbuf *out);
