/* Only the demanglers are wanted: the rest of libiberty declares names that we use too. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <stddef.h>

#include <libiberty/demangle.h>

#include "util/base/text.h"
#include "util/symbol/decoders.h"
#include "util/symbol/symtab.h"

#define SYMBOLS_PER_JOB 256

/* The C++ demangler gives up at 1,024 characters to spare the stack, but templates often make longer names. */
#define LONGEST_CXX_NAME (8 * KIB)
#define RUST_HASH_LENGTH 16

/* The D demangler calls this. libiberty's own would bring a second xmalloc() with it. */
void *xrealloc(void *block, size_t size);
void *xrealloc(void *block, size_t size)
{
	return xreallocarray(block, 1, size ?: 1);
}

/* Legacy Rust names look like C++, but may hold dots, and end in "17h", a hash and "E". Zero for any other name. */
static size_t legacy_rust_length(const char *name)
{
	for (const char *mark = name; (mark = strstr(mark, "17h")); mark++) {
		const char *hash = mark + strlen("17h"), *end = hash + strspn(hash, "0123456789abcdef");

		if (end - hash == RUST_HASH_LENGTH && *end == 'E' && strchr(".@", end[1]))
			return (size_t)(end + 1 - name);
	}
	return 0;
}

/* LLVM marks the local functions that it exports with ".llvm." and a number, which differs from build to build. */
static char *append_suffix(char *readable, const char *suffix)
{
	const char *mark = strstr(suffix, ".llvm."), *rest = mark ? mark + strlen(".llvm.") : "";
	char *whole = xasprintf("%s%.*s%s", readable, (int)(mark ? (size_t)(mark - suffix) : strlen(suffix)), suffix,
	                        rest + strspn(rest, "0123456789"));

	free(readable);
	return whole;
}

/* libiberty's D has the parameters, and after them attributes such as " const". */
static char *demangle_d(const char *name)
{
	char *readable = dlang_demangle(name, DMGL_NO_OPTS), *at = readable ? strrchr(readable, ')') : NULL;

	if (!at || strchr(at, '.'))
		return readable;
	for (int depth = 1; depth && at > readable;) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	if (at > readable && at[-1] != '!')
		*at = '\0';
	return readable;
}

static char *demangle_cxx(const char *name)
{
	/* "_ZGV" also starts the names of vector functions, which are not C++ and not worth loading LLVM for. */
	return cplus_demangle_v3(name, DMGL_NO_RECURSE_LIMIT)
	               ?: starts_with(name, "_ZGV") ? NULL
	                                            : demangle_by_llvm(name);
}

char *demangle_signature(const char *name)
{
	return cplus_demangle_v3(name, DMGL_PARAMS | DMGL_RET_DROP);
}

char *demangle_ada(const char *name)
{
	const size_t length = strcspn(name, ".@");
	auto_free char *mangled = xstrndup(name, length);
	/* libiberty allots room for one attribute, such as "SR" for 'Read, but decodes any number of them. */
	const char *attribute = strchr(mangled, 'S');
	char *readable = attribute && strchr(attribute + 1, 'S') ? NULL : ada_demangle(mangled, DMGL_NO_OPTS);

	if (readable && *readable != '<')
		return append_suffix(readable, name + length);
	free(readable);
	return demangle(name);
}

char *demangle(const char *name)
{
	if (*name != '_')
		return *name == 'c' ? demangle_ocaml(name) : *name == 'L' ? demangle_java(name) : NULL;
	if (name[1] != 'Z' && name[1] != 'R' && name[1] != 'D')
		return NULL;

	/* Version and PLT marks follow an '@', and a compiler's clone marks, such as ".cold", follow a '.'. */
	const size_t rust_length = name[1] == 'Z' ? legacy_rust_length(name) : 0;
	const size_t length = rust_length ? rust_length : strcspn(name, ".@");
	auto_free char *mangled = xstrndup(name, length);
	char *readable = rust_length || name[1] == 'R' ? rust_demangle(mangled, DMGL_NO_OPTS) : NULL;

	if (!readable && name[1] != 'R' && length <= LONGEST_CXX_NAME)
		readable = name[1] == 'D' ? demangle_d(mangled) : demangle_cxx(mangled);
	return readable && name[length] ? append_suffix(readable, name + length) : readable;
}

const char *symbol__demangle(const struct symbol *symbol)
{
	char *readable = (symbol->flags & SYMBOL_ADA ? demangle_ada : demangle)(symbol->raw_name);
	const char *name = readable ? readable : symbol->raw_name, *winner = NULL;

	if (__atomic_compare_exchange_n(&((struct symbol *)symbol)->name, &winner, name, false, __ATOMIC_ACQ_REL,
	                                __ATOMIC_ACQUIRE))
		return name;
	free(readable);
	return winner;
}

static void demangle_some(void *context, size_t first, size_t end)
{
	const symbol_list *symbols = context;

	for (size_t i = first; i < end; i++) {
		symbols__prefetch(symbols->items[MIN(i + 16, symbols->count - 1)],
		                  symbols->items[MIN(i + 8, symbols->count - 1)]);
		symbol__name(symbols->items[i]);
	}
}

void symbols__demangle(const symbol_list *symbols, struct loop_pool *pool)
{
	parallel_for(pool, symbols->count, SYMBOLS_PER_JOB, demangle_some, (void *)symbols);
}

void symbol__release(struct symbol *symbol)
{
	if (symbol->name != symbol->raw_name)
		free((char *)symbol->name);
}
