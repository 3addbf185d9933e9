#include "util/buildid/debuginfod.h"
#include "util/symbol/locate.h"

struct elf_file *debuginfod__download(const struct dso *dso, const struct build_id *id, enum download_kind kind)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	char *path = NULL;
	struct error err;

	/* A kernel's file is hundreds of megabytes, and kallsyms names its code as well. */
	if (!servers || !*servers || !id->size || dso__is_kernel(dso))
		return NULL;
	if (!debuginfod__fetch(id, kind, &path, &err)) {
		pr_debug("%s: debuginfod: %s", dso->identity.path, path);
		return open_matching(path, id);
	}
	if (err.code)
		pr_debug("%s: debuginfod: %s", dso->identity.path, err.text);
	else
		pr_warning("%s: DEBUGINFOD_URLS is set, but %s", dso->identity.path, err.text);
	return NULL;
}
