#include "util/symbol/store.h"

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/locate.h"
#include "util/sys/kernel.h"

static bool is_cached(const struct dso *dso, const char *part)
{
	auto_free char *path = cache__find(dso->options->buildid_dir, &dso->identity.build_id, part);

	return path;
}

static int store_bytes(const struct dso *dso, const char *part, const void *bytes, size_t size, struct error *err)
{
	return cache__add_bytes(dso->options->buildid_dir, &dso->identity.build_id, dso->identity.path, part, bytes,
	                        size, err)
	               ? -1
	               : 1;
}

/* From the mapping that was checked against the id, whatever has happened to the path since. */
static int store_image(struct dso *dso, const char *part, struct error *err)
{
	if (is_cached(dso, part))
		return 1;

	const struct elf_file *image = dso__image(dso);

	return image ? store_bytes(dso, part, image->bytes, image->size, err) : 0;
}

static const char *running_kallsyms(char **kallsyms)
{
	if (!*kallsyms)
		*kallsyms = read_file(RUNNING_KALLSYMS, NULL);
	return *kallsyms && kallsyms__address_of(*kallsyms, "_stext") ? *kallsyms : NULL;
}

static int store_kernel(const struct dso *dso, char **kallsyms, struct error *err)
{
	struct build_id running;

	if (is_cached(dso, CACHE_PART_KALLSYMS))
		return 1;
	if (!kernel__build_id(&running) || !build_id__equal(&running, &dso->identity.build_id) ||
	    !running_kallsyms(kallsyms))
		return 0;
	return store_bytes(dso, CACHE_PART_KALLSYMS, *kallsyms, strlen(*kallsyms), err);
}

/* Modules load at other addresses each time, so each has its own kallsyms, which say where it was. */
static int store_module(struct dso *dso, char **kallsyms, struct error *err)
{
	const int image = store_image(dso, CACHE_PART_ELF, err);
	auto_free char *name = dso__module_name(dso);
	const u64 start = running_module_start(&dso->identity, name);

	if (image < 0 || is_cached(dso, CACHE_PART_KALLSYMS))
		return image < 0 ? -1 : 1;
	if (!start || !running_kallsyms(kallsyms))
		return image;

	auto_free char *tag = xasprintf("\t[%s]\n", name);
	struct outbuf lines = { 0 };

	outbuf__printf(&lines, "%016" PRIx64 " t " MODULE_START_SYMBOL "%s", start, tag);
	for (const char *end = *kallsyms; (end = strstr(end, tag));) {
		const char *newline = memrchr(*kallsyms, '\n', (size_t)(end - *kallsyms));
		const char *line = newline ? newline + 1 : *kallsyms;

		end += strlen(tag);
		outbuf__put(&lines, line, (size_t)(end - line));
	}

	const int result = store_bytes(dso, CACHE_PART_KALLSYMS, lines.data, lines.size, err);

	outbuf__free(&lines);
	return result;
}

int dso__store(struct dso *dso, char **kallsyms, struct error *err)
{
	if (!dso->options->buildid_dir || !dso->identity.build_id.size)
		return 0;
	switch (dso->identity.kind) {
	case DSO_FILE:
		return store_image(dso, CACHE_PART_ELF, err);
	case DSO_VDSO:
		return store_image(dso, CACHE_PART_VDSO, err);
	case DSO_KERNEL:
		return store_kernel(dso, kallsyms, err);
	case DSO_MODULE:
		return store_module(dso, kallsyms, err);
	default:
		return 0;
	}
}
