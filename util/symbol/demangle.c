/* Only the demanglers are wanted: the rest of libiberty declares names that we use too. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <stddef.h>

#include <libiberty/demangle.h>

#include "util/base/text.h"
#include "util/base/workers.h"
#include "util/symbol/symtab.h"

#define SYMBOLS_PER_JOB 256

/* The C++ demangler gives up at 1,024 characters to spare the stack, but templates often make longer names. */
#define LONGEST_CXX_NAME (8 * KIB)
#define RUST_HASH_LENGTH 16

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

char *demangle(const char *name)
{
	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return NULL;

	/* Version and PLT marks follow an '@', and a compiler's clone marks, such as ".cold", follow a '.'. */
	const size_t rust_length = name[1] == 'Z' ? legacy_rust_length(name) : 0;
	const size_t length = rust_length ? rust_length : strcspn(name, ".@");
	auto_free char *mangled = xstrndup(name, length);
	char *readable = rust_length || name[1] == 'R' ? rust_demangle(mangled, DMGL_NO_OPTS) : NULL;

	if (!readable && length <= LONGEST_CXX_NAME)
		readable = cplus_demangle_v3(mangled, DMGL_NO_RECURSE_LIMIT);
	return readable && name[length] ? append_suffix(readable, name + length) : readable;
}

const char *symbol__demangle(const struct symbol *symbol)
{
	char *readable = demangle(symbol->raw_name);
	const char *name = readable ? readable : symbol->raw_name, *winner = NULL;

	if (__atomic_compare_exchange_n(&((struct symbol *)symbol)->name, &winner, name, false, __ATOMIC_ACQ_REL,
	                                __ATOMIC_ACQUIRE))
		return name;
	free(readable);
	return winner;
}

static void demangle_some(void *context, size_t job)
{
	const symbol_list *symbols = context;

	for (size_t i = job * SYMBOLS_PER_JOB; i < MIN((job + 1) * SYMBOLS_PER_JOB, symbols->count); i++)
		symbol__name(symbols->items[i]);
}

void symbols__demangle(const symbol_list *symbols, int threads)
{
	parallel_for(threads, ALIGN_UP(symbols->count, SYMBOLS_PER_JOB) / SYMBOLS_PER_JOB, demangle_some,
	             (void *)symbols);
}

void symbol__release(struct symbol *symbol)
{
	if (symbol->name != symbol->raw_name)
		free((char *)symbol->name);
}
