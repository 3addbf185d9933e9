#include "util/cmd/script/names.h"

#include <ctype.h>

char *python_identifier(const char *name)
{
	char *identifier = xasprintf("%s%s", !*name || isdigit((u8)*name) ? "_" : "", name);

	for (char *at = identifier; *at; at++) {
		if (!isascii((u8)*at) || !isalnum((u8)*at))
			*at = '_';
	}
	return identifier;
}

char *handler_name(const struct tracepoint *tracepoint)
{
	const char *name = tracepoint__name(tracepoint);
	const int system_length = (int)strcspn(name, ":");
	auto_free char *joined = xasprintf("%.*s_%s", system_length, name, name + system_length);

	return python_identifier(joined);
}

const struct tracepoint_field *own_fields(const struct tracepoint *tracepoint, size_t *count)
{
	const struct tracepoint_field *field = tracepoint__fields(tracepoint, count);

	for (; *count && field->is_common; --*count)
		field++;
	return field;
}

/* libtraceevent takes any array of bytes for a string, addresses and keys too. */
enum python_type python_type_of(const struct tracepoint_field *field)
{
	if (!field->is_array && !field->is_dynamic)
		return PYTHON_INT;
	return field->is_string && strstr(field->type, "char") && !strstr(field->type, "unsigned") ? PYTHON_STR
	                                                                                           : PYTHON_BYTEARRAY;
}
