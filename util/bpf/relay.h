/*
 * Runs BPF programs at each sample that copies the stack. An event has room for one program, and a task inherits the
 * one that it had then. So the events get relay.bpf.c, which loads fast, and each program passes on to the next.
 */
#pragma once

#include "util/bpf/loader.h"
#include "util/capture/capture.h"

/* Before any task can have inherited the events. */
struct relay *relay__new(const struct capture *capture);

/* Whether adding a program would cost no samples: an event with one takes none within other tracing programs. */
bool relay__is_harmless(const struct relay *self);

/*
 * Loads NAME.bpf.c, which uses thread.bpf.h, and opens its ring. The loader stays the relay's. NULL if BPF is not to be
 * had, or if it is too late: `has_begun` says that the events may have been inherited.
 */
struct bpf_loader *relay__add(struct relay *self, const char *name, bool has_begun, bpf_message_fn *take,
                              void *context);
void relay__delete(struct relay *self);
