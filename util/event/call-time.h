/* The event of 'ftrace latency -o'. Each sample is a call, and its period is the nanoseconds that it took. */
#pragma once

#include "util/event/evlist.h"

#define CALL_TIME_EVENT "call-time"

static inline bool evsel__is_call_time(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->name && !strcmp(evsel->name, CALL_TIME_EVENT);
}
