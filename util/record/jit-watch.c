#include "util/record/jit-watch.h"

struct jit_watch {
	int clockid;
};

struct jit_watch *jit_watch__new(int clockid)
{
	struct jit_watch *watch = xcalloc(1, sizeof(*watch));

	watch->clockid = clockid;
	return watch;
}

void jit_watch__delete(struct jit_watch *watch)
{
	free(watch);
}

void jit_watch__mapping(UNUSED struct jit_watch *watch, UNUSED const struct mapping *mapping,
                        UNUSED const struct dso_identity *identity, UNUSED u64 time)
{
}

void jit_watch__poll(UNUSED struct jit_watch *watch, UNUSED u64 now)
{
}

void jit_watch__describe(UNUSED struct jit_watch *watch, UNUSED struct features *features)
{
}
