#include "util/buildid/store.h"

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/runtime/table/table.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/kernel-symbols.h"
#include "util/sys/kernel.h"

static bool is_cached(const struct dso *dso, const char *part)
{
	auto_free char *path = cache__find(dso->options->buildid_dir, &dso->identity.build_id, part);

	return path;
}

static bool is_cached_whole(const struct dso *dso, const char *part)
{
	auto_ptr(elf_file) file = cache__open(dso->options->buildid_dir, &dso->identity.build_id, part, NULL);

	return file;
}

/* From the mapping that was checked against the id, whatever has happened to the path since. */
static int store_elf(const struct dso *dso, const char *part, const struct elf_file *file, struct error *err)
{
	if (!file)
		return 0;
	return cache__add_elf(dso->options->buildid_dir, &dso->identity.build_id, dso->identity.path, part, file, err)
	               ?: 1;
}

/* For a module or a vDSO, which is slow to get at and has only one form. */
static int store_once(struct dso *dso, const char *part, struct error *err)
{
	return is_cached_whole(dso, part) ? 1 : store_elf(dso, part, dso__image(dso), err);
}

/* A debug file is large, so it is stored only in the place of a damaged one. */
static int store_file(struct dso *dso, struct error *err)
{
	if (is_cached(dso, CACHE_PART_DEBUG) && !is_cached_whole(dso, CACHE_PART_DEBUG) &&
	    store_elf(dso, CACHE_PART_DEBUG, dso__debug_file(dso), err) < 0)
		return -1;
	return store_elf(dso, CACHE_PART_ELF, dso__image(dso), err);
}

static const char *running_kallsyms(char **kallsyms)
{
	if (!*kallsyms)
		*kallsyms = read_file(RUNNING_KALLSYMS, NULL);
	return *kallsyms && kallsyms__address_of(*kallsyms, "_stext") ? *kallsyms : NULL;
}

/* Modules load at other addresses each time, so each has its own kallsyms, which say where it was. */
static bool put_module_symbols(const struct dso *dso, char **kallsyms, struct outbuf *out)
{
	auto_free char *name = dso__module_name(dso);
	auto_free char *tag = xasprintf("\t[%s]\n", name);
	const u64 start = running_module_start(&dso->identity, name);

	if (!start || !running_kallsyms(kallsyms))
		return false;

	auto_outbuf struct outbuf lines = { 0 };

	outbuf__printf(&lines, "%016" PRIx64 " t " MODULE_START_SYMBOL "%s", start, tag);
	for (const char *end = *kallsyms; (end = strstr(end, tag));) {
		const char *newline = memrchr(*kallsyms, '\n', (size_t)(end - *kallsyms));
		const char *line = newline ? newline + 1 : *kallsyms;

		end += strlen(tag);
		outbuf__put(&lines, line, (size_t)(end - line));
	}
	outbuf__printf(out, KALLSYMS_SIZE_LINE "%zu\n", lines.size);
	outbuf__put(out, lines.data, lines.size);
	return true;
}

bool dso__running_kallsyms(const struct dso *dso, char **kallsyms, struct outbuf *out)
{
	struct build_id running;

	if (dso->identity.kind == DSO_MODULE)
		return put_module_symbols(dso, kallsyms, out);
	if (!kernel__build_id(&running) || !build_id__equal(&running, &dso->identity.build_id) ||
	    !running_kallsyms(kallsyms))
		return false;
	outbuf__puts(out, *kallsyms);
	return true;
}

static int store_kallsyms(const struct dso *dso, char **kallsyms, struct error *err)
{
	auto_outbuf struct outbuf text = { 0 };
	int result = is_cached(dso, CACHE_PART_KALLSYMS);

	if (!result && dso__running_kallsyms(dso, kallsyms, &text))
		result = cache__add_text(dso->options->buildid_dir, &dso->identity.build_id, dso->identity.path,
		                         CACHE_PART_KALLSYMS, text.data, text.size, err)
		                 ?: 1;
	return result;
}

static int store_module(struct dso *dso, char **kallsyms, struct error *err)
{
	const int image = store_once(dso, CACHE_PART_ELF, err);
	const int symbols = image < 0 ? -1 : store_kallsyms(dso, kallsyms, err);

	return symbols ? symbols : image;
}

/* Only other programs need it: a recording holds the table. Each piece of a recording has more of it. */
static int store_table(struct dso *dso, struct error *err)
{
	auto_outbuf struct outbuf file = { 0 };

	if (!dso__table_length(dso))
		return 0;
	dso__put_table_elf(dso, &file);
	return cache__add_text(dso->options->buildid_dir, &dso->identity.build_id, dso->identity.path, CACHE_PART_ELF,
	                       file.data, file.size, err)
	               ?: 1;
}

int dso__store(struct dso *dso, char **kallsyms, struct error *err)
{
	if (!dso->options->buildid_dir || !dso->identity.build_id.size)
		return 0;
	switch (dso->identity.kind) {
	case DSO_FILE:
		return store_file(dso, err);
	case DSO_TABLE:
		return store_table(dso, err);
	case DSO_VDSO:
		return store_once(dso, CACHE_PART_VDSO, err);
	case DSO_KERNEL:
		return store_kallsyms(dso, kallsyms, err);
	case DSO_MODULE:
		return store_module(dso, kallsyms, err);
	default:
		return 0;
	}
}
