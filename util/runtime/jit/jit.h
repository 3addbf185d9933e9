/*
 * The names of one process's generated code, which a DSO_JIT has in place of a symbol table. They come from the
 * recording, or else from the process's jitdump and perf map, or else from its parent as that was at the fork.
 */
#pragma once

#include "util/runtime/jit/index.h"
#include "util/symbol/dso.h"

/* What a recording says about the process. */
struct jit_origin {
	struct cursor stored[JIT_FORMAT_COUNT]; /* the functions of its sections */
	const char *dump_path;                  /* NULL when it announced none */
	bool has_monotonic_times;

	uid_t uid;
	u64 started_at;  /* nanoseconds since the epoch; no later than the truth */
	u64 recorded_at; /* the same unit; zero for a stream, whose files may still grow */

	struct dso *parent;
	u64 forked_at;
};

/* Copies what it needs. Call it before any look-up. */
void dso__set_jit_origin(struct dso *dso, const struct jit_origin *origin);
bool dso__has_jit_origin(const struct dso *dso);

/* Any thread may ask. A time of zero means the end. */
struct jit_answer dso__find_jit_function(struct dso *dso, u64 address, u64 time);

/* jit_index__list() for its jitdump. */
void dso__list_dumped_code(struct dso *dso, u64 start, u64 end, u64 time, keyed_vec *ranges);

/* For walking stacks: the function at an address of process `pid`, in a DSO of any kind. Any thread may ask. */
const struct jit_function *dso__generated_function(struct dso *dso, s32 pid, u64 address, u64 time);

/* Whether the samples in it are of processes that run on this machine now. */
bool dso__runs_now(struct dso *dso);

/* Warns about files that were refused and names that were guessed, once the look-ups are over. */
void dso__warn_about_jit(const struct dso *dso);

/* For archives: the file that its names were taken from, or -1 when there is none or the recording holds them. */
int dso__open_jit_file(struct dso *dso, enum jit_format format);
struct dso *dso__jit_parent(const struct dso *dso);
const char *jit_cache_part(enum jit_format format);

/* Reads its jitdump anew into a zeroed `file`, this time with each function's code. Returns its ELF machine. */
struct jit_file;
u16 dso__read_jit_dump(struct dso *dso, struct jit_file *file);
