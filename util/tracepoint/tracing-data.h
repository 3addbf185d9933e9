/* The TRACING_DATA container: copies of tracefs files, framed in the recording machine's byte order. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/outbuf.h"
#include "util/base/vec.h"

struct event_format {
	const char *system;
	struct cursor text;
};

/* It points into memory that others own; only `formats` is to be freed. */
struct tracing_data {
	bool swap; /* payloads are in the other byte order too */
	u8 long_size;
	u32 page_size;
	struct cursor header_page, header_event, printk_formats;
	VEC(struct event_format) formats; /* those of one system stand together */
};

int tracing_data__read(struct tracing_data *data, struct cursor input, struct error *err);

/* In the host's byte order. */
void tracing_data__write(const struct tracing_data *data, struct outbuf *out);
