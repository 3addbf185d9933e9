/*
 * A print format compiled into steps that any thread may run without a lock. It gives libtraceevent's text for
 * the shapes that it covers. printer-compile.c builds the steps, and printer.c runs them.
 */
#pragma once

#include "util/tracepoint/conversion.h"
#include "util/tracepoint/expression.h"
#include "util/tracepoint/tracepoints.h"

struct literal {
	const char *text;
	size_t length;
};

struct named_value {
	u64 value;
	struct literal name;
};

enum text_kind {
	TEXT_NOTHING,
	TEXT_LITERAL,
	TEXT_ARRAY,   /* char name[N] */
	TEXT_DYNAMIC, /* __data_loc and __rel_loc */
	TEXT_POINTER, /* the address of a constant kernel string */
	TEXT_CHOICE,
	TEXT_FLAGS,
	TEXT_SYMBOL,
	TEXT_DUMP, /* an array in a list of fields */
};

/* The argument of a %s. */
struct text_source {
	enum text_kind kind;
	struct literal literal; /* for flags, the separator */
	struct field_place place;
	u32 base;                   /* what a dynamic offset counts from */
	bool is_dynamic, is_string; /* of a dump */
	const struct expression *value;
	const struct text_source *if_true, *if_false;
	const struct named_value *names;
	size_t name_count;
};

/* Literal text, then a conversion unless both `text` and `number` are NULL. */
struct print_step {
	struct literal before;
	struct printf_conversion conversion;
	const struct expression *count; /* for a '*' */
	const struct text_source *text;
	const struct expression *number;
	const struct print_step *next;
};

/* What turns kernel addresses into names. */
struct address_names {
	const struct hashmap *strings;
	kernel_function_fn *function; /* may be NULL */
	void *context;
};

/*
 * The first step, or NULL for a format that is not covered. The steps point into `event`. For a print format that
 * libtraceevent could not parse they list the fields, as it does.
 */
const struct print_step *printer__compile(struct arena *arena, struct tep_event *event);

const struct print_step *printer__compile_field_list(struct arena *arena, const struct tep_event *event);

/* The text is not escaped. */
void printer__run(const struct print_step *step, const struct payload *payload, const struct address_names *names,
                  struct outbuf *out);
