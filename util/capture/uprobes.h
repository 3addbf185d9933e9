/*
 * The kernel keeps a uprobe in a process while some event names one of that process's threads. But it swaps the events
 * of related tasks when it switches between them, so one task's exit can take the probes from another, which runs on
 * unseen.
 */
#pragma once

#include "util/capture/target.h"

/* Appends descriptors that prevent that for as long as they are open. Does nothing for other events. */
void keep_uprobes_in_place(const struct evlist *evlist, const struct target *target, int_vec *fds);
