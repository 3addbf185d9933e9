#include "util/base/library.h"
#include "util/cmd/annotate/disassembler.h"

struct disassembler *disassembler__new(UNUSED u16 machine, UNUSED bool intel_syntax, struct error *err)
{
	library__left_out(LIBRARY_CAPSTONE, err);
	return NULL;
}

void disassembler__delete(UNUSED struct disassembler *self)
{
}

u16 disassembler__machine(UNUSED const struct disassembler *self)
{
	abort();
}

const struct decoded *disassembler__decode(UNUSED struct disassembler *self, UNUSED struct cursor code,
                                           UNUSED u64 address)
{
	abort();
}
