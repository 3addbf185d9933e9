/* What a JIT has said about its code, in order, and how a recording stores that. See Documentation/perf-jit.adoc. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/outbuf.h"
#include "util/symbol/symtab.h"

#define JIT_FORMAT_VERSION 1

/* In order of preference. The numbers are stored. */
enum jit_format {
	JIT_DUMP,
	JIT_PERF_MAP,
	JIT_FORMAT_COUNT,
};

struct jit_line {
	u32 offset, line;
	const char *file;
};

struct jit_function {
	struct symbol symbol;
	u64 earliest, latest; /* it took its place between these times; both are zero when nobody knows */
	const struct jit_line *lines;
	u32 line_count;
	u32 eh_frame_size;

	/* From a jitdump on disk. A function that moved shares them with its earlier self. */
	u64 code_index;
	const u8 *code;     /* of a short function, or of all with jit_dump.keep_code */
	const u8 *eh_frame; /* laid out to follow the code, at a multiple of 8 bytes from its start */
};

/* Functions never move in memory. A zeroed log is empty. */
struct jit_log {
	VEC(struct jit_function *) functions;
	struct arena arena;
};

/* Makes a function with a copy of the name, but does not append it. */
struct jit_function *jit_log__make(struct jit_log *log, u64 start, u64 size, const char *name);
void jit_log__free(struct jit_log *log);

/* NULL when no line is known for that address. */
const struct jit_line *jit_function__line(const struct jit_function *function, u64 address);

/* One part of FEATURE_JIT_CODE: what one file of one process said. */
struct jit_section {
	u32 pid, uid;
	u64 first_time; /* tells apart processes with one pid */
	u64 started_at; /* nanoseconds since the epoch */
	u32 format;
	struct cursor functions;
};

void jit_section__put(const struct jit_section *section, const struct jit_log *log, struct outbuf *out);
bool jit_section__take(struct jit_section *section, struct cursor *cursor);

/* Appends the functions of a section. Their names point into it. */
void jit_log__decode(struct jit_log *log, struct cursor functions);
