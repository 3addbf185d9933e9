/* A function's or variable's name as a user types it. */
#pragma once

#include "util/base/base.h"

struct name_pattern {
	const char *text;
	bool is_glob;
};

/* A search keeps only its best matches. */
enum name_match {
	NAME_DIFFERS,
	NAME_MATCHES_END, /* as Foo::bar matches ns::Foo::bar */
	NAME_MATCHES,
};

/* `name` is compared as it is, demangled, with its parameters, and without its template arguments and ABI tags. */
enum name_match name_pattern__match(const struct name_pattern *pattern, const char *name);

/* A quick test on a name that lacks its namespaces: false when no qualified form of it can match. */
bool name_pattern__may_end_in(const struct name_pattern *pattern, const char *name);

/* The length of "operator+=", "operator new" or the like if `text` starts with one, whose signs are then no
 * punctuation. Else 0. */
size_t operator_name_length(const char *text);

/*
 * The length of the signature that `text` starts with, or 0. That is a C++ function as upstream prints it:
 * "int ns::Foo::get<int>(char const*) const [clone .isra.0]", or "foo(int)@plt".
 */
size_t signature_length(const char *text);

/*
 * Whether a symbol's raw name has that signature, whatever its blanks and its result's type. False at once for text
 * without parameters, and cheap for most other functions, so a filter can try each of its names.
 */
bool signature_matches(const char *signature, const char *raw_name);
