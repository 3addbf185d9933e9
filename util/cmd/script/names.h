/* How tracepoints and their fields appear in Python. */
#pragma once

#include "util/tracepoint/tracepoints.h"

/* The arguments of a tracepoint's handler that come before its fields. */
#define COMMON_ARGUMENTS 8

/* `name` with underscores for what an identifier cannot hold. The caller frees it. */
char *python_identifier(const char *name);

/* "system__name". The caller frees it. */
char *handler_name(const struct tracepoint *tracepoint);

/* Its fields without the common ones. */
const struct tracepoint_field *own_fields(const struct tracepoint *tracepoint, size_t *count);

enum python_type {
	PYTHON_INT,
	PYTHON_STR,
	PYTHON_BYTEARRAY,
};

enum python_type python_type_of(const struct tracepoint_field *field);
