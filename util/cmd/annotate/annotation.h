/*
 * A function's instructions, the source lines that they came from, and the samples of each. The code is read once;
 * the samples can be replaced at any time, and cheaply.
 */
#pragma once

#include "util/cmd/annotate/code.h"
#include "util/cmd/annotate/disassembler.h"
#include "util/cmd/annotate/objdump.h"
#include "util/cmd/annotate/source-files.h"
#include "util/profile/profile.h"

#define NO_INDEX UINT32_MAX

enum annotation_value {
	SHOW_PERCENT,
	SHOW_SAMPLES,
	SHOW_PERIOD,
	ANNOTATION_VALUE_COUNT,
};

/* Zero is the default of each. */
struct annotate_options {
	enum annotation_value value;
	bool global;  /* percentages are of all samples, not of the function's */
	bool by_hits; /* and of their number, not of their periods */
	bool hide_source, source_only, raw_bytes, full_paths, intel_syntax;
	const char *objdump; /* the program that spells the instructions; NULL for capstone */
	const char *prefix;
	int prefix_strip;
};

/* What annotations share. It must outlive them, and any thread may make one. */
struct annotator {
	struct annotate_options options;
	pthread_mutex_t lock; /* of the rest */
	struct code_reader code;
	struct source_files sources;
	VEC(struct disassembler *) spare_disassemblers;
	bool has_met_arm64;
};

/* Loading capstone takes as long as reading a small recording. Join the thread, if it started, before annotating. */
bool annotator__prepare_aside(pthread_t *thread);

void annotator__init(struct annotator *annotator, const struct annotate_options *options);
void annotator__free(struct annotator *annotator);

struct instruction {
	const char *text; /* safe for a terminal; a TARGET_CODE operand is left out */
	u32 offset;
	u32 line; /* the innermost source line, or NO_INDEX */
	u8 size;
	bool is_jumped_to;

	enum control_flow flow;
	enum referent target_kind;
	u64 target;
	u32 jumps_to;                /* an instruction of this function, or NO_INDEX */
	const char *target_name;     /* NULL when it has none */
	u64 target_offset;           /* from that name */
	const struct symbol *callee; /* another function of the DSO that it calls or jumps to, or NULL */
};

/* A line of the function, or of one that was inlined at its parent line. */
struct source_line {
	const struct source_file *file;
	const struct symbol *inlined; /* NULL for the function's own lines */
	u32 number;
	u32 parent; /* an earlier line, or NO_INDEX */
	u32 depth;
};

/* The samples of one event. */
struct annotation_column {
	char *event;
	struct weight total, of_all; /* in the function, and in the whole profile */
	struct weight *instructions;
	struct weight *lines; /* each includes what was inlined at it */
};

struct annotation {
	struct annotator *annotator;
	struct dso *dso;
	const struct symbol *symbol;
	struct code code;
	struct disassembler *disassembler; /* its own; may be NULL with an objdump */

	VEC(struct instruction) instructions;
	VEC(struct source_line) lines;
	VEC(struct annotation_column) columns;
	struct outbuf notes; /* a line for each thing that is wrong with the source */

	u32_vec known_starts; /* ascending: offsets at which a sample has shown an instruction to begin */
	struct arena arena;
};

/* Has no columns yet. It fails without a symbol. The error is a clause that can follow the function's or the DSO's
 * name. */
struct annotation *annotation__new(struct annotator *annotator, struct dso *dso, const struct symbol *symbol,
                                   struct error *err);
void annotation__delete(struct annotation *annotation);

/*
 * Replaces the columns by one for each series. If a sample shows that data was taken for code, the instructions and
 * lines are made anew, so hold on to offsets and not to indexes.
 */
void annotation__count(struct annotation *annotation, const struct profile *profile, u32 first_series,
                       u32 series_count);

/* A function of Python or Java. Each of its lines is one instruction without text. */
static inline bool annotation__has_only_lines(const struct annotation *annotation)
{
	return annotation->dso->identity.kind == DSO_TABLE;
}

/* The instruction that holds an offset within the function. */
u32 annotation__find(const struct annotation *annotation, u32 offset);

double annotation_column__percent(const struct annotation_column *column, struct weight weight,
                                  const struct annotate_options *options);

/* The steps of building one. */
void annotation__disassemble(struct annotation *annotation, const spelled_instructions *spelled);
void annotation__find_lines(struct annotation *annotation);
