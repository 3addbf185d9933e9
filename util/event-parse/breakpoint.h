/* mem:ADDR and mem:SYMBOL. */
#pragma once

#include "util/event-parse/syntax.h"
#include "util/event/evlist.h"

/* Leaves bp_len zero when no length is given. For a symbol, bp_addr holds the offset from it. */
int breakpoint__parse(const struct event_syntax *syntax, struct evsel *evsel, struct error *err);
