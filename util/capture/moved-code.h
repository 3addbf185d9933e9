/* Finds the file whose code a running process has copied to other memory at the same address, as for huge pages. */
#pragma once

#include "util/event/records.h"

/* Whether moved code could lie there: executable memory without a file that lasts. */
bool mapping__may_hold_moved_code(const struct mapping *mapping);

/* Describes the copy as a mapping of its file, and returns that one's path for the caller to free. NULL if none. */
char *mapping__find_moved_code(const struct mapping *mapping, struct mapping *moved);
