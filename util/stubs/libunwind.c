#include "util/unwind/libunwind.h"
#include "util/base/library.h"

struct libunwind *libunwind__new(struct error *err)
{
	library__left_out(LIBRARY_UNWIND, err);
	return NULL;
}

void libunwind__delete(UNUSED struct libunwind *libunwind)
{
}

enum unwind_end libunwind__walk(UNUSED struct libunwind *libunwind, UNUSED struct walk *walk,
                                UNUSED const struct step *first)
{
	abort();
}
