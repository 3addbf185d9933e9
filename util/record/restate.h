/* Writes down the machine's present state as records, so that a new output file can be read alone. */
#pragma once

#include "util/capture/synthesize.h"
#include "util/machine/machine.h"

void restate_machine(const struct machine *machine, const struct evlist *evlist, struct outbuf *out);
