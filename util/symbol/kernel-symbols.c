#include "util/symbol/kernel-symbols.h"

#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/cache-lookup.h"
#include "util/symbol/kallsyms-parts.h"
#include "util/symbol/kallsyms.h"
#include "util/sys/kernel.h"

static bool has_running_release(const struct dso_identity *identity)
{
	struct utsname running;

	return identity->os_release && !uname(&running) && !strcmp(identity->os_release, running.release);
}

static void forget_symbols(struct dso *dso)
{
	dso->symtab.symbols.count = 0;
	free(dso->symbol_text);
	dso->symbol_text = NULL;
	dso->symtab.rest = (struct symtab_rest){ 0 };
	kallsyms_parts__delete(dso->symbol_parts);
	dso->symbol_parts = NULL;
}

/* Takes ownership of `text`, which may be NULL. */
static bool take_kallsyms(struct dso *dso, char *text, size_t size, const char *module)
{
	forget_symbols(dso);
	dso->symbol_text = text;
	if (text)
		kallsyms__parse(text, size, module, &dso->symtab);
	return dso->symtab.symbols.count;
}

static char *read_text(const struct dso *dso, const char *path, size_t *size)
{
	char *text = path ? read_file(path, size) : NULL;

	if (!text)
		return NULL;
	pr_debug("%s: reading %s", dso->name, path);
	mend_line_ends(text, *size);
	return text;
}

static bool read_kallsyms(struct dso *dso, const char *path, const char *module)
{
	size_t size = 0;
	char *text = read_text(dso, path, &size);

	return take_kallsyms(dso, text, size, module);
}

static bool read_cached_kallsyms(struct dso *dso, const char *path)
{
	const char *anchor = dso->identity.anchor_symbol;
	struct kallsyms_parts *parts = path && anchor ? kallsyms_parts__open(path, anchor, KALLSYMS_PART_SIZE) : NULL;
	size_t size;

	if (!parts)
		return read_kallsyms(dso, path, NULL);
	pr_debug("%s: reading %s in parts", dso->name, path);

	char *text = kallsyms_parts__first_text(parts, &size);
	const bool has_symbols = take_kallsyms(dso, text, size, NULL);

	dso->symbol_parts = parts;
	kallsyms_parts__attach(parts, &dso->symtab);
	return has_symbols;
}

/* KASLR moves the kernel at each boot. The recording says where one symbol was. */
static bool anchor(struct dso *dso, const char *name, u64 offset)
{
	vec_for_each(symbol, &dso->symtab.symbols) {
		if (!strcmp(symbol->raw_name, name)) {
			dso->bias = symbol->start - offset;
			return true;
		}
	}
	return false;
}

static bool anchor_kernel(struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	return identity->load_address && identity->anchor_symbol &&
	       anchor(dso, identity->anchor_symbol, identity->load_address);
}

static bool read_elf(struct dso *dso)
{
	forget_symbols(dso);
	if (dso__image(dso) && elf_file__read_symbols(dso->image, false, &dso->symtab))
		return true;
	return !dso->options->ignore_vmlinux && dso__debug_file(dso) &&
	       elf_file__read_symbols(dso->debug, false, &dso->symtab);
}

bool is_running_kernel(const struct dso_identity *identity)
{
	struct build_id running;

	return identity->build_id.size ? kernel__build_id(&running) && build_id__equal(&running, &identity->build_id)
	                               : has_running_release(identity);
}

/* The kernel takes longer to print its symbols than most reports take in all, so the next one gets a copy. */
static bool read_running_kallsyms(struct dso *dso, bool may_be_of_another_boot)
{
	const char *cache = dso->options->buildid_dir;
	struct build_id running;
	const bool uses_cache = may_be_of_another_boot && cache && kernel__build_id(&running);
	auto_free char *cached = uses_cache ? cache__find(cache, &running, CACHE_PART_KALLSYMS) : NULL;
	size_t size = 0;

	if (read_cached_kallsyms(dso, cached))
		return true;

	char *text = read_text(dso, RUNNING_KALLSYMS, &size);

	if (uses_cache && dso->options->keep_kallsyms && text && kallsyms__address_of(text, "_stext"))
		dso->options->keep_kallsyms(cache, &running, text, size);
	return take_kallsyms(dso, text, size, NULL);
}

static bool read_running_kernel(struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;
	const bool same_build = is_running_kernel(identity);

	/* A recording that lost its header names no kernel, but a randomized address is as good as a name. */
	if (!same_build && (identity->build_id.size || identity->os_release))
		return false;
	if (!read_running_kallsyms(dso, same_build) || !identity->load_address) {
		dso->problem = DSO_RESTRICTED;
		return false;
	}
	return anchor_kernel(dso) && (same_build || !dso->bias);
}

static bool load_kernel(struct dso *dso)
{
	const struct symbol_options *options = dso->options;
	auto_free char *cached = cache__find(options->buildid_dir, &dso->identity.build_id, CACHE_PART_KALLSYMS);

	/* What the user names is taken at its word, even when nothing can anchor it. */
	if (options->kallsyms && read_kallsyms(dso, options->kallsyms, NULL)) {
		anchor_kernel(dso);
		return true;
	}
	if (options->kallsyms)
		pr_warning("%s has no kernel symbols with addresses, so it is not used for them. Copy /proc/kallsyms "
		           "as root.",
		           options->kallsyms);
	if (read_elf(dso) && (anchor_kernel(dso) || options->vmlinux))
		return true;
	return (read_cached_kallsyms(dso, cached) && anchor_kernel(dso)) || read_running_kernel(dso);
}

char *dso__module_name(const struct dso *dso)
{
	return xstrndup(dso->name + 1, strcspn(dso->name + 1, "]"));
}

u64 running_module_start(const struct dso_identity *identity, const char *name)
{
	kernel_modules modules = { 0 };
	struct build_id running;
	u64 start = 0;

	kernel__modules(&modules);
	vec_for_each(module, &modules) {
		if (!strcmp(module->name, name))
			start = module->start;
	}
	kernel_modules__free(&modules);
	if (identity->build_id.size)
		return kernel__module_build_id(name, &running) && build_id__equal(&running, &identity->build_id) ? start
		                                                                                                 : 0;
	return start == identity->load_address && has_running_release(identity) ? start : 0;
}

static bool load_module(struct dso *dso)
{
	auto_free char *name = dso__module_name(dso);
	auto_free char *cached = cache__find(dso->options->buildid_dir, &dso->identity.build_id, CACHE_PART_KALLSYMS);

	dso->bias = dso->identity.load_address;
	if (read_kallsyms(dso, dso->options->kallsyms, name))
		return true;
	if (read_kallsyms(dso, cached, name) && anchor(dso, MODULE_START_SYMBOL, 0))
		return true;
	dso->bias = running_module_start(&dso->identity, name);
	if (dso->bias && read_kallsyms(dso, RUNNING_KALLSYMS, name))
		return true;
	dso->bias = 0;
	return read_elf(dso);
}

void load_kernel_symbols(struct dso *dso)
{
	if (dso->identity.kind == DSO_KERNEL ? load_kernel(dso) : load_module(dso)) {
		dso->problem = DSO_FINE;
		return;
	}
	forget_symbols(dso);
	dso->bias = 0;
	if (dso->problem == DSO_FINE)
		dso->problem = DSO_MISSING;
}
