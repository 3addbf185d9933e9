/* The arguments of an SDT marker, which its note gives as assembly operands. */
#pragma once

#include "util/cmd/probe/fetch.h"

/* Appends arg1, arg2 and so on, with a warning for each that a probe cannot read. */
void fetch_marker_operands(fetch_vec *fetches, const struct probe_target *target, const struct sdt_marker *marker,
                           struct arena *arena);
