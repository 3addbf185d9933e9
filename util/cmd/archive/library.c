#include "util/cmd/archive/library.h"

#include "util/base/library.h"

int libarchive__load(struct libarchive *lib, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { "archive_" #name, offsetof(struct libarchive, name) },
		LIBARCHIVE_FUNCTIONS(DESCRIBE_FUNCTION)
	};

	return library__load(LIBRARY_ARCHIVE, functions, ARRAY_SIZE(functions), lib, err);
}

const char *libarchive__reason(const struct libarchive *lib, struct archive *archive)
{
	return lib->error_string(archive) ?: "unknown error";
}
