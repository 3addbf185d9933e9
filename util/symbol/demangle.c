/* Only the demanglers are wanted: the rest of libiberty declares names that we use too. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <stddef.h>

#include <libiberty/demangle.h>

#include "util/base/text.h"
#include "util/symbol/symtab.h"

char *demangle(const char *name)
{
	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return NULL;

	/* Version and PLT marks follow an '@', and a compiler's clone marks, such as ".cold", follow a '.'. */
	const size_t length = strcspn(name, "@");
	auto_free char *mangled = xstrndup(name, length);
	char *readable = rust_demangle(mangled, DMGL_NO_OPTS);
	const char *suffix = name + length;

	if (!readable) {
		suffix = name + strcspn(name, ".@");
		mangled[suffix - name] = '\0';
		readable = cplus_demangle_v3(mangled, DMGL_NO_OPTS);
	}
	if (!readable || !*suffix)
		return readable;

	char *whole = xasprintf("%s%s", readable, suffix);

	free(readable);
	return whole;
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

void symbol__release(struct symbol *symbol)
{
	if (symbol->name != symbol->raw_name)
		free((char *)symbol->name);
}
