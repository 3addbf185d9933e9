#include "util/machine/generated-code.h"

#include "util/runtime/jit/advice.h"
#include "util/runtime/jit/dump.h"
#include "util/runtime/jit/jit.h"

static void create_dso(struct machine *machine, struct process *process, s32 pid, u64 time)
{
	process_code__create_dso(&process->code, &machine->jit_sections, machine->dsos, pid, time);

	const char **advice = &process->code.dso->naming_advice;

	*advice = process->code.parent ? process->code.parent->naming_advice : NULL;
	for (const struct map *map = maps__next(&process->maps, 0); map && !*advice;
	     map = maps__next(&process->maps, map->end))
		*advice = map->dso ? jit_naming_advice(map->dso->name) : NULL;
}

void process__map(struct machine *machine, struct process *process, const struct map *map)
{
	maps__insert(&process->maps, map, ++machine->dsos->last_serial);
	if (process->leaving_old_program)
		maps__insert(&process->new_program_maps, map, ++machine->dsos->last_serial);
}

static void hand_over(struct machine *machine, struct maps *maps, struct dso *to)
{
	u64 address = 0;

	for (const struct map *found; (found = maps__next(maps, address));) {
		struct map map = *found;

		address = map.end;
		if (map.dso && map.dso->identity.kind == DSO_JIT) {
			map.dso = to;
			maps__insert(maps, &map, ++machine->dsos->last_serial);
		}
	}
}

void process__map_generated_code(struct machine *machine, struct process *process, struct dso_identity *identity,
                                 const char *mapping_path, u64 time)
{
	if (!process->code.dso && machine->pools_generated_code) {
		process->code.is_pooled = true;
		*identity = (struct dso_identity){ .kind = DSO_JIT, .path = mapping_path };
		return;
	}
	if (!process->code.dso)
		create_dso(machine, process, identity->pid, time);
	*identity = process->code.dso->identity;
}

/* Workers may be using the DSO, so it is replaced, not changed. */
static void replace_dso(struct machine *machine, struct process *process, s32 pid, u64 time)
{
	create_dso(machine, process, pid, time);
	hand_over(machine, &process->maps, process->code.dso);
	hand_over(machine, &process->new_program_maps, process->code.dso);
}

static bool has_symbol(const struct map *file, u64 at)
{
	const struct symtab *symtab = dso__symbols(file->dso);
	u64 address;

	return dso__address_of(file->dso, map__offset(file, at), &address) && symtab__find(symtab, address);
}

void process__find_generated_code(struct machine *machine, struct process *process, const struct map *file, u64 time)
{
	auto_vec keyed_vec ranges = { 0 };

	if (!process->code.dump_path || !process->code.dso || file->is_data ||
	    is_jit_dump_path(file->dso->identity.path))
		return;
	dso__list_dumped_code(process->code.dso, file->start, file->end, time, &ranges);
	vec_for_each(range, &ranges) {
		if (!has_symbol(file, range->key))
			process__map(machine, process,
			             &(struct map){ .start = range->key,
			                            .end = range->value,
			                            .pgoff = range->key,
			                            .dso = process->code.dso });
	}
}

void process__announce_jit_dump(struct machine *machine, struct process *process, s32 pid, const char *path, u64 time)
{
	path = interner__string(&machine->comms, path);
	if (process->code.dump_path == path)
		return;
	process->code.dump_path = path;
	if (!process->code.dso && machine->pools_generated_code)
		return;
	replace_dso(machine, process, pid, time);

	struct maps before = maps__share(process->leaving_old_program ? &process->new_program_maps : &process->maps);

	for (const struct map *map = maps__next(&before, 0); map; map = maps__next(&before, map->end)) {
		if (map->dso->identity.kind == DSO_FILE)
			process__find_generated_code(machine, process, map, 0);
	}
	maps__release(&before);
}

void process__inherit_generated_code(struct machine *machine, struct process *child, s32 pid,
                                     const struct process *parent, u64 time)
{
	child->code = (struct process_code){
		.parent = parent->code.dso, .forked_at = time, .began_at = time, .is_pooled = parent->code.is_pooled
	};
	if (parent->code.dso && !machine->pools_generated_code)
		replace_dso(machine, child, pid, time);
}

void machine__name_generated_code(struct machine *machine)
{
	hashmap_for_each(entry, &machine->threads) {
		const struct thread *thread = entry->value.pointer;
		const struct process_code *code = &thread->process->code;

		if (thread->pid == thread->tid && !thread->exited && code->is_pooled && !code->dso &&
		    (code->dump_path || process_has_perf_map(thread->pid)))
			replace_dso(machine, thread->process, thread->pid, code->began_at);
	}
}
