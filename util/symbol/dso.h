/*
 * A DSO is something that code runs from: an executable, a library, the kernel, a module, a JIT's memory.
 *
 * Its files and symbols are loaded on first use, once, by whichever thread asks first, and do not change after that.
 * An "offset" is a place in the DSO as a map gives it: a file offset, or for the kernel and JITs the address itself.
 * An "address" is the link-time address that symbols and DWARF use.
 */
#pragma once

#include "util/base/interner.h"
#include "util/base/lock.h"
#include "util/symbol/elf-file.h"

#define KERNEL_DSO_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"
#define VDSO_32_NAME "[vdso32]"

enum dso_kind {
	DSO_FILE,
	DSO_VDSO,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KSYMBOL, /* one function that the kernel generated, such as a BPF program */
	DSO_JIT,
	DSO_TABLE,  /* the functions of a runtime; see runtime/table/table.h */
	DSO_MEMORY, /* a stack, the heap and the like */
};

/* Why a DSO has no symbols, or too few. */
enum dso_problem {
	DSO_FINE,
	DSO_MISSING,
	DSO_CHANGED,    /* the file at its path is not the recorded one */
	DSO_STRIPPED,   /* only exported symbols are left */
	DSO_RESTRICTED, /* kptr_restrict hid the kernel's addresses */
};

/* What a recording knows of a DSO. Equal identities give the same struct dso. */
struct dso_identity {
	enum dso_kind kind;
	const char *path;
	struct build_id build_id;
	bool id_is_checksum; /* the file has no build id, and this is elf_file__content_id() */

	/* For a file without an id: what can show that it was replaced. */
	u32 major, minor;
	u64 inode, inode_generation;
	s64 recorded_at; /* seconds since the epoch */
	u64 recording;   /* header__fingerprint(), for dso__cache_id() */

	/* A stream has no date. In one from this host, when the file was first mapped serves; zero is before the
	 * samples. */
	bool is_from_local_stream;
	s32 clockid; /* -1 for perf's own */
	u64 mapped_at;

	u64 load_address, size;    /* kernel, module, ksymbol; for a JIT or recorded symbols, a serial number */
	const char *anchor_symbol; /* kernel: the symbol at load_address */
	const char *vmlinux_path;  /* kernel: where the recorder found its image; may be NULL */
	bool is_unlisted_module;   /* it had no id when it was mapped, so script shows its short name */
	const char *os_release;    /* kernel, module, vDSO */
	s32 pid;                   /* JIT */

	/* From the recording, for when no file has them. An offset plus the bias is their address. */
	const struct symbol *recorded_symbols;
	size_t recorded_count;
	u64 recorded_bias;
};

enum download_kind {
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_DEBUG,
};

struct dso;

struct symbol_options {
	const char *symfs, *vmlinux, *kallsyms;
	const char *buildid_dir;
	bool no_demangle, ignore_vmlinux, full_source_paths;
	bool force;                  /* trust files of other users */
	u64 stream_began_at;         /* the time of its first sample */
	struct jit_watch *jit_watch; /* a recorder's: it knows generated code, and the DSOs do not */

	/* Optional, from util/buildid. A recorder has neither: it cannot wait for a server, and fills the cache itself.
	 */
	struct elf_file *(*download)(const struct dso *dso, const struct build_id *id, enum download_kind kind);
	void (*keep_kallsyms)(const char *directory, const struct build_id *id, const char *text, size_t size);
};

/* Higher layers keep what they derive from a DSO with it. */
enum dso_attachment {
	DSO_CALL_FRAMES,
	DSO_SOURCE_INDEX,
	DSO_RUNTIME, /* what names the code of a DSO_JIT, which has no symbols */
	DSO_FUNCTION_TABLE,
	DSO_GO_TABLE,
	DSO_UNWIND_ENTRIES,
	DSO_ATTACHMENT_COUNT,
};

struct dso {
	struct dso_identity identity;
	const char *name; /* the short one that reports show */
	u32 index;
	const struct symbol_options *options;

	pthread_mutex_t lock; /* recursive; also guards the libelf handles of its files */
	bool image_loaded, debug_loaded, dwz_loaded, symbols_loaded;
	struct elf_file *image, *debug, *dwz, *mini_debug;
	struct symtab symtab;
	char *symbol_text;                   /* kallsyms, which the names point into */
	struct kallsyms_parts *symbol_parts; /* the rest of it, or NULL */
	u64 bias;                            /* from offset to address, for the kernel and modules */
	enum dso_problem problem;
	const char *naming_advice; /* for generated code of a known runtime */

