/* The records that are not stored as the kernel wrote them. Upstream reads each of these forms too. */
#pragma once

#include "util/unwind/unwinder.h"

/* The user frames join the call chain, and the registers and the dump are left out. */
void put_unwound_sample(const struct record *record, const struct sample *sample, const struct unwound_stack *stack,
                        struct outbuf *out);

/* The dump stays. The kernel's user frames go, because a reader would show them as well as those that it unwinds. */
void put_raw_sample(const struct record *record, const struct sample *sample, struct outbuf *out);

/* A sample without a dump. Callers outside code become zero: they are data that the kernel took for a frame. */
void put_plain_sample(const struct record *record, const struct sample *sample, struct map_cache *cache,
                      const struct maps *maps, struct outbuf *out);

/* An MMAP2 record, with the contents note of `mapping`, which was read from it. */
void put_noted_mapping(const struct record *record, const struct mapping *mapping, struct outbuf *out);

/* In a copy of the sample's record. Keeps only a leaf's caller that the chain lacks, and returns that or zero. */
u64 clear_user_registers(struct unwinder *unwinder, const struct task_view *task, const struct sample *sample,
                         u8 *copy);
