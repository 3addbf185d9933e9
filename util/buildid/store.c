#include "util/buildid/store.h"

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/kernel-symbols.h"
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

/* Modules load at other addresses each time, so each has its own kallsyms, which say where it was. */
static bool put_module_symbols(const struct dso *dso, char **kallsyms, struct outbuf *out)
{
	auto_free char *name = dso__module_name(dso);
	auto_free char *tag = xasprintf("\t[%s]\n", name);
	const u64 start = running_module_start(&dso->identity, name);

	if (!start || !running_kallsyms(kallsyms))
		return false;
	outbuf__printf(out, "%016" PRIx64 " t " MODULE_START_SYMBOL "%s", start, tag);
	for (const char *end = *kallsyms; (end = strstr(end, tag));) {
		const char *newline = memrchr(*kallsyms, '\n', (size_t)(end - *kallsyms));
		const char *line = newline ? newline + 1 : *kallsyms;

		end += strlen(tag);
		outbuf__put(out, line, (size_t)(end - line));
	}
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
	struct outbuf text = { 0 };
	int result = is_cached(dso, CACHE_PART_KALLSYMS);

	if (!result && dso__running_kallsyms(dso, kallsyms, &text))
		result = store_bytes(dso, CACHE_PART_KALLSYMS, text.data, text.size, err);
	outbuf__free(&text);
	return result;
}

static int store_module(struct dso *dso, char **kallsyms, struct error *err)
{
	const int image = store_image(dso, CACHE_PART_ELF, err);
	const int symbols = image < 0 ? -1 : store_kallsyms(dso, kallsyms, err);

	return symbols ? symbols : image;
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
		return store_kallsyms(dso, kallsyms, err);
	case DSO_MODULE:
		return store_module(dso, kallsyms, err);
	default:
		return 0;
	}
}
