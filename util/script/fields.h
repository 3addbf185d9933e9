/* The fields of script, and its option -F. Each field is one entry of the table in fields.c, with its function. */
#pragma once

#include "util/session/session.h"

/* For the few fields that other code asks about. */
enum field_flag {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_TIME = 1 << 3,
	FIELD_DATA_SRC = 1 << 4,
	FIELD_IP = 1 << 5,
	FIELD_SYM = 1 << 6,
	FIELD_SYMOFF = 1 << 7,
	FIELD_DSO = 1 << 8,
	FIELD_DSOFF = 1 << 9,
	FIELD_SRCLINE = 1 << 10,
	FIELD_CUT = 1 << 11,
	FIELD_BRSTACK = 1 << 12,
	FIELD_BRSTACKSYM = 1 << 13,
	FIELD_TOD = 1 << 14,
	FIELD_INSNLEN = 1 << 15,
	FIELD_INSN = 1 << 16,
	FIELD_DISASM = 1 << 17,
	FIELD_SRCCODE = 1 << 18,
	FIELDS_OF_INSTRUCTION = FIELD_INSNLEN | FIELD_INSN | FIELD_DISASM,

	/* No fields, but how they are printed. */
	STYLE_CHAIN = 1 << 20, /* a line for each frame */
	STYLE_INLINES = 1 << 21,
	STYLE_NANOSECONDS = 1 << 22,
	STYLE_RELATIVE_TIME = 1 << 23,
	STYLE_DELTA_TIME = 1 << 24,
	STYLE_NARROW = 1 << 25,
	STYLE_STOPS = 1 << 26,
	STYLE_KERNEL_PATH = 1 << 27,
};

#define CACHED_TASKS 16

/* One worker's way through the lines. */
struct script_line {
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	struct outbuf *out;
	u32 flags;
	const struct outbuf *event_name; /* padded, with its colon */

	size_t data_src_width;
	struct task_text {
		u64 serial;
		const struct evsel *evsel;
		struct outbuf text;
	} tasks[CACHED_TASKS];

	struct rare_fields *rare;
	struct hashmap instructions; /* by frame */
	time_t second;
	char date[32]; /* of that second */
};

typedef void put_field_fn(struct script_line *line);

struct script_field {
	const char *name;
	put_field_fn *put; /* neighbours may share one, which is called once; NULL if it only changes another field */
	u64 needs;         /* any of these sample_type bits */
	u8 classes;        /* a bit for each that shows it by default */
	u32 flag;
	bool is_heading; /* the lines of other records have it too */
};

#define MAX_FIELDS 128

/* A bit for each place in the table. */
typedef unsigned __int128 field_set;

/* In the order of a line. Ends with a zeroed entry. */
extern const struct script_field script_fields[MAX_FIELDS];

/* A style that changes a field gives it another function, so that the usual one need not test for it. */
put_field_fn *script_field__function(const struct script_field *field, u32 flags);

/* The flags of its fields. */
u32 field_set__flags(field_set fields);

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
		field_set added, removed;
	} classes[CLASS_COUNT];
};

/* One -F argument: "[class:]a,b" or "[class:]+a,-b". */
int field_choice__parse(struct field_choice *choice, const char *text, struct error *err);

/* Refuses a field that was asked for but that no event recorded. */
int field_choice__check(const struct field_choice *choice, const struct header *header, struct error *err);

/* The flags of all fields that were asked for. */
u32 field_choice__added_flags(const struct field_choice *choice);

field_set field_choice__for_event(const struct field_choice *choice, const struct evsel *evsel, bool call_graphs);

/* Whether its data addresses are worth naming. */
bool evsel__is_page_fault(const struct evsel *evsel);

/* "NAME:0xVALUE " for each register. */
void format_registers(const struct session *session, const struct sample_regs *regs, struct outbuf *out);
