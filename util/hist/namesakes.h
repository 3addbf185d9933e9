/* Numbers that wait under a name, each to be taken once and in order. A recording may have thousands of events. */
#pragma once

#include "util/base/interner.h"

struct namesake_queue {
	u32_vec numbers;
	size_t taken;
};

struct namesakes {
	struct interner names;
	VEC(struct namesake_queue) queues;
};

void namesakes__add(struct namesakes *namesakes, const char *name, size_t length, u32 number);

/* -1 when none is left. */
s64 namesakes__take(struct namesakes *namesakes, const char *name, size_t length);
void namesakes__free(struct namesakes *namesakes);
