/* The syntax of probe definitions. Parsing depends on the text alone, and the results live in the arena. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/symbol/name-pattern.h"

#define LONGEST_EVENT_NAME 63
#define LONGEST_ARGUMENT_NAME 32
#define MAX_PROBE_ARGUMENTS 128

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET,
	POINT_LINE, /* counted from the function's first, if there is a function */
	POINT_TEXT, /* the lines that match `line_glob` */
	POINT_ADDRESS,
	POINT_MARKER,
};

struct probe_point {
	const char *text;
	enum point_kind kind;
	struct name_pattern name; /* of the function or marker; its text may be NULL */
	const char *file;         /* of the source; for a marker, the binary */
	const char *line_glob, *provider;
	u64 number; /* the offset, line or address */
};

/* ->member, .member or [index] */
struct probe_step {
	const char *member;
	s64 index;
};

enum argument_kind {
	ARGUMENT_VARIABLE,
	ARGUMENT_RAW, /* in the kernel's own syntax */
	ARGUMENT_PARAMETERS,
	ARGUMENT_LOCALS,
};

struct probe_argument {
	enum argument_kind kind;
	const char *name, *type; /* NULL unless given */
	const char *expression;
	const char *variable;
	const struct probe_step *steps;
	size_t step_count;
	bool in_user_memory;
};

struct probe_request {
	const char *group, *event; /* NULL unless given */
	struct probe_point point;
	const struct probe_argument *arguments;
	size_t argument_count;
};

/* Of a function, counted from its first line, or of a file. */
struct source_range {
	struct probe_point point;
	u32 first, last;
};

int probe_request__parse(struct probe_request *request, const char *text, struct arena *arena, struct error *err);

/* FUNC or FUNC@FILE alone. */
int probe_point__parse_function(struct probe_point *point, const char *text, struct arena *arena, struct error *err);
int source_range__parse(struct source_range *range, const char *text, struct arena *arena, struct error *err);

bool probe_point__names_marker(const struct probe_point *point, const char *provider, const char *name);

/* The length of the C identifier at the start of `text`. */
size_t identifier_length(const char *text);
