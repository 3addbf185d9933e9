#include "util/archive/library.h"

#include <dlfcn.h>

#define SONAME "libarchive.so.13"

static int explain(struct error *err)
{
	return error__set(err, "this command needs libarchive: %s. On Debian or Ubuntu, install libarchive13.",
	                  dlerror());
}

int libarchive__load(struct libarchive *lib, struct error *err)
{
	static const struct {
		const char *name;
		size_t offset;
	} functions[] = {
#define DESCRIBE_FUNCTION(name) { "archive_" #name, offsetof(struct libarchive, name) },
		LIBARCHIVE_FUNCTIONS(DESCRIBE_FUNCTION)
	};
	void *handle = dlopen(SONAME, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return explain(err);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const void *function = dlsym(handle, functions[i].name);

		if (!function)
			return explain(err);
		memcpy((char *)lib + functions[i].offset, &function, sizeof(function));
	}
	return 0;
}

const char *libarchive__reason(const struct libarchive *lib, struct archive *archive)
{
	const char *reason = lib->error_string(archive);

	return reason ? reason : "unknown error";
}
