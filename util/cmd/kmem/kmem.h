/* perf kmem stat: what the kernel's slab and page allocators handed out, by call site and by allocation. */
#pragma once

#include "util/cli/table.h"
#include "util/session/session.h"

enum kmem_view {
	KMEM_BY_CALLER,
	KMEM_BY_ALLOCATION,
	KMEM_VIEW_COUNT,
};

struct kmem_table_options {
	bool shown;
	const char *sort; /* NULL for the default */
	int lines;        /* zero for all */
};

struct kmem_options {
	struct kmem_table_options tables[KMEM_VIEW_COUNT];
	bool slab, page;
	bool live; /* the tables hold only what is still allocated at the end */
	bool raw_addresses;
	const char *time, *separator;
};

int kmem__report(struct session *session, const struct kmem_options *options, struct outbuf *out, struct error *err);
