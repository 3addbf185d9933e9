/* What trace remembers of each thread and process. */
#pragma once

#include "util/base/hashmap.h"
#include "util/cmd/trace/call.h"

struct traced_thread {
	s32 pid, tid;
	const char *comm;    /* interned */
	struct outbuf label; /* "comm/tid ", as the lines show it; empty until one does */

	enum abi_kind abi;
	u64 abi_version; /* of the maps that gave `abi` */

	struct call call;
	u64 contents_number; /* of the call that the last contents were for */
	u64 entry_time;
	s32 cpu; /* of its last event, or of the entry of its call */
	bool in_call, entry_printed;
	u8 printed_without; /* a bit for each argument whose contents had not arrived then */

	/* For the summary. */
	u64 events, major_faults, minor_faults, run_time;
	struct hashmap totals; /* struct syscall and number, to struct call_totals */
};

struct traced_threads {
	struct hashmap by_tid, files_by_pid, groups;
	struct traced_thread *recent;
	VEC(struct traced_thread *) ended; /* those that the summary needs */
	bool reads_procfs;                 /* for the descriptors of processes that it does not know */
};

struct traced_thread *traced_threads__find_or_add(struct traced_threads *threads, s32 pid, s32 tid);

static inline struct traced_thread *traced_threads__get(struct traced_threads *threads, s32 pid, s32 tid)
{
	struct traced_thread *thread = threads->recent;

	return likely(thread && thread->tid == tid && thread->pid == pid)
	               ? thread
	               : traced_threads__find_or_add(threads, pid, tid);
}

/* What holds the summary of several threads. It has no ids, and counts as ended. A new one has no comm. */
struct traced_thread *traced_threads__group(struct traced_threads *threads, u64 id);

/* Its id is free for another thread from now on. */
void traced_threads__end(struct traced_threads *threads, struct traced_thread *thread, bool keep);
void traced_threads__free(struct traced_threads *threads);

struct files *traced_threads__files(struct traced_threads *threads, s32 pid);

/* Takes ownership of `files`. NULL forgets the process. */
void traced_threads__set_files(struct traced_threads *threads, s32 pid, struct files *files);
