#include "util/symbol/symtab.h"

#include "util/base/sort.h"
#include "util/base/text.h"

/* How many symbols may start inside another before a look-up stops finding the outer one. */
#define DEEPEST_NESTING 16

#define NAMES_AHEAD 24
#define USUAL_MANGLED_SIZE 192

/* Lower for a name that people are likelier to call. The vDSO's prefix tells its functions from their callers in libc.
 */
static size_t obscurity(const struct symbol *symbol)
{
	const char *name = symbol->raw_name, *version = strchr(name, '@');
	const bool is_obsolete = (symbol->flags & SYMBOL_OBSOLETE) || (version && version[1] != '@');

	if (starts_with(name, "__vdso_"))
		return 0;
	return 1 + 4 * strspn(name, "_") + (is_obsolete ? 2 : 0) + !!version;
}

/* Among names for one address, people know the sized, plain, current and public one best. */
bool symbol__is_better_name(const struct symbol *challenger, const struct symbol *holder)
{
	/* Some linkers label stubs in their own way, or move an IFUNC's symbol to its stub. */
	if ((challenger->flags ^ holder->flags) & SYMBOL_STUB)
		return challenger->flags & SYMBOL_STUB;
	if ((challenger->flags ^ holder->flags) & SYMBOL_SIZELESS)
		return holder->flags & SYMBOL_SIZELESS;

	/* As in kallsyms, where section markers come before the function that starts the section. */
	if (challenger->flags & SYMBOL_SIZELESS)
		return true;

	const char *name = challenger->raw_name, *held = holder->raw_name;

	if (obscurity(challenger) != obscurity(holder))
		return obscurity(challenger) < obscurity(holder);

	/* A C library's weak aliases, such as open and open64. After them, clone marks such as ".localalias". */
	if (challenger->binding == BINDING_WEAK && holder->binding == BINDING_WEAK && *name != '_')
		return strlen(name) != strlen(held) ? strlen(name) < strlen(held) : strcmp(name, held) < 0;
	if (*(after_prefix(name, held) ?: "") == '.' || *(after_prefix(held, name) ?: "") == '.')
		return strlen(name) < strlen(held);

	if (challenger->binding != holder->binding)
		return challenger->binding > holder->binding;
	if (starts_with(name, "__"))
		return strlen(name) > strlen(held);

	/* Of folded functions, the debug information describes the first or, where rustc merged them, the least name.
	 */
	return *name == '_' && (name[1] == 'R' || strstr(name, "17h")) && strcmp(name, held) < 0;
}

static void sort_by_start(struct symtab *symtab)
{
	const size_t count = symtab->symbols.count;
	struct symbol *unsorted = symtab->symbols.items;
	size_t in_order = 1;

	while (in_order < count && unsorted[in_order - 1].start <= unsorted[in_order].start)
		in_order++;
	if (in_order >= count)
		return;

	auto_free struct keyed *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ unsorted[i].start, i };
	sort_keyed(order, count);
	symtab->symbols.items = xreallocarray(NULL, count, sizeof(*unsorted));
	symtab->symbols.capacity = count;
	for (size_t i = 0; i < count; i++)
		symtab->symbols.items[i] = unsorted[order[i].value];
	free(unsorted);
}

static u64 start_of(const void *symbols, size_t index)
{
	return ((const struct symbol *)symbols)[index].start;
}

static void build_index(struct symtab *symtab)
{
	u64 covered_until = 0;

	vec_for_each(symbol, &symtab->symbols) {
		symbol->is_nested = symbol->start < covered_until;
		covered_until = MAX(covered_until, symbol->start + MIN(symbol->size, ~symbol->start));
	}
	slices__build(&symtab->slices, symtab->symbols.items, symtab->symbols.count, start_of);
}

static void add_alias(struct symbol *holder, const struct symbol *alias)
{
	const bool differs = ((holder->flags | alias->flags) & SYMBOL_SIZELESS) == 0 &&
	                     strcmp(holder->raw_name, alias->raw_name) != 0;
	const u8 shared = differs ? SYMBOL_SHARED : holder->flags & SYMBOL_SHARED;

	/* Most are one name in both .symtab and .dynsym. */
	if (!differs && !(alias->flags & SYMBOL_SIZELESS) && alias->flags == (holder->flags & ~SYMBOL_SHARED) &&
	    alias->binding == holder->binding)
		return;
	if (symbol__is_better_name(alias, holder))
		*holder = *alias;
	holder->flags |= shared;
}

