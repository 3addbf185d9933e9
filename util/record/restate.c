#include "util/record/restate.h"

#include <sys/mman.h>

static void restate_map(const struct map *map, s32 pid, const struct synthesizer *synthesizer)
{
	const struct dso_identity *identity = &map->dso->identity;
	auto_free char *kernel_name =
		identity->kind == DSO_KERNEL ? xasprintf(KERNEL_DSO_NAME "%s", identity->anchor_symbol) : NULL;
	struct mapping mapping = {
		.pid = (u32)pid,
		.tid = pid < 0 ? 0 : (u32)pid,
		.start = map->start,
		.length = map->end - map->start,
		.pgoff = kernel_name ? identity->load_address : map->pgoff,
		.major = identity->major,
		.minor = identity->minor,
		.inode = identity->inode,
		.inode_generation = identity->inode_generation,
		.contents_id_is_checksum = identity->id_is_checksum,
		.prot = identity->kind == DSO_MEMORY || map->is_data ? PROT_READ | PROT_WRITE : PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.cpumode = pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.path = kernel_name                  ? kernel_name
		        : identity->kind == DSO_JIT  ? "//anon"
		        : identity->kind == DSO_VDSO ? VDSO_NAME
		                                     : identity->path,
	};

	if (identity->kind == DSO_KSYMBOL) {
		synthesize_ksymbol(synthesizer, map->start, (u32)mapping.length, identity->path);
		return;
	}
	if (identity->id_is_checksum)
		mapping.contents_id = identity->build_id;
	else if (identity->kind != DSO_VDSO)
		mapping.build_id = identity->build_id;
	synthesize_mapping(synthesizer, &mapping);
}

static void restate_maps(const struct maps *maps, s32 pid, const struct synthesizer *synthesizer)
{
	for (const struct map *map = maps__next(maps, 0); map; map = maps__next(maps, map->end))
		restate_map(map, pid, synthesizer);
}

void restate_machine(const struct machine *machine, const struct evlist *evlist, struct outbuf *out)
{
	struct synthesizer *synthesizer = &(struct synthesizer){ .layout = evlist__at(evlist, 0), .out = out };

	evlist_for_each(evsel, evlist) {
		synthesizer->namespaces |= evsel->attr.namespaces;
		if (evsel->attr.cgroup)
			synthesize_cgroups(synthesizer);
	}
	restate_maps(&machine->kernel_maps, -1, synthesizer);
	hashmap_for_each(entry, &machine->threads) {
		const struct thread *thread = entry->value.pointer;
		const bool leads = thread->pid == thread->tid;

		if (thread->tid <= 0 || (thread->exited && !(leads && thread->process->references > 1)))
			continue;
		if (thread->comm_known)
			synthesize_comm(synthesizer, thread->pid, thread->tid, thread->comm);
		if (leads)
			restate_maps(&thread->process->maps, thread->pid, synthesizer);
	}
}
