/* The events of the CPU's maker, as libpfm4 knows them. The library is loaded on first use, by one thread. */
#pragma once

#include "util/event/evlist.h"

/*
 * Sets the type, the config fields, and the exclude bits that the name asks for. `name` is in libpfm4's syntax, as in
 * "inst_retired.any_p" or "skl::INST_RETIRED:ANY_P:c=1". err->code is ENOENT for a name that is no vendor event.
 */
int vendor_event__encode(const char *name, struct perf_event_attr *attr, struct error *err);

/* Valid during the call. */
struct vendor_event {
	const char *name; /* as -e takes it */
	const char *pmu;
	const char *description;
	const char *family_description; /* of the event, when `description` is that of one of its unit masks */
};

/* Each event of this machine, and each of its unit masks. Fails only without the library. */
int vendor_events__visit(void (*visit)(void *context, const struct vendor_event *event), void *context,
                         struct error *err);
