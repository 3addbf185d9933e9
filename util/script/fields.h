/* The -F option of script: which fields are printed for which events. */
#pragma once

#include "util/event/evlist.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_TRACE = 1 << 8,
	FIELD_ADDR = 1 << 9,
	FIELD_DATA_SRC = 1 << 10,
	FIELD_WEIGHT = 1 << 11,
	FIELD_INS_LAT = 1 << 12,
	FIELD_RETIRE_LAT = 1 << 13,
	FIELD_IP = 1 << 14,
	FIELD_SYM = 1 << 15,
	FIELD_SYMOFF = 1 << 16,
	FIELD_DSO = 1 << 17,
	FIELD_DSOFF = 1 << 18,
	FIELD_SRCLINE = 1 << 19,
	FIELD_IREGS = 1 << 20,
	FIELD_UREGS = 1 << 21,
	FIELD_BRSTACK = 1 << 22,
	FIELD_BRSTACKSYM = 1 << 23,
	FIELD_BRSTACKOFF = 1 << 24,
	FIELD_PHYS_ADDR = 1 << 25,
	FIELD_DATA_PAGE_SIZE = 1 << 26,
	FIELD_CODE_PAGE_SIZE = 1 << 27,
};

enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_COUNT
};

/* A zeroed one gives the defaults. */
struct field_choice {
	struct {
		bool replaces_defaults;
		u32 added, removed;
	} classes[CLASS_COUNT];
};

/* One -F argument: "[class:]a,b" or "[class:]+a,-b". */
int field_choice__parse(struct field_choice *choice, const char *text, struct error *err);

/* Refuses a field that was asked for but that no event recorded. */
int field_choice__check(const struct field_choice *choice, const struct evlist *evlist, struct error *err);

u32 field_choice__for_event(const struct field_choice *choice, const struct evsel *evsel, bool call_graphs);

/* Every field that was asked for by name. */
u32 field_choice__requested(const struct field_choice *choice);
