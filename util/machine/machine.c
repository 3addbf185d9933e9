#include "util/machine/machine.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/machine/generated-code.h"
#include "util/runtime/jit/dump.h"
#include "util/runtime/table/table.h"

/* Samples follow a thread's EXIT record while the kernel tears it down, so it is forgotten only later. */
#define EXIT_GRACE_NS (2 * NSEC_PER_SEC)
#define EXITED_THREADS_KEPT 1024

static u64 next_serial(struct machine *machine)
{
	return ++machine->dsos->last_serial;
}

static struct process *new_process(struct machine *machine)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->references = 1;
	process->maps = process->new_program_maps = (struct maps){ .pool = &machine->map_pool };
	return process;
}

static void release_process(struct process *process)
{
	if (!process || --process->references)
		return;
	maps__release(&process->maps);
	maps__release(&process->new_program_maps);
	free(process);
}

void process__enter_new_program(struct process *process)
{
	process->has_runtime = process->new_program_has_runtime;
	maps__release(&process->maps);
	process->maps = maps__share(&process->new_program_maps);
	maps__release(&process->new_program_maps);
	process->leaving_old_program = false;
}

static struct thread *find_thread(const struct machine *machine, s32 tid)
{
	return hashmap__get(&machine->threads, (u32)tid, 0).pointer;
}

static void remove_thread(struct machine *machine, struct thread *thread)
{
	machine->recent_threads[(u32)thread->tid % ARRAY_SIZE(machine->recent_threads)] = NULL;
	machine__set_running(machine, thread, false);
	hashmap__remove(&machine->threads, (u32)thread->tid, 0);
	release_process(thread->process);
	free(thread);
}

static void join_process(struct machine *machine, struct thread *thread, s32 pid)
{
	thread->pid = pid;
	if (pid == thread->tid || pid == -1) {
		thread->process = thread->process ? thread->process : new_process(machine);
		return;
	}
	release_process(thread->process);
	thread->process = machine__find_or_add_thread(machine, pid, pid)->process;
	thread->process->references++;
}

/* `comm` is interned, or NULL. A placeholder is kept for good, so it is made only when there is no name. */
static struct thread *add_thread(struct machine *machine, s32 pid, s32 tid, const char *comm)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));
	char placeholder[16];

	snprintf(placeholder, sizeof(placeholder), ":%d", tid);
	thread->tid = tid;
	thread->comm = comm ? comm : interner__string(&machine->comms, tid ? placeholder : "swapper");
	thread->comm_known = comm || !tid;
	thread->process = new_process(machine);
	thread->pid = pid;
	hashmap__slot(&machine->threads, (u32)tid, 0)->pointer = thread;
	join_process(machine, thread, pid);
	return thread;
}

struct thread *machine__find_or_add_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = find_thread(machine, tid);

	if (!thread)
		thread = add_thread(machine, pid, tid, NULL);
	else if (thread->pid == -1 && pid != -1)
		join_process(machine, thread, pid);
	machine->recent_threads[(u32)tid % ARRAY_SIZE(machine->recent_threads)] = thread;
	return thread;
}

static void apply_comm(struct machine *machine, const struct comm_record *record, u64 time)
{
	struct thread *thread = machine__thread(machine, (s32)record->pid, (s32)record->tid);

	thread->comm = interner__string(&machine->comms, record->comm);
	thread->comm_known = true;
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		/* A thread that execs takes over the leader's id, after the leader's EXIT. */
		thread->exited = false;
		maps__release(&thread->process->new_program_maps);
		thread->process->leaving_old_program = true;
		thread->process->new_program_has_runtime = false;
		thread->process->program = (struct map){ 0 };
		thread->process->code =
			(struct process_code){ .forked_at = thread->process->code.forked_at, .began_at = time };
	}
}

