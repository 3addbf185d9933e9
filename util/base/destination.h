/*
 * The file that a result goes to. It gets its name only once it is whole. A result may hold command lines and kernel
 * addresses, so a new file is as private as a recording.
 */
#pragma once

#include "util/base/outbuf.h"

struct destination {
	const char *name; /* as typed */
	int fd;
	char *path;      /* NULL for stdout, a FIFO, a device or a link to nothing, which are written as they are */
	char *temporary; /* NULL while the file has no name */
	u64 size;

	struct outbuf text; /* on its way to the file */
	struct error *err;  /* gets the first failure, after which the rest is dropped */
	bool failed;
};

/* "-" is stdout. Free the destination even on failure. */
int destination__open(struct destination *to, const char *name, bool may_replace, struct error *err);

/* Writes to->text, then `more` unless that is NULL, and empties both. */
int destination__flush(struct destination *to, struct outbuf *more);

/* The same, as a take_part_fn. */
int destination__take_part(void *to, struct outbuf *text);

/* Call it now and then, to keep to->text in the cache. */
static inline void destination__drain(struct destination *to)
{
	if (unlikely(to->text.size >= 256 * KIB))
		destination__flush(to, NULL);
}

int destination__publish(struct destination *to);

/* Discards what was not published. */
void destination__free(struct destination *to);
