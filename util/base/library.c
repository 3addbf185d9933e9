#include "util/base/library.h"

#include <dlfcn.h>

static int explain(const struct library *library, struct error *err)
{
	return error__set(err, "this command needs %s: %s. On Debian or Ubuntu, install %s.", library->name, dlerror(),
	                  library->package);
}

int library__load(const struct library *library, void *addresses, struct error *err)
{
	void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return explain(library, err);
	for (size_t i = 0; i < library->symbol_count; i++) {
		const void *address = dlsym(handle, library->symbols[i].name);

		if (!address)
			return explain(library, err);
		memcpy((char *)addresses + library->symbols[i].offset, &address, sizeof(address));
	}
	return 0;
}
