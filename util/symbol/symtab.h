/* Symbols, and a table of them that is immutable once finished. */
#pragma once

#include "util/base/arena.h"
#include "util/base/loops.h"
#include "util/base/slices.h"

enum symbol_binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

enum symbol_flags {
	SYMBOL_INLINED = 1,   /* a function as inlined somewhere; it has no address of its own */
	SYMBOL_SIZELESS = 2,  /* `size` is only a limit: the symbol ends where the next begins */
	SYMBOL_INDIRECT = 4,  /* an IFUNC: the code here only chooses the function of this name */
	SYMBOL_STUB = 8,      /* in the PLT */
	SYMBOL_OBSOLETE = 16, /* a version that only old programs can link to */
	SYMBOL_SHARED = 32,   /* its code has other names too, which may be those of other functions */
	SYMBOL_ADA = 64,      /* in a file with Ada, whose mangling has no mark of its own */
};

struct symbol {
	u64 start;
	const char *raw_name;
	const char *name; /* read it through symbol__name() */
	u32 size;
	u8 binding;
	u8 flags;
	bool is_nested; /* it starts inside an earlier one */
};

const char *symbol__demangle(const struct symbol *symbol);

/* The name to show. It is demangled on first use, by any thread. */
static inline const char *symbol__name(const struct symbol *symbol)
{
	const char *name = __atomic_load_n(&symbol->name, __ATOMIC_ACQUIRE);

	return likely(name) ? name : symbol__demangle(symbol);
}

/* For a loop over names: asks for a symbol that is far ahead, and for the name of a nearer one. Both may be NULL. */
static inline void symbols__prefetch(const struct symbol *far, const struct symbol *near)
{
	prefetch(far);
	if (near)
		prefetch_text(__atomic_load_n(&near->name, __ATOMIC_RELAXED) ?: near->raw_name);
}

typedef VEC(const struct symbol *) symbol_list;

/* Does that for many at once, in parallel. */
void symbols__demangle(const symbol_list *symbols, struct loop_pool *pool);

/* Which of two names for one address to show. */
bool symbol__is_better_name(const struct symbol *challenger, const struct symbol *holder);

/* Frees what symbol__name() allocated, for a symbol that lives outside a symtab. */
void symbol__release(struct symbol *symbol);

/* The readable form of a name, on the heap; NULL when it is not mangled. */
char *demangle(const char *name);

/* The same for a name that may be Ada's, and for a C++ function with its parameters. */
char *demangle_ada(const char *name);
char *demangle_signature(const char *name);

struct symtab {
	VEC(struct symbol) symbols;
	struct arena names; /* for names that have no other home */
	bool keep_mangled;
	struct slices slices;

	/* Optional: the addresses from `start` on have tables of their own, which only a search by address finds. */
	struct symtab_rest {
		u64 start;
		const struct symtab *(*part_at)(void *parts, u64 address);
		void *parts;
	} rest;
};

static inline const struct symtab *symtab__part_at(const struct symtab *symtab, u64 address)
{
	const struct symtab_rest *rest = &symtab->rest;

	return unlikely(rest->parts) && address >= rest->start ? rest->part_at(rest->parts, address) : symtab;
}

/* `raw_name` is not copied. */
static inline void symtab__add(struct symtab *symtab, u64 start, u64 size, const char *raw_name, u8 binding, u8 flags)
{
	*vec_extend(&symtab->symbols) = (struct symbol){
		.start = start,
		.size = (u32)MIN(size, UINT32_MAX),
		.raw_name = raw_name,
		.name = symtab->keep_mangled ? raw_name : NULL,
		.binding = binding,
		.flags = flags,
	};
}

/* Sorts, keeps the best name for each address, and gives sizeless symbols their sizes. */
void symtab__finish(struct symtab *symtab);
void symtab__free(struct symtab *symtab);

/* Where a search for a symbol goes on. Many run side by side, so that their cache misses overlap. */
struct symbol_place {
	const struct symtab *symtab; /* NULL if there is no address to search for */
	const u32 *slice;            /* may be NULL */
	u64 address;
};

static inline void symbol_place__prefetch(const struct symbol_place *place)
{
	const struct symtab *symtab = place->symtab;
	const u32 *slice = place->slice;

	if (!slice)
		return;
	prefetch(&symtab->symbols.items[slice[0]]);
	prefetch(&symtab->symbols.items[(slice[0] + slice[1] + 1) / 2]);
	prefetch(&symtab->symbols.items[slice[1]]);
}

/* How far an answer holds on both sides of an address. */
struct reach {
	u64 below, above;
};

/* Caches of such answers have a slot for this many addresses. */
#define SPAN_GRANULE 256

static inline struct reach reach_in_granule(u64 offset)
{
	return (struct reach){ offset % SPAN_GRANULE, SPAN_GRANULE - 1 - offset % SPAN_GRANULE };
}

static inline void reach__narrow(struct reach *reach, u64 address, u64 start, u64 end)
{
	reach->below = MIN(reach->below, address - start);
	reach->above = MIN(reach->above, end - 1 - address);
}

const struct symbol *symtab__find(const struct symtab *symtab, u64 address);

/* The same, and narrows `reach` to addresses with the same result. */
const struct symbol *symtab__find_with_reach(const struct symtab *symtab, u64 address, struct reach *reach);

/* Whether a range begins or ends in the middle of a function, so that it cannot be one of whole functions. */
bool symtab__is_cut_by(const struct symtab *symtab, u64 start, u64 end);

/* By its raw or its readable name. Works before symtab__finish() too, which drops aliases. */
const struct symbol *symtab__find_by_name(const struct symtab *symtab, const char *name);
