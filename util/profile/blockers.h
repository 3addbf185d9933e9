/* What a thread that is off the CPU waits for, and which of the program's functions made it wait. */
#pragma once

#include "util/profile/collector.h"

enum wait_kind {
	WAIT_NONE, /* it runs */
	WAIT_OTHER,
	WAIT_LOCK,
	WAIT_CONDITION,
	WAIT_DISK,
	WAIT_NETWORK,
	WAIT_SLEEP,
	WAIT_CPU,
	WAIT_KIND_COUNT,
};

extern const char *const wait_kind_names[WAIT_KIND_COUNT];

struct blocker {
	enum wait_kind kind;
	struct frame *frame;
	u32 inlined; /* which of the frame's functions, innermost first and from one; zero for its own */
};

/* `chain` is the sample's stack. */
struct blocker collector__find_blocker(struct collector *collector, const struct sample_source *source,
                                       const struct call_chain *chain);
