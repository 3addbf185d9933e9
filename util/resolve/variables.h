/* The global variable at an address. Zero-filled data lies in no file's map, so it is found from the binary's code. */
#pragma once

#include "util/base/outbuf.h"
#include "util/machine/maps.h"

/* NULL for the heap, a stack and the like. `offset` gets how far into the variable the address lies. */
const struct symbol *maps__find_variable(const struct maps *maps, u64 address, u64 *offset);

/* "name" or "name+0x10", escaped. */
void put_variable(const struct symbol *variable, u64 offset, struct outbuf *out);
