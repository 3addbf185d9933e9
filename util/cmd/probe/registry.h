/* The probes that the kernel has, through tracefs. A kernel may offer either kind alone. */
#pragma once

#include "util/base/arena.h"
#include "util/base/outbuf.h"
#include "util/base/vec.h"

/* One line of kprobe_events or uprobe_events. Those with equal names are one event. */
struct probe_definition {
	const char *group, *event;
	const char *place;
	const char *arguments; /* each after a blank */
	bool is_uprobe, is_return;
	int most_calls; /* that a kernel's return probe follows at once; zero for its default */
};

typedef VEC(struct probe_definition) probe_definitions;

struct probe_registry {
	char *root;
	bool joins_probes; /* an event may have several, as since Linux 5.4 */
	probe_definitions installed;
	struct arena arena;
};

/* Close it even after a failure. */
int probe_registry__open(struct probe_registry *registry, struct error *err);
void probe_registry__free(struct probe_registry *registry);

/* Whether any event has the name, be it a probe or a tracepoint. */
bool probe_registry__has(const struct probe_registry *registry, const char *group, const char *event);

/* Adds all or none. Their names must be new. A dry run checks only that the kernel offers such probes. */
int probe_registry__add(const struct probe_registry *registry, const probe_definitions *definitions, bool dry_run,
                        struct error *err);

/* Removes the event with all its probes. */
int probe_registry__remove(const struct probe_registry *registry, const struct probe_definition *definition,
                           struct error *err);

/* Whether no earlier one belongs to the same event. */
bool probe_definitions__starts_event(const probe_definitions *all, const struct probe_definition *definition);

/* The line, without its newline. The caller frees it. */
char *probe_definition__text(const struct probe_definition *definition);
