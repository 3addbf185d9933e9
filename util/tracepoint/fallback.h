/*
 * Printing by libtraceevent, for the formats that printer.h does not cover. The library trusts lengths and
 * indexes that come from the payload, so it gets a padded copy, and only after guards have checked those.
 * None of this is thread-safe.
 */
#pragma once

#include "util/tracepoint/printer.h"

/* No field may end beyond this, and no sample is larger. */
#define PAYLOAD_MAX_SIZE 65536

/* One for a tep_handle. A zeroed one is ready for fallback__attach(). */
struct fallback {
	u8 *copy;
	const struct address_names *names;
};

void fallback__attach(struct fallback *fallback, struct tep_handle *tep);

/* NULL when no payload can mislead the library. */
const struct guard *guards__compile(struct arena *arena, struct tep_event *event);

/* Prints nothing and returns false when a guard fails. The text is not escaped. */
bool fallback__print(struct fallback *fallback, struct tep_event *event, const struct guard *guards,
                     const struct payload *payload, const struct address_names *names, struct outbuf *out);
