/* What the terms between an event's slashes mean. */
#pragma once

#include "util/event-parse/syntax.h"
#include "util/pmu/pmu.h"

/*
 * `pmu` supplies terms and events of its own, and may be NULL. A term that names one of its events is applied
 * first, so the others override that event's values wherever they stand.
 */
int terms__apply(const struct term *terms, const struct pmu *pmu, struct evsel *evsel, struct error *err);
