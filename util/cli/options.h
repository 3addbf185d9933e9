/*
 * Option tables. One constant table drives a command's parsing, its -h text and the check against its manual page.
 *
 * An entry names a field of the struct that OPTION_STRUCT stands for where the table is written. Long names may be
 * shortened to any unique prefix, and a flag is turned off by --no-NAME.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/outbuf.h"
#include "util/base/vec.h"

enum option_kind {
	OPTION_END,
	OPTION_INCLUDE,
	OPTION_GROUP,
	OPTION_ALIAS,
	OPTION_BOOL,
	OPTION_TRISTATE,
	OPTION_VERBOSE,
	OPTION_QUIET,
	OPTION_INT,
	OPTION_U64,
	OPTION_SIZE,
	OPTION_DOUBLE,
	OPTION_STRING,
	OPTION_STRINGS,
	OPTION_SEPARATOR,
	OPTION_CALLBACK,
	OPTION_UNNEEDED,
	OPTION_LACKING,
};

enum option_value {
	OPTION_VALUE_NONE,
	OPTION_VALUE_REQUIRED,
	OPTION_VALUE_ATTACHED,  /* optional: -z3, -z=3, --name=3 */
	OPTION_VALUE_FOLLOWING, /* optional: also the next argument, unless that starts with a dash */
};

enum tristate {
	TRISTATE_UNSET,
	TRISTATE_OFF,
	TRISTATE_ON,
};

static inline bool tristate__or(enum tristate value, bool fallback)
{
	return value == TRISTATE_UNSET ? fallback : value == TRISTATE_ON;
}

/* `target` is the whole struct. `value` is NULL when an optional one was left out. */
typedef int option_callback(void *target, const char *value, struct error *err);

/* The loader relocates a thousand of these at every start, so they are small. */
struct option {
	enum option_kind kind : 5;
	enum option_value takes : 3;
	char short_name;
	short minimum;
	u32 offset;
	const char *long_name;
	const char *value_name;
	const char *help;
	union {
		option_callback *callback;
		const struct option *included;
	};
};

/* Whether --no-NAME turns it off. */
static inline bool option__is_flag(const struct option *option)
{
	return option->kind == OPTION_BOOL || option->kind == OPTION_TRISTATE;
}

#define OPTION_FIELD(field, type) _Generic(((OPTION_STRUCT *)0)->field, type : offsetof(OPTION_STRUCT, field))

#define OPTION_ENTRY(kind_, takes_, short_, long_, value_, help_, ...)                                                 \
	{                                                                                                              \
		.kind = OPTION_##kind_, .takes = OPTION_VALUE_##takes_, .short_name = (short_), .long_name = (long_),  \
		.value_name = (value_), .help = (help_), __VA_ARGS__                                                   \
	}

#define OPT_BOOL(s, l, field, help) OPTION_ENTRY(BOOL, NONE, s, l, NULL, help, .offset = OPTION_FIELD(field, bool))
#define OPT_TRISTATE(s, l, field, help)                                                                                \
	OPTION_ENTRY(TRISTATE, NONE, s, l, NULL, help, .offset = OPTION_FIELD(field, enum tristate))
#define OPT_INT(s, l, field, least, value, help)                                                                       \
	OPTION_ENTRY(INT, REQUIRED, s, l, value, help, .offset = OPTION_FIELD(field, int), .minimum = (least))
#define OPT_U64(s, l, field, value, help)                                                                              \
	OPTION_ENTRY(U64, REQUIRED, s, l, value, help, .offset = OPTION_FIELD(field, u64))
#define OPT_SIZE(s, l, field, help) OPTION_ENTRY(SIZE, REQUIRED, s, l, "size", help, .offset = OPTION_FIELD(field, u64))
#define OPT_DOUBLE(s, l, field, value, help)                                                                           \
	OPTION_ENTRY(DOUBLE, REQUIRED, s, l, value, help, .offset = OPTION_FIELD(field, double))
#define OPT_STRING(s, l, field, value, help)                                                                           \
	OPTION_ENTRY(STRING, REQUIRED, s, l, value, help, .offset = OPTION_FIELD(field, const char *))

/* Each use appends to a string_vec. */
#define OPT_STRINGS(s, l, field, value, help)                                                                          \
	OPTION_ENTRY(STRINGS, REQUIRED, s, l, value, help, .offset = OPTION_FIELD(field, string_vec))

