/* Finds the binaries that samples hit: at their address, in their call chains and in their branches. */
#pragma once

#include "util/event/sample.h"
#include "util/machine/machine.h"

/* A zeroed one is empty. For one thread. */
struct dso_hits {
	struct map_cache maps;
	VEC(bool) by_index;

	/* Optional. */
	void (*on_first_hit)(void *context, struct dso *dso);
	void *context;
};

void dso_hits__add(struct dso_hits *hits, struct dso *dso);

/* Adds those of `more`, whose DSOs are among `dsos`. */
void dso_hits__merge(struct dso_hits *hits, const struct dso_hits *more, const struct dsos *dsos);

/* The chain is in `cpumode` until one of its markers says otherwise. */
void dso_hits__add_chain(struct dso_hits *hits, const struct task_view *task, u8 cpumode, const unaligned_u64 *ips,
                         size_t length);

/* Leaves out a stack dump: whoever unwinds it adds that chain. */
void dso_hits__add_sample(struct dso_hits *hits, const struct task_view *task, const struct sample *sample);

static inline bool dso_hits__has(const struct dso_hits *hits, const struct dso *dso)
{
	return dso->index < hits->by_index.count && hits->by_index.items[dso->index];
}

/* False when nothing is mapped there. `maps` may be NULL. */
static inline bool dso_hits__add_address(struct dso_hits *hits, const struct maps *maps, u64 address)
{
	const struct map *map = maps ? map_cache__find(&hits->maps, maps, address) : NULL;

	if (map && unlikely(!dso_hits__has(hits, map->dso)))
		dso_hits__add(hits, map->dso);
	return map;
}

static inline void dso_hits__free(struct dso_hits *hits)
{
	vec_free(&hits->by_index);
}