	struct {
		void *value;
		void (*destroy)(void *value);
	} attachments[DSO_ATTACHMENT_COUNT];
};

/* All DSOs that a command meets. Sessions may share it, one after another or side by side on one thread. */
struct dsos {
	struct symbol_options options;
	struct interner identities, strings;
	VEC(struct dso *) all;
	u64 last_serial; /* numbers that must be unique across the sharing sessions */
};

struct dso *dsos__get(struct dsos *dsos, const struct dso_identity *identity);
void dsos__free(struct dsos *dsos);

/* Runs `load` under the DSO's lock, unless that has happened. */
static inline void dso__load_once(struct dso *dso, bool *loaded, void (*load)(struct dso *dso))
{
	if (likely(__atomic_load_n(loaded, __ATOMIC_ACQUIRE)))
		return;
	pthread_mutex_lock(&dso->lock);
	if (!*loaded) {
		load(dso);
		__atomic_store_n(loaded, true, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&dso->lock);
}

/* The binary itself, and its separate debug file. NULL when there is none that matches. */
const struct elf_file *dso__image(struct dso *dso);
const struct elf_file *dso__debug_file(struct dso *dso);

/* Whichever of the two has DWARF for the addresses of dso__address_of(), and the file that dwz moved part of it to. */
const struct elf_file *dso__dwarf_file(struct dso *dso);
const struct elf_file *dso__dwz_file(struct dso *dso);

#define DSO_MAX_EXTRA_FILES 2

/*
 * The files that the DSO uses beside its image, and how many. Each is found again in the build-id cache as
 * CACHE_PART_DEBUG under its own build id or, for a debug file that has none, under the DSO's id.
 */
size_t dso__extra_files(struct dso *dso, const struct elf_file *files[DSO_MAX_EXTRA_FILES]);

/* For the recorder, which opens a file while it still can. Takes ownership, and keeps an image that is there already.
 */
void dso__adopt_image(struct dso *dso, struct elf_file *image);

const struct symtab *dso__symbols(struct dso *dso);

/* Has one of the pool's threads load them. False if it has none. */
bool dso__load_symbols_aside(struct dso *dso, struct loop_pool *pool);

static inline bool dso__has_loaded_symbols(const struct dso *dso)
{
	return __atomic_load_n(&dso->symbols_loaded, __ATOMIC_ACQUIRE);
}

/* Fails when the DSO's layout is unknown, or the offset lies outside it. */
bool dso__address_of(struct dso *dso, u64 offset, u64 *address);

/* Whether the offsets within reach of this one have their addresses at the same distance, as in one segment. */
static inline bool dso__is_linear(struct dso *dso, u64 offset, u64 address, struct reach reach)
{
	u64 first, last;

	return dso__address_of(dso, offset - reach.below, &first) && first == address - reach.below &&
	       dso__address_of(dso, offset + reach.above, &last) && last == address + reach.above;
}

/* Asks for the memory of the search's first step. `dso` may be NULL. */
static inline void dso__start_search(struct dso *dso, u64 offset, struct symbol_place *place)
{
	const struct symtab *whole = dso ? dso__symbols(dso) : NULL;

	place->symtab =
		whole && dso__address_of(dso, offset, &place->address) ? symtab__part_at(whole, place->address) : NULL;
	place->slice = place->symtab ? slices__find(&place->symtab->slices, place->address) : NULL;
	prefetch(place->slice);
}

/*
 * The attachment, made on first use by `create`, which runs once under the DSO's lock and must not return NULL.
 * Slow work belongs after that, under a lock of the attachment's own.
 */
void *dso__attachment(struct dso *dso, enum dso_attachment slot, void *(*create)(struct dso *dso),
                      void (*destroy)(void *value));

/* Equal for DSOs in which an offset means the same code: by build id or, failing that, as the same file. */
u64 dso__build_key(const struct dso *dso);

/* One of its source files, as listings show it. */
const char *dso__source_name(const struct dso *dso, const char *path);

/* The name that script prints. */
const char *dso__long_name(const struct dso *dso);

/* Appends a sentence on what is wrong with a loaded DSO and how to mend it. */
struct outbuf;
void dso__explain_problem(const struct dso *dso, struct outbuf *out);

/* The --symfs directory without a trailing slash, or "". */
static inline const char *dso__root(const struct dso *dso)
{
	return dso->options->symfs ? dso->options->symfs : "";
}

static inline bool dso__is_kernel(const struct dso *dso)
{
	return dso->identity.kind == DSO_KERNEL || dso->identity.kind == DSO_MODULE ||
	       dso->identity.kind == DSO_KSYMBOL;
}
