/* A DSO's symbols, and what depends on where they came from: its addresses and the file with its DWARF. */
#include "util/base/error.h"
#include "util/symbol/go-table.h"
#include "util/symbol/kernel-symbols.h"
#include "util/symbol/locate.h"

const struct elf_file *dso__dwarf_file(struct dso *dso)
{
	const enum dso_kind kind = dso->identity.kind;

	if (kind != DSO_FILE && kind != DSO_VDSO && kind != DSO_KERNEL && kind != DSO_MODULE)
		return NULL;

	/* Addresses from kallsyms are not link-time addresses. A module's follow from its symbols, if it is the same
	 * build. */
	if (dso__is_kernel(dso) && (!dso__symbols(dso)->symbols.count ||
	                            (dso->symbol_text && (kind == DSO_KERNEL || !dso->identity.build_id.size))))
		return NULL;
	pthread_mutex_lock(&dso->lock);

	const enum dso_problem problem = dso->problem;
	const struct elf_file *file = dso__image(dso);

	/* A module that kallsyms names does not miss its file. */
	if (dso->symbol_text)
		dso->problem = problem;
	if (!file || !elf_file__has_dwarf(file))
		file = dso__debug_file(dso) && elf_file__has_dwarf(dso->debug) ? dso->debug : NULL;
	pthread_mutex_unlock(&dso->lock);
	return file;
}

static void load_dwz_file(struct dso *dso)
{
	dso->dwz = locate_dwz_file(dso, dso__dwarf_file(dso));
}

const struct elf_file *dso__dwz_file(struct dso *dso)
{
	dso__load_once(dso, &dso->dwz_loaded, load_dwz_file);
	return dso->dwz;
}

size_t dso__extra_files(struct dso *dso, const struct elf_file *files[DSO_MAX_EXTRA_FILES])
{
	size_t count = 0;

	if (dso__debug_file(dso))
		files[count++] = dso->debug;
	if (dso__dwz_file(dso))
		files[count++] = dso->dwz;
	return count;
}

static void load_elf_symbols(struct dso *dso)
{
	const struct elf_file *image = dso__image(dso);
	bool whole = image && elf_file__read_symbols(image, false, &dso->symtab);

	if (!whole && dso__debug_file(dso))
		whole = elf_file__read_symbols(dso->debug, false, &dso->symtab);
	if (!whole && image && (dso->mini_debug = open_mini_debug_info(image)))
		whole = elf_file__read_symbols(dso->mini_debug, false, &dso->symtab);
	if (!whole && dso__go_table(dso)) {
		pclntab__read_symbols(dso__go_table(dso), &dso->symtab);

		/* The table lacks the C code that another linker added. */
		whole = !elf_file__section(image, ".eh_frame", NULL);
	}
	if (image) {
		elf_file__read_symbols(image, true, &dso->symtab);
		elf_file__read_plt(image, &dso->symtab);
	}
	if (whole || image)
		dso->problem = whole || dso->identity.kind == DSO_VDSO ? DSO_FINE : DSO_STRIPPED;
}

static void add_recorded_symbols(struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	for (const struct symbol *each = identity->recorded_symbols;
	     each < identity->recorded_symbols + identity->recorded_count; each++)
		symtab__add(&dso->symtab, each->start, each->size, each->raw_name, BINDING_GLOBAL, each->flags);
	dso->bias = identity->recorded_bias;
	dso->problem = DSO_FINE;
}

static void load_symbols(struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	if (identity->kind == DSO_FILE || identity->kind == DSO_VDSO)
		load_elf_symbols(dso);
	else if (identity->kind == DSO_KERNEL || identity->kind == DSO_MODULE)
		load_kernel_symbols(dso);
	else if (identity->kind == DSO_KSYMBOL)
		symtab__add(&dso->symtab, 0, identity->size, identity->path, BINDING_GLOBAL, 0);
	if (identity->recorded_count && (dso->problem != DSO_FINE || !dso->symtab.symbols.count))
		add_recorded_symbols(dso);
	symtab__finish(&dso->symtab);
	pr_debug("%s: %zu symbols%s", identity->path, dso->symtab.symbols.count,
	         dso->symbol_parts ? " in the first part" : "");
}

const struct symtab *dso__symbols(struct dso *dso)
{
	dso__load_once(dso, &dso->symbols_loaded, load_symbols);
	return &dso->symtab;
}

static void load_symbols_aside(void *dso, UNUSED int thread)
{
	dso__symbols(dso);
}

bool dso__load_symbols_aside(struct dso *dso, struct loop_pool *pool)
{
	return loop_pool__call_helper(pool, load_symbols_aside, dso);
}

bool dso__address_of(struct dso *dso, u64 offset, u64 *address)
{
	if (dso->identity.kind == DSO_FILE || dso->identity.kind == DSO_VDSO) {
		const struct elf_file *layout = dso__image(dso) ? dso->image : dso__debug_file(dso);

		if (layout || !dso->identity.recorded_count)
			return layout && elf_file__address_of(layout, offset, address);
	}
	dso__symbols(dso);
	*address = offset + dso->bias;
	return true;
}
