/* Stacks that a profile does not take as they are: those of waits, with branches, or without some callees. */
#pragma once

#include "util/profile/blockers.h"

struct reshaped_sample {
	struct call_chain chain; /* valid until the collector's next one */
	struct frame *frame;     /* where the sample counts */
	u32 location;            /* likewise */
	enum wait_kind wait;
};

struct reshaped_sample collector__reshape(struct collector *collector, const struct sample_source *source,
                                          struct call_chain chain, bool is_wait);
