/* The recorded machine at the time of the last record: its threads, their names and their address spaces. */
#pragma once

#include "util/machine/identities.h"
#include "util/machine/maps.h"
#include "util/machine/recorded-symbols.h"
#include "util/perf-data/header.h"
#include "util/runtime/jit/generated-code.h"

struct process {
	u32 references;
	struct maps maps;

	/* The kernel samples an exec on its way out of the old program, so the old maps stay until user code runs. */
	bool leaving_old_program;
	struct maps new_program_maps;
	bool has_runtime, new_program_has_runtime; /* those maps hold a DSO_TABLE */

	struct map program; /* the first code that it mapped */
	struct process_code code;
};

/* A thread as it was at one moment. Workers get these, and never see the machine. */
struct task_view {
	s32 pid, tid;
	const char *comm;              /* interned: equal names have equal addresses */
	struct maps maps, kernel_maps; /* plain copies; see struct map_pool */
	bool is_in_exec;               /* no user code has been sampled since an exec */
	bool has_runtime;
	u64 serial; /* equal serials have equal contents */
};

struct thread {
	s32 pid, tid;
	const char *comm;
	bool comm_known, exited, running;
	struct process *process;

	/* The session's latest view of it, and the batch that holds that view. */
	struct task_view *view;
	u64 view_batch;
};

struct exited_thread {
	s32 tid;
	u64 time;
};

struct machine {
	struct dsos *dsos;
	struct identities identities;
	struct recorded_files recorded_files;
	struct hashmap threads;
	struct thread *recent_threads[1024];
	struct interner comms;
	struct map_pool map_pool; /* of all its maps */
	struct maps kernel_maps;
	struct dso *kernel;
	struct jit_sections jit_sections;
	struct hashmap late_ids;     /* path and inode to a DSO that got its build id after it was mapped */
	struct hashmap dsos_by_path; /* a path's hash with 0 to their count, and with 1 and up to each */
	size_t listed_dsos;

	VEC(struct exited_thread) exited;
	size_t first_exited;
	u32 running; /* the threads that are on a CPU, as far as switch records and samples tell */

	/* For commands that run without end and must not grow: processes share nameless DSOs of generated code. */
	bool pools_generated_code;

	/* Optional: lets the recorder see each mapping and supply its DSO. */
	struct dso *(*identify_mapping)(void *context, const struct mapping *mapping, u64 time,
	                                struct dso_identity *identity);
	void *context;
};

void machine__init(struct machine *machine, struct dsos *dsos, const struct header *header);
void machine__free(struct machine *machine);

/* Applies a well-formed record. Types that say nothing about the machine are ignored. */
void machine__apply(struct machine *machine, const struct record *record, u64 time);

struct thread *machine__find_or_add_thread(struct machine *machine, s32 pid, s32 tid);

/* NULL does not mean that there is no such thread. */
static inline struct thread *machine__recent_thread(const struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = machine->recent_threads[(u32)tid % ARRAY_SIZE(machine->recent_threads)];

	return likely(thread && thread->tid == tid && thread->pid == pid) ? thread : NULL;
}

static inline struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid)
{
	return machine__recent_thread(machine, pid, tid) ?: machine__find_or_add_thread(machine, pid, tid);
}

static inline bool thread__may_run(const struct thread *thread)
{
	return thread->tid > 0 && !thread->exited;
}

static inline void machine__set_running(struct machine *machine, struct thread *thread, bool running)
{
	running = running && thread__may_run(thread);
	machine->running += (u32)running - thread->running;
	thread->running = running;
}

/* Call it for a sample in user mode while process->leaving_old_program is set. */
void process__enter_new_program(struct process *process);

/* With machine.pools_generated_code: gives a DSO of its own to each running process that has names for its code. */
void machine__name_generated_code(struct machine *machine);
