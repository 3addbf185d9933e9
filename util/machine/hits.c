#include "util/machine/hits.h"

void dso_hits__add(struct dso_hits *hits, struct dso *dso)
{
	if (dso_hits__has(hits, dso))
		return;
	*vec_item_for(&hits->by_index, dso->index) = true;
	if (hits->on_first_hit)
		hits->on_first_hit(hits->context, dso);
}

void dso_hits__merge(struct dso_hits *hits, const struct dso_hits *more, const struct dsos *dsos)
{
	for (size_t i = 0; i < more->by_index.count; i++) {
		if (more->by_index.items[i])
			dso_hits__add(hits, dsos->all.items[i]);
	}
}

/* NULL for a guest. */
static inline const struct maps *maps_of(const struct task_view *task, bool is_user, bool is_kernel)
{
	return is_user ? &task->maps : is_kernel ? &task->kernel_maps : NULL;
}

void dso_hits__add_chain(struct dso_hits *hits, const struct task_view *task, u8 cpumode, const unaligned_u64 *ips,
                         size_t length)
{
	const struct maps *maps = maps_of(task, cpumode == PERF_RECORD_MISC_USER, cpumode == PERF_RECORD_MISC_KERNEL);

	for (size_t i = 0; i < length; i++) {
		if (is_context_marker(ips[i]))
			maps = maps_of(task, ips[i] == (u64)PERF_CONTEXT_USER, ips[i] == (u64)PERF_CONTEXT_KERNEL);
		else
			dso_hits__add_address(hits, maps, ips[i]);
	}
}

static void add_branch_end(struct dso_hits *hits, const struct task_view *task, u64 address)
{
	if (address && !dso_hits__add_address(hits, &task->maps, address))
		dso_hits__add_address(hits, &task->kernel_maps, address);
}

void dso_hits__add_sample(struct dso_hits *hits, const struct task_view *task, const struct sample *sample)
{
	const u8 cpumode = sample->cpumode;

	dso_hits__add_address(hits, maps_of(task, cpumode == PERF_RECORD_MISC_USER, cpumode == PERF_RECORD_MISC_KERNEL),
	                      sample->ip);
	dso_hits__add_chain(hits, task, cpumode, sample->chain, sample->chain_length);
	for (u32 i = 0; i < sample->branch_count; i++) {
		add_branch_end(hits, task, sample->branches[i].from);
		add_branch_end(hits, task, sample->branches[i].to);
	}
}
