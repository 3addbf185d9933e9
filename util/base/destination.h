/* The file that a result goes to. It gets its name only once it is whole. */
#pragma once

#include "util/base/outbuf.h"

struct destination {
	const char *name; /* as typed */
	int fd;
	char *path;      /* NULL for stdout, a FIFO, a device or a link to nothing, which are written as they are */
	char *temporary; /* NULL while the file has no name */
	u64 size;
};

/* "-" is stdout. Close the destination even on failure. */
int destination__open(struct destination *to, const char *name, bool may_replace, struct error *err);

/* Empties the buffer. */
int destination__write(struct destination *to, struct outbuf *out, struct error *err);
int destination__publish(struct destination *to, struct error *err);

/* Discards what was not published. */
void destination__close(struct destination *to);
