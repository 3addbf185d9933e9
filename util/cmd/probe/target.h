/* What a probe goes into: a program or library, the kernel, or a module. Addresses are those of its symbols. */
#pragma once

#include "arch/arch.h"
#include "util/dwarf/debug-info.h"
#include "util/symbol/dso.h"

enum probe_target_kind {
	PROBE_KERNEL,
	PROBE_MODULE,
	PROBE_PROGRAM,
};

struct probe_options {
	struct symbol_options symbols;
	const char *source_folder;
	int max_probes;
	int pid; /* programs are those that this process sees; zero for ours */
	bool no_inlines;
	bool is_offline; /* nothing will be added, so the files need not be those of the running kernel */
};

struct probe_target {
	enum probe_target_kind kind;
	char *name; /* a program's path, a module's name, or "the kernel" */
	const struct probe_options *options;
	const struct arch *arch;
	const struct unwind_abi *abi; /* both NULL for a processor that we do not know */

	struct dsos dsos;
	struct dso *dso;
	const struct elf_file *image; /* NULL when the symbols come from kallsyms */
	char *kallsyms;
	struct symtab names;  /* with every alias */
	struct symtab places; /* one for each address */
	u64 text_base;        /* the kernel's _text, or 0 */
	u64 code_start, code_end;

	struct debug_info *debug;
	struct kernel_types *types;
	bool debug_loaded;
};

/* `name` is a path, a module's name, or NULL for the kernel. */
struct probe_target *probe_target__open(enum probe_target_kind kind, const char *name,
                                        const struct probe_options *options, struct error *err);
void probe_target__close(struct probe_target *target);

/* NULL when there is none. */
struct debug_info *probe_target__debug_info(struct probe_target *target);

/* The same, but says that `purpose` needs it, and where to get it. */
struct debug_info *probe_target__require_debug_info(struct probe_target *target, const char *purpose,
                                                    struct error *err);

/* Whether it is code that is still there once the target runs. */
bool probe_target__is_code(const struct probe_target *target, u64 address);

/* As the kernel wants them: the place of a probe, and the data at `address` for a probe at `probe`. */
int probe_target__format_code(const struct probe_target *target, u64 address, struct outbuf *out, struct error *err);
bool probe_target__format_data(const struct probe_target *target, u64 address, u64 probe, struct outbuf *out);

/* The loaded module that has a function which the kernel itself lacks, or NULL. The caller frees it. */
char *probe_target__find_module(const struct probe_target *kernel, const char *function);

/* Where the system keeps a module's file, or "[NAME]". The caller frees it. */
char *installed_module_path(const char *name);
