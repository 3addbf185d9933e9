/* Numbers that wait under a name, each to be taken once and in order. A recording may have thousands of events. */
#pragma once

#include "util/base/interner.h"

struct name_queue {
	u32_vec numbers;
	size_t taken;
};

struct name_queues {
	struct interner names;
	VEC(struct name_queue) queues;
};

void name_queues__add(struct name_queues *queues, const char *name, size_t length, u32 number);

/* -1 when none is left. */
s64 name_queues__take(struct name_queues *queues, const char *name, size_t length);
void name_queues__free(struct name_queues *queues);
