/* The records that are not stored as the kernel wrote them. Upstream reads each of these forms too. */
#pragma once

#include "util/unwind/unwinder.h"

/* The user frames join the call chain, and the registers and the dump are left out. */
void put_unwound_sample(const struct record *record, const struct sample *sample, const struct unwound_stack *stack,
                        struct outbuf *out);

/* The dump stays. The kernel's user frames go, because a reader would show them as well as those that it unwinds. */
void put_raw_sample(const struct record *record, const struct sample *sample, struct outbuf *out);

/* An MMAP2 record, with the contents note of `mapping`, which was read from it. */
void put_noted_mapping(const struct record *record, const struct mapping *mapping, struct outbuf *out);
