/* Event names that need no look-up in sysfs or tracefs, and candidates for a mistyped one. */
#pragma once

#include "util/base/text.h"
#include "util/pmu/pmu.h"

/* Sets the type and config for a generic hardware, software, cache or raw event. False for any other name. */
bool builtin_event__parse(const char *name, struct perf_event_attr *attr);

/* Whether a core PMU counts it. */
bool builtin_event__is_hardware(const struct perf_event_attr *attr);

/* Directs such an event to one of the core PMUs of a hybrid machine. */
void builtin_event__bind(struct perf_event_attr *attr, const struct pmu *core);

/* Turns a bound event into its Arm PMU's own code for the same. Fails when that PMU lists none. */
bool builtin_event__use_own_code(struct perf_event_attr *attr);

void builtin_event__suggest(struct suggestion *suggestion);
void pmu_event__suggest(const struct pmu *pmu, struct suggestion *suggestion);
