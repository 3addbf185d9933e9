/* How a numeric field reads on its own: as the print format shows it, if that takes the field as it is. */
#pragma once

#include "util/base/arena.h"
#include "util/tracepoint/field.h"

struct tep_event;

/* NULL when the print format leaves the field out, or only computes with it. */
const struct notation *notation__find(struct arena *arena, const struct tep_event *event, const char *field);

/* Appends digits, letters, signs and spaces, and nothing else. */
void field__format_number(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out);
