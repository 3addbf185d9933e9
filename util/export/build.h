/* The steps of flame__load(), after the profile is finished. */
#pragma once

#include "util/export/flame.h"

/* What becomes of a series of the profile. */
struct series_use {
	u32 event; /* NO_EVENT if it is left out */
	bool is_baseline;
	u64 ns_per_sample; /* zero if its periods count */
};

/* Fills `events`, `event` and `waits`, and `uses`, which has room for each series. The baseline is input 0. */
int flame__choose_events(struct flame *flame, const struct dsos *dsos, struct series_use *uses, struct error *err);

/* Fills `tracks`. `track_of` has room for each context, and is UINT32_MAX for those that are left out. */
void flame__list_tracks(struct flame *flame, const struct series_use *uses, u32 *track_of);

/* Fills `frames`, and gives the frame of each location and of each track's name. Returns the root's. */
u32 flame__name_frames(struct flame *flame, u32 *of_location, u32 *of_track);

/* Fills the rest, by way of the two above. */
void flame__build_tree(struct flame *flame, const struct series_use *uses);
