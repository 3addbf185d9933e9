/* The machine code of a function: from its file, from the running kernel, or from a jitdump. */
#pragma once

#include "util/runtime/jit/log.h"
#include "util/symbol/dso.h"
#include "util/symbol/kcore.h"
#include "util/symbol/references.h"

/* Keeps what the functions of one DSO share. A zeroed one is ready. Not thread-safe. */
struct code_reader {
	struct kcore kcore;
	VEC(struct dso_code *) dsos; /* by index */
};

/* Valid as long as its reader. */
struct code {
	u8 *bytes; /* the caller frees them */
	u32 size;  /* not zero, and at most the symbol's */
	u16 machine;
	const char *origin; /* where they came from */
	bool is_from_file;  /* `origin` is the binary's path */

	bool is_unrelocated;             /* a module's file: see code_reader__reference() */
	const struct jit_function *jit;  /* for generated code */
	const struct symtab *neighbours; /* a running module's: the kernel's symbols, at their addresses now */
	u64 shift;                       /* from the DSO's addresses to those */
};

/* The error does not name the DSO or the function. */
int code_reader__read(struct code_reader *reader, struct dso *dso, const struct symbol *symbol, struct code *code,
                      struct error *err);

/* What the relocation at one of the DSO's addresses refers to. Its address is one of the DSO's too. */
bool code_reader__reference(struct code_reader *reader, struct dso *dso, u64 place, struct reference *reference);
void code_reader__free(struct code_reader *reader);
