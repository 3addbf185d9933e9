/* Frames the usual samples: those of a known event, with a thread and a time. Each thread has its own framer. */
#pragma once

#include "util/session/order.h"

#define RECENT_OWNERS 2048

/* The event that a sample's id belongs to, with what framing needs of it. */
struct recent_owner {
	u64 id;
	const struct evsel *evsel;
	u32 index;
	u8 least_size, time_offset;
	bool is_usual;
};

/* A zeroed one is ready. It must be forgotten when the list of events changes. */
struct framer {
	struct recent_owner owners[RECENT_OWNERS]; /* ids are mostly consecutive, so few entries spare most look-ups */
	u32_vec counts;                            /* of the last stretch's samples, by evsel index */
	u32_vec counted;                           /* the indexes of those that are not zero */
	bool counts_followers;
};

/* Samples that follow each other in a chunk, and whose times do not fall. */
struct stretch {
	const u8 *start, *end;
	struct queued_record *records;
	u32 count;
	u64 earliest; /* the least time that the first may have */

	/* Whether FINISHED_ROUND records may lie between them, how many do, and the time before the last of those. */
	bool joins_rounds;
	u32 rounds;
	u64 round_time;

	bool marks_plain; /* if all are plain, each has all later ones as its followers */
};

/* Adds up to `room` samples that end by `end`. The start, the array and the earliest time must be set. */
void framer__frame(struct framer *framer, const struct evlist *evlist, struct chunk *chunk, const u8 *end, size_t room,
                   struct stretch *stretch);

/* Call it once the counts have been read. */
static inline void framer__clear_counts(struct framer *framer)
{
	vec_for_each(index, &framer->counted)
		framer->counts.items[*index] = 0;
	framer->counted.count = 0;
}

void framer__forget(struct framer *framer);
