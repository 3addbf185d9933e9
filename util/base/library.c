#include "util/base/library.h"

#include <dlfcn.h>

#include "sonames.inc"

static const struct description {
	const char *name;
	const char *soname;                   /* of the version whose headers the build saw; NULL without them */
	const char *package, *header_package; /* on Debian and Ubuntu */
	const char *purpose;
} libraries[LIBRARY_COUNT] = {
	[LIBRARY_ARCHIVE] = { "libarchive", SONAME_libarchive, "libarchive13", "libarchive-dev", "archives" },
	[LIBRARY_BPF] = { "libbpf", SONAME_libbpf, "libbpf1", "libbpf-dev", "BPF and BTF" },
	[LIBRARY_CAPSTONE] = { "capstone", SONAME_capstone, "libcapstone-dev", "libcapstone-dev", "disassembly" },
	[LIBRARY_CLANG] = { "clang", SONAME_clang, "clang", "clang", "its BPF programs" },
	[LIBRARY_DEBUGINFOD] = { "libdebuginfod", SONAME_libdebuginfod, "libdebuginfod1", "libdebuginfod-dev",
	                         "downloads of debug files" },
	[LIBRARY_JANSSON] = { "jansson", SONAME_jansson, "libjansson4", "libjansson-dev", "files of metrics" },
	[LIBRARY_PFM] = { "libpfm4", SONAME_libpfm4, "libpfm4", "libpfm4-dev", "the CPU vendor's event names" },
	[LIBRARY_SLANG] = { "slang", SONAME_slang, "libslang2", "libslang2-dev", "the terminal browser" },
	[LIBRARY_UNWIND] = { "libunwind", SONAME_libunwind, "libunwind8", "libunwind-dev", "--unwinder=libunwind" },
};

const char *library__name(enum library library)
{
	return libraries[library].name;
}

const char *library__purpose(enum library library)
{
	return libraries[library].purpose;
}

int library__left_out(enum library library, struct error *err)
{
	const struct description *about = &libraries[library];

	return error__set(
		err, "perf needs %s for %s, and was built without it. On Debian or Ubuntu, install %s and build again.",
		about->name, about->purpose, about->header_package);
}

static int explain(const struct description *about, struct error *err)
{
	return error__set(err, "perf needs %s for %s: %s. On Debian or Ubuntu, install %s.", about->name,
	                  about->purpose, dlerror(), about->package);
}

int library__load(enum library library, const struct library_symbol *symbols, size_t count, void *addresses,
                  struct error *err)
{
	const struct description *about = &libraries[library];

	if (!about->soname)
		return library__left_out(library, err);
	if (!*about->soname) /* only the build needed it */
		return 0;

	void *handle = dlopen(about->soname, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return explain(about, err);
	for (size_t i = 0; i < count; i++) {
		const void *address = dlsym(handle, symbols[i].name);

		if (!address)
			return explain(about, err);
		memcpy((char *)addresses + symbols[i].offset, &address, sizeof(address));
	}
	return 0;
}