void symtab__finish(struct symtab *symtab)
{
	size_t kept = 0;
	u64 covered_until = 0;

	sort_by_start(symtab);

	const struct symbol *end = symtab->symbols.count ? symtab->symbols.items + symtab->symbols.count : NULL;

	vec_for_each(symbol, &symtab->symbols) {
		struct symbol *previous = kept ? &symtab->symbols.items[kept - 1] : NULL;

		/* Only aliases have their names read, each a cache miss. */
		if (end - symbol > NAMES_AHEAD && symbol[NAMES_AHEAD].start == symbol[NAMES_AHEAD - 1].start) {
			for (size_t at = 0; at < USUAL_MANGLED_SIZE; at += 64) {
				prefetch(symbol[NAMES_AHEAD - 1].raw_name + at);
				prefetch(symbol[NAMES_AHEAD].raw_name + at);
			}
		}
		if (previous && previous->start == symbol->start) {
			add_alias(previous, symbol);
		} else if (!(symbol->flags & SYMBOL_SIZELESS) || symbol->start >= covered_until) {
			if (previous && (previous->flags & SYMBOL_SIZELESS))
				previous->size = (u32)MIN(previous->size, symbol->start - previous->start);
			symtab->symbols.items[kept++] = *symbol;
		}
		if (!(symbol->flags & SYMBOL_SIZELESS))
			covered_until = MAX(covered_until, symbol->start + symbol->size);
	}
	symtab->symbols.count = kept;
	build_index(symtab);
}

void symtab__free(struct symtab *symtab)
{
	vec_for_each(symbol, &symtab->symbols)
		symbol__release(symbol);
	vec_free(&symtab->symbols);
	slices__free(&symtab->slices);
	arena__free(&symtab->names);
}

static inline const struct symbol *find(const struct symtab *symtab, u64 address, struct reach *reach)
{
	symtab = symtab__part_at(symtab, address);

	const struct symbol *symbols = symtab->symbols.items;
	const u32 *slice = slices__find(&symtab->slices, address);

	if (!slice) {
		reach__narrow(reach, address, 0,
		              symtab->symbols.count ? symbols->start
		              : symtab->rest.parts  ? symtab->rest.start
		                                    : 0);
		return NULL;
	}

	size_t low = slice[0];

	for (size_t length = slice[1] - low + 1; length > 1; length -= length / 2)
		low += symbols[low + length / 2].start <= address ? length / 2 : 0;

	const u64 end = symbols[low].start + symbols[low].size;
	const u64 next = low + 1 < symtab->symbols.count ? symbols[low + 1].start : address + 1;

	if (likely(address - symbols[low].start < symbols[low].size)) {
		reach__narrow(reach, address, symbols[low].start, MIN(end, next));
		return &symbols[low];
	}
	reach__narrow(reach, address, symbols[low].is_nested ? address : end,
	              symbols[low].is_nested ? address + 1 : next);
	for (const struct symbol *symbol = &symbols[low]; &symbols[low] - symbol <= DEEPEST_NESTING; symbol--) {
		if (address - symbol->start < symbol->size)
			return symbol;
		if (!symbol->is_nested)
			break;
	}
	return NULL;
}

const struct symbol *symtab__find(const struct symtab *symtab, u64 address)
{
	return find(symtab, address, &(struct reach){ 0 });
}

const struct symbol *symtab__find_with_reach(const struct symtab *symtab, u64 address, struct reach *reach)
{
	return find(symtab, address, reach);
}

bool symtab__is_cut_by(const struct symtab *symtab, u64 start, u64 end)
{
	const struct symbol *first = symtab__find(symtab, start), *last = symtab__find(symtab, end - 1);

	if (first && first->start != start)
		return true;
	return last && !(last->flags & SYMBOL_SIZELESS) && last->start + last->size != end;
}

const struct symbol *symtab__find_by_name(const struct symtab *symtab, const char *name)
{
	const struct symbol *found = NULL;

	vec_for_each(symbol, &symtab->symbols) {
		if (!strcmp(symbol->raw_name, name) && (!found || symbol->binding > found->binding))
			found = symbol;
	}
	for (size_t i = 0; !found && i < symtab->symbols.count; i++) {
		auto_free char *readable = demangle(symtab->symbols.items[i].raw_name);

		if (readable && !strcmp(readable, name))
			found = &symtab->symbols.items[i];
	}
	return found;
}
