/* Downloads by build id. The library brings curl and TLS with it, so it is loaded only when a server is named. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "util/base/error.h"
#include "util/symbol/locate.h"

#define LIBRARY "libdebuginfod.so.1"
#define library_function(library, name) ((typeof(&name))dlsym(library, #name))

struct elf_file *download_matching(const struct dso *dso, const struct build_id *id, enum download_kind kind)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	/* A kernel's file is hundreds of megabytes, and kallsyms names its code as well. */
	if (!servers || !*servers || !id->size || !dso->options->may_download || dso__is_kernel(dso))
		return NULL;

	/* It stays loaded: its dependencies do not survive being unloaded. */
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);

	if (!library) {
		pr_warning("%s: DEBUGINFOD_URLS is set, but " LIBRARY " cannot be loaded. Install libdebuginfod1.",
		           dso->identity.path);
		return NULL;
	}

	typeof(&debuginfod_find_debuginfo) find = kind == DOWNLOAD_DEBUG
	                                                  ? library_function(library, debuginfod_find_debuginfo)
	                                                  : library_function(library, debuginfod_find_executable);
	debuginfod_client *client = library_function(library, debuginfod_begin)();
	char *path = NULL;
	auto_close const int fd = client ? find(client, id->bytes, id->size, &path) : -ENOMEM;

	pr_debug("%s: debuginfod: %s", dso->identity.path, fd < 0 ? strerror(-fd) : path);
	if (client)
		library_function(library, debuginfod_end)(client);
	dlclose(library);
	return fd < 0 ? NULL : open_matching(path, id);
}
