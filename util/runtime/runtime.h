/*
 * A runtime whose functions perf can name while it records. Each is a folder here, and a line in record/runtimes.c,
 * which finds its processes and makes these calls. All times are in the clock of the samples.
 *
 * One thread at a time makes the calls, but for step_out(), splice() and find_pieces(), which workers make side by
 * side.
 */
#pragma once

#include "util/capture/capture.h"
#include "util/runtime/table/table.h"
#include "util/unwind/walk.h"

/* What a recording offers to its runtimes. */
struct runtime_host {
	const struct capture *capture; /* NULL once its events may be closed */
	const struct evlist *evlist;
	const struct target *target;
	struct workload *workload;
	struct relay *relay; /* only while there is a capture may it get programs */
	clockid_t clock;
	u64 clock_offset;     /* from BPF's clock to the samples' */
	bool keeps_copy_size; /* the user has chosen how much of a stack is wanted */
	bool has_begun;       /* the events may have been inherited */
	bool keeps_names;     /* the names of generated code are read before the runtimes stop */

	/* Any thread may use these, atomically. */
	bool is_paused;
	u64 hurry_until; /* monotonic */

	pthread_mutex_t lock;
	struct interner said;
};

/* Prints a line, unless one with that format was printed. Any thread may call it. */
void runtime_host__say(struct runtime_host *host, const char *format, ...) PRINTF(2, 3);

/* Asks for short rounds for a while, so that news of processes and samples come sooner. */
void runtime_host__hurry(struct runtime_host *host);
void runtime_host__hurry_for(struct runtime_host *host, u64 duration_ns);

/* The file that a process has mapped. */
struct runtime_binary {
	const char *path;
	const struct elf_file *file; /* NULL for a runtime that is known by the file's name */
	u64 bias;
};

/* The address in the process of what the file exports, or zero. `size` may be NULL. */
u64 runtime_binary__symbol(const struct runtime_binary *binary, const char *name, u64 *size);

struct runtime_table {
	struct dso *dso;
	u64 address;
};

/* Only start() and attach() are required. */
struct runtime {
	const char *table_name;      /* of its DSO_TABLE; NULL if it adds no frames */
	const char *symbol;          /* that its binary exports, or else */
	const char *const *files;    /* patterns for that binary's name, up to a NULL */
	const char *const *commands; /* the same for a word of a command that will probably run it */

	/* Before any sample, and before the command runs. `is_expected` says that one of `commands` is in it. */
	void *(*start)(struct runtime_host *host, struct runtime_table table, char *const *command, bool is_expected);

	/* After forget() for each process. */
	void (*stop)(void *state);

	/* Both return what is kept of the process, or NULL to leave it alone. */
	void *(*attach)(void *state, pid_t pid, const struct runtime_binary *binary);
	void *(*fork)(void *state, void *parent, pid_t pid);

	/* The process has ended or runs another program; and later, that none of its samples are left. */
	void (*leave)(void *process);
	void (*forget)(void *process);

	/* Lets go of a process that it traces, and takes it again. */
	void (*set_tracing)(void *process, bool is_on);

	/* The sample was made for a thread that slept already, and probably still does. */
	void (*see_blocked)(void *process, const struct sample *sample);

	/* Before each block of records. It appends the samples that it took itself, up to that time. */
	void (*poll)(void *state, u64 until, struct outbuf *samples);

	/* Whether one of those stands in for this sample, which is in user mode. */
	bool (*replaces)(void *process, const struct evsel *evsel, pid_t tid, u64 time);

	/* All samples before this time have their stacks. */
	void (*passed)(void *state, u64 time);

	/* For frames on the native stack: see struct runtime_code. */
	enum runtime_step (*step_out)(void *process, struct walk *walk);

	/* For frames elsewhere: unwinds the sample, and adds them. Valid until the worker's next call. */
	struct unwound_stack (*splice)(void *process, int worker, struct unwinder *unwinder,
	                               const struct task_view *task, const struct sample *sample);

	/* See struct stack_source. The first such sample of a process causes an attach(), without a binary. */
	bool (*find_pieces)(void *process, const struct task_view *task, const struct sample *sample,
	                    struct stack_pieces *pieces);
};

extern const struct runtime python_runtime, hotspot_runtime, node_runtime, dotnet_runtime, native_runtime;

/* Whether a pattern, of those up to a NULL, matches the last part of the path. */
bool name_matches_any(const char *path, const char *const *patterns);
