/* Splits the text of -e into groups, events and terms, without asking what any name means. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"

struct term {
	const char *name;
	const char *value; /* NULL without "=" */
	struct term *next;
};

/* Absent parts are NULL, but absent modifiers are "". */
struct event_syntax {
	const char *text;      /* all of it, as typed */
	const char *name;      /* an event, a PMU or a tracepoint system; for a breakpoint, its address or symbol */
	const char *qualifier; /* after "name:": a tracepoint, modifiers, or attributes of a vendor event */
	const char *term_text; /* between the slashes */
	struct term *terms;
	const char *modifiers;
	bool is_breakpoint;
	const char *length, *access; /* of a breakpoint */
	struct event_syntax *next;
};

/* An event outside braces stands in a group of its own. */
struct group_syntax {
	bool braced;
	const char *name, *modifiers;
	struct event_syntax *events;
	struct group_syntax *next;
};

/* The results live in `arena`. */
int syntax__parse_events(struct arena *arena, const char *text, struct group_syntax **groups, struct error *err);
int syntax__parse_terms(struct arena *arena, const char *text, struct term **terms, struct error *err);