/* What separates the fields of CSV: not empty, and \t is a tab. */
#define OPT_SEPARATOR(s, field, help)                                                                                  \
	OPTION_ENTRY(SEPARATOR, REQUIRED, s, "field-separator", "text", help,                                          \
	             .offset = OPTION_FIELD(field, const char *))

/* `takes` is NONE, REQUIRED, ATTACHED or FOLLOWING. */
#define OPT_CALLBACK(s, l, takes, function, value, help)                                                               \
	OPTION_ENTRY(CALLBACK, takes, s, l, value, help, .callback = (function))

/* The same, but the function's target is one field. */
#define OPT_PARSED(s, l, field, function, value, help)                                                                 \
	OPTION_ENTRY(CALLBACK, REQUIRED, s, l, value, help, .callback = (function),                                    \
	             .offset = offsetof(OPTION_STRUCT, field))

/* Upstream's option for a limit or a mechanism that this perf does not have. It cannot change a result. */
#define OPT_UNNEEDED(s, l, takes, value, why) OPTION_ENTRY(UNNEEDED, takes, s, l, value, "not needed: " why, )

/* Upstream's option that this perf refuses. `nearest` is a sentence that gives the nearest way. -h leaves it out. */
#define OPT_LACKING(s, l, nearest) OPTION_ENTRY(LACKING, ATTACHED, s, l, NULL, nearest, )

/* The entries of another table, whose own OPTION_STRUCT is the type of `field`. */
#define OPT_INCLUDE(table, field)                                                                                      \
	OPTION_ENTRY(INCLUDE, NONE, 0, NULL, NULL, NULL, .included = (table), .offset = offsetof(OPTION_STRUCT, field))

/* Another long name for the entry before it. */
#define OPT_ALIAS(l) OPTION_ENTRY(ALIAS, NONE, 0, l, NULL, NULL, )

/*
 * In -h, the entries up to the next group or the table's end stand under this title, along with those of the same
 * title in included tables. Hidden ones work and are in the manual, but -h leaves them out.
 */
#define OPT_GROUP(title) OPTION_ENTRY(GROUP, NONE, 0, NULL, NULL, title, )
#define OPT_HIDDEN OPT_GROUP(NULL)

#define OPT_VERBOSE OPTION_ENTRY(VERBOSE, NONE, 'v', "verbose", NULL, "explain more; repeat for more still", )
#define OPT_QUIET OPTION_ENTRY(QUIET, NONE, 'q', "quiet", NULL, "print no notices or warnings", )
#define OPT_END OPTION_ENTRY(END, NONE, 0, NULL, NULL, NULL, )

/* An option under one of its names. */
struct bound_option {
	const struct option *option;
	size_t base; /* where the struct that its offset counts from starts */
	char short_name;
	const char *long_name;
	const char *group; /* empty for none, NULL if it is hidden */
};

typedef VEC(struct bound_option) option_list;

/* The options of a table, which may be NULL, and of those that it includes. Free the list. */
option_list options__flatten(const struct option *table);

/* An error's code when -h or --help stands among the options and the table has no other use for it. */
#define OPTIONS_HELP_WANTED (-1)
#define OPTIONS_LACKING (-2)

struct option_use {
	const struct option *option;
	const char *word; /* the argument that named it */
	bool is_short, on;
};

typedef VEC(struct option_use) option_uses;

/* "--name" or "--no-name"; "-n" if that is asked for or is its only name. Free it. */
char *option_use__name(const struct option_use *use, bool wants_letter);

/*
 * Parses argv[0] to argv[argc - 1], moves the operands to the front, ends them with NULL and returns their count.
 * With `stop_at_operand`, everything from the first operand on is an operand. `uses`, if given, gets the last use of
 * each option.
 */
int options__parse(const struct option *table, void *target, int argc, char **argv, bool stop_at_operand,
                   option_uses *uses, struct error *err);

/* Acts as --long_name=value would, and reads a flag's value as true or false. For settings from a config file. */
int options__set(const struct option *table, void *target, const char *long_name, const char *value, struct error *err);

/* The option that "--name", "--name=..." or "-n..." stands for, or NULL. The name must be whole. */
const struct option *options__find(const struct option *table, const char *word);

/* Whether `argument` is an option whose value is the word after it. */
bool options__takes_next_word(const struct option *table, const char *argument);

/* A line for each option, as -h shows them. */
void options__describe(const struct option *table, struct outbuf *out);

/* Each option's names, one a line. */
void options__list(const struct option *table, struct outbuf *out);