static void apply_fork(struct machine *machine, const struct task_record *record, u64 time)
{
	struct thread *parent = find_thread(machine, (s32)record->ptid),
		      *earlier = find_thread(machine, (s32)record->tid);

	if (record->tid == record->ptid)
		return;

	/* Ids are reused, and an EXIT record can be lost. */
	if (parent && parent->pid != (s32)record->ppid && parent->pid != -1)
		remove_thread(machine, parent);
	if (earlier)
		remove_thread(machine, earlier);
	parent = machine__thread(machine, (s32)record->ppid, (s32)record->ptid);
	if (parent->comm_known && !find_thread(machine, (s32)record->tid))
		add_thread(machine, (s32)record->pid, (s32)record->tid, parent->comm);

	struct thread *child = machine__thread(machine, (s32)record->pid, (s32)record->tid);
	const struct process *inherited = parent->process;

	/* FORK_EXEC marks a record synthesized for a running process, whose own maps follow. */
	if (child->pid == child->tid && child->process != inherited &&
	    !(record->header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		maps__release(&child->process->maps);
		child->process->maps =
			maps__share(inherited->leaving_old_program ? &inherited->new_program_maps : &inherited->maps);
		child->process->program = inherited->program;
		child->process->has_runtime = inherited->has_runtime;
		process__inherit_generated_code(machine, child->process, child->pid, inherited, time);
	}
}

static void forget_long_exited(struct machine *machine, u64 now)
{
	while (machine->exited.count - machine->first_exited > EXITED_THREADS_KEPT) {
		const struct exited_thread oldest = machine->exited.items[machine->first_exited];
		struct thread *thread = find_thread(machine, oldest.tid);

		if (oldest.time && now - oldest.time < EXIT_GRACE_NS)
			break;
		machine->first_exited++;
		if (!thread || !thread->exited)
			continue;

		/* New threads find their process through its leader, even one that has exited. */
		if (thread->pid == thread->tid && thread->process->references > 1)
			vec_push(&machine->exited, (struct exited_thread){ oldest.tid, MAX(now, UINT64_C(1)) });
		else
			remove_thread(machine, thread);
		if (!now)
			break;
	}
	if (machine->first_exited > machine->exited.count / 2) {
		machine->exited.count -= machine->first_exited;
		memmove(machine->exited.items, machine->exited.items + machine->first_exited,
		        machine->exited.count * sizeof(*machine->exited.items));
		machine->first_exited = 0;
	}
}

static void apply_exit(struct machine *machine, const struct task_record *record, u64 time)
{
	struct thread *thread = find_thread(machine, (s32)record->tid);

	if (!thread || thread->exited)
		return;
	thread->exited = true;
	machine__set_running(machine, thread, false);
	vec_push(&machine->exited, (struct exited_thread){ thread->tid, time });
	forget_long_exited(machine, time);
}

static struct process *process_of(struct machine *machine, const struct mapping *mapping)
{
	return machine__thread(machine, (s32)mapping->pid, (s32)mapping->tid)->process;
}

static void list_dsos_by_path(struct machine *machine)
{
	while (machine->listed_dsos < machine->dsos->all.count) {
		struct dso *dso = machine->dsos->all.items[machine->listed_dsos++];
		const u64 path = hash_bytes(dso->identity.path, strlen(dso->identity.path));
		const u64 number = ++hashmap__slot(&machine->dsos_by_path, path, 0)->number;

		hashmap__slot(&machine->dsos_by_path, path, number)->pointer = dso;
	}
}

/* 'perf inject' puts a build id into a pipe just before the first sample that needs it. */
static void apply_build_id(struct machine *machine, const struct build_id_record *record)
{
	if (record->header.size <= sizeof(*record) || !memchr(record->path, 0, record->header.size - sizeof(*record)))
		return;

	const struct build_id id = identities__listed_id(&machine->identities, record->path);
	const u64 path = hash_bytes(record->path, strlen(record->path));

	list_dsos_by_path(machine);
	for (u64 i = 1; i <= hashmap__get(&machine->dsos_by_path, path, 0).number; i++) {
		struct dso *dso = hashmap__get(&machine->dsos_by_path, path, i).pointer;
		struct dso_identity *identity = &dso->identity;

		if (identity->build_id.size || dso->image_loaded || dso->symbols_loaded ||
		    strcmp(identity->path, record->path) != 0 ||
		    (identity->kind == DSO_FILE && identity->recorded_at != machine->identities.header->modified))
			continue;
		identity->build_id = id;
		hashmap__slot(&machine->late_ids, path, identity->inode)->pointer = dso;
	}
}

static struct dso *dso_of(struct machine *machine, const struct dso_identity *identity)
{
	struct dso *dso = machine->late_ids.count
	                          ? hashmap__get(&machine->late_ids, hash_bytes(identity->path, strlen(identity->path)),
	                                         identity->inode)
	                                    .pointer
	                          : NULL;

	return dso && dso->identity.load_address == identity->load_address &&
	                       build_id__equal(&dso->identity.build_id, &identity->build_id)
	               ? dso
	               : dsos__get(machine->dsos, identity);
}

static void apply_mapping(struct machine *machine, const struct record *record, u64 time)
{
	struct dso_identity identity;
	struct mapping mapping;

	record__read_mapping(record, &mapping);
	if (mapping.cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    !identities__of_mapping(&machine->identities, &mapping, &identity))
		return;
	if (machine->identities.header->is_simpleperf)
		recorded_files__apply(&machine->recorded_files, machine->identities.header, machine->dsos, &mapping,
		                      &identity);
	identity.mapped_at = time;
	if (identity.kind == DSO_JIT)
		process__map_generated_code(machine, process_of(machine, &mapping), &identity, mapping.path, time);
	else if (identity.kind == DSO_FILE && is_jit_dump_path(mapping.path))
		process__announce_jit_dump(machine, process_of(machine, &mapping), (s32)mapping.pid, mapping.path,
		                           time);

	struct map map = {
		.start = mapping.start,
		.end = mapping.start + MIN(mapping.length, UINT64_MAX - mapping.start),
		.pgoff = mapping.pgoff,
		.dso = machine->identify_mapping
		               ? machine->identify_mapping(machine->context, &mapping, time, &identity)
		               : dso_of(machine, &identity),
		.is_data = !(mapping.prot & PROT_EXEC),
		.is_shared = mapping.flags & MAP_SHARED,
	};

	if (identity.kind == DSO_KERNEL || identity.kind == DSO_JIT || identity.kind == DSO_MEMORY)
		map.pgoff = map.start;
	else if (identity.kind != DSO_FILE)
		map.pgoff = 0;
	if (identity.kind == DSO_TABLE)
		dso__read_table_note(map.dso, record);
	if (identity.kind == DSO_KERNEL) {
		/* kptr_restrict hid the range. */
		map.end = map.end ? map.end : UINT64_MAX;
		machine->kernel = map.dso;
	}
	if (dso__is_kernel(map.dso)) {
		maps__insert(&machine->kernel_maps, &map, next_serial(machine));
		return;
	}

	struct process *process = process_of(machine, &mapping);

	/* Each part of a table comes with its map again, which must not cost the workers their caches. */
	if (identity.kind == DSO_TABLE && !process->leaving_old_program &&
	    (maps__find(&process->maps, map.start) ?: &(struct map){ 0 })->dso == map.dso)
		return;

	const struct map moved = map__part(&process->program, map.start, map.end);

	process__map(machine, process, &map);
	if (identity.kind == DSO_TABLE)
		process->has_runtime = process->new_program_has_runtime = true;

	/* A program is never unloaded, so other memory in the place of its code is a copy, as on huge pages. */
	if (moved.start < moved.end && mapping__is_fileless(&mapping))
		process__map(machine, process, &moved);
	else if (identity.kind == DSO_FILE && !map.is_data && !process->program.dso)
		process->program = map;
	if (identity.kind == DSO_FILE)
		process__find_generated_code(machine, process, &map, time);
}

static void apply_ksymbol(struct machine *machine, const struct ksymbol_record *record)
{
	const struct dso_identity identity = { .kind = DSO_KSYMBOL, .path = record->name, .size = record->length };
	const struct map map = {
		.start = record->start,
		.end = record->start + record->length,
		.dso = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? NULL
		                                                            : dsos__get(machine->dsos, &identity),
	};

	maps__insert(&machine->kernel_maps, &map, next_serial(machine));
}

void machine__apply(struct machine *machine, const struct record *record, u64 time)
{
	const void *body = record;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mapping(machine, record, time);
		break;
	case PERF_RECORD_COMM:
		apply_comm(machine, body, time);
		break;
	case PERF_RECORD_FORK:
		apply_fork(machine, body, time);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(machine, body, time);
		break;
	case PERF_RECORD_KSYMBOL:
		apply_ksymbol(machine, body);
		break;
	case RECORD_HEADER_BUILD_ID:
		apply_build_id(machine, body);
		break;
	default:
		break;
	}
}

void machine__init(struct machine *machine, struct dsos *dsos, const struct header *header)
{
	*machine = (struct machine){ .dsos = dsos, .kernel_maps.pool = &machine->map_pool };
	identities__init(&machine->identities, header);
	machine->jit_sections = (struct jit_sections){ .header = header, .recording = machine->identities.recording };
}

void machine__free(struct machine *machine)
{
	hashmap_for_each(entry, &machine->threads) {
		struct thread *thread = entry->value.pointer;

		release_process(thread->process);
		free(thread);
	}
	hashmap__free(&machine->threads);
	hashmap__free(&machine->late_ids);
	hashmap__free(&machine->dsos_by_path);
	interner__free(&machine->comms);
	maps__release(&machine->kernel_maps);
	map_pool__free(&machine->map_pool);
	identities__free(&machine->identities);
	recorded_files__free(&machine->recorded_files);
	jit_sections__free(&machine->jit_sections);
	vec_free(&machine->exited);
}
