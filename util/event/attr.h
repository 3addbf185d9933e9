/* perf_event_attr of any size, and the names of what it holds. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/outbuf.h"

/* Room for the fields of kernels newer than the system's headers. */
#define ATTR_MAX_SIZE 256
#define ATTR_CONFIG3_OFFSET 128

union attr_storage {
	struct perf_event_attr attr;
	u64 words[ATTR_MAX_SIZE / sizeof(u64)];
};

/* Bits that older system headers lack. */
#define ATTR_FLAG_DEFER_CALLCHAIN BIT(38)
#define BRANCH_SAMPLE_COUNTERS BIT(19)

static inline u64 attr__flags(const struct perf_event_attr *attr)
{
	return load_u64((const u8 *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(u64));
}

/* Reads the known part of an attr of `size` bytes. */
void attr__read(union attr_storage *storage, const void *bytes, size_t size, bool swap);

/* The size to write or to give the kernel: 128 bytes, which upstream 6.1 insists on, unless later fields are in use. */
u32 attr__needed_size(const union attr_storage *storage);

/* Each field that is not zero, as "name<assign>value", joined by `separator`. */
void attr__format(const struct perf_event_attr *attr, const char *assign, const char *separator, struct outbuf *out);

/* The events that the kernel defines for every CPU, under the names that people type. */
struct generic_event {
	const char *name, *alias;
	u32 type;
	u64 config;
};

/* Ends with a zeroed entry. */
extern const struct generic_event generic_events[];

/* The preferred name of a PERF_TYPE_HW_CACHE config, such as "L1-dcache-load-misses". False when it has none. */
bool cache_event__format(u64 config, struct outbuf *out);
bool cache_event__parse(const char *name, u64 *config);

/* A name in the syntax of -e, for a recording that stores none. */
void attr__format_name(const struct perf_event_attr *attr, struct outbuf *out);

/* Bit names: "IP|TID|TIME". */
const char *sample_type_name(u64 bit);
