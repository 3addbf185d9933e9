/*
 * The profile as the page holds it: JSON for what has names, and columns of numbers for the rest. ui/html/profile.js
 * reads both. Only what some sample needs is in them, so that nothing leaks that the filters left out.
 */
#pragma once

#include "util/base/json.h"
#include "util/report/flame.h"

struct html_profile {
	const struct flame *flame;

	/* The page's number for each, plus one; zero for those that are left out. */
	u32 *frames, *sites, *files;
	u32 *track_sizes;   /* their cells */
	bool has_lifetimes; /* of all sampled blocks of the heap */
	u64 epoch;          /* times count from this whole second */

	struct json json;
	struct outbuf scratch;
};

/* A name that is not escaped yet. */
static inline void html_profile__put_name(struct html_profile *page, const char *key, const char *name)
{
	page->scratch.size = 0;
	outbuf__put_name(&page->scratch, name);
	json__string(&page->json, key, outbuf__string(&page->scratch));
}

/* The JSON's "files": their names and, with flame.embeds_source, the lines around the sampled ones. */
void html_profile__put_files(struct html_profile *page);

void html_profile__put_columns(const struct html_profile *page, struct outbuf *out);
