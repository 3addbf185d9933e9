/* The names that a print format gives to the values of fields, in __print_flags() and __print_symbolic(). */
#pragma once

#include "util/base/base.h"

struct tep_event;

/* The strings live as long as the tracepoint. */
struct value_name {
	const struct tracepoint *tracepoint;
	const char *field;
	const char *delimiter; /* NULL unless the values are flags */
	const char *name;
	u64 value;
};

typedef void value_name_fn(void *context, const struct value_name *value);

void value_names__visit(const struct tracepoint *tracepoint, const struct tep_event *event, value_name_fn *visit,
                        void *context);
