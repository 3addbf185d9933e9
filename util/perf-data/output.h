/* The file that a recording goes to. An existing one stays untouched until the new one is sure to happen. */
#pragma once

#include "util/base/error.h"

struct output {
	int fd;
	bool pipe; /* stdout, a FIFO or a device: it takes the pipe format */
	char *path;
	char *temporary; /* where the file is until output__publish() */
};

/* "-" is stdout. A new file has mode 0600. */
int output__create(struct output *output, const char *path, struct error *err);

/* Gives the file its name. A file that had the name becomes NAME.old, or NAME.XXXXXX while a perf writes it. */
int output__publish(struct output *output, struct error *err);

/* Where the published file is now: a later output may have taken its name. The caller frees it. */
char *output__current_path(const struct output *output);
int output__rename(struct output *output, const char *path, struct error *err);

/* Removes the file unless it was published. */
void output__close(struct output *output);
