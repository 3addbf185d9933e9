/* Stores a sample that has a stack dump, in one of the two forms that upstream reads too. */
#pragma once

#include "util/unwind/unwinder.h"

/* The user frames join the call chain, and the registers and the dump are left out. */
void put_unwound_sample(const struct record *record, const struct sample *sample, const struct unwound_stack *stack,
                        struct outbuf *out);

/* The dump stays. The kernel's user frames go, because a reader would show them as well as those that it unwinds. */
void put_raw_sample(const struct record *record, const struct sample *sample, struct outbuf *out);
