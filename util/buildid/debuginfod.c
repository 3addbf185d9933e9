#include "util/buildid/debuginfod.h"

#include <elfutils/debuginfod.h>

#include "util/base/library.h"

#define DEBUGINFOD_FUNCTIONS(F) F(begin) F(end) F(find_debuginfo) F(find_executable)

struct debuginfod {
#define DECLARE_FUNCTION(name) typeof(debuginfod_##name) *name;
	DEBUGINFOD_FUNCTIONS(DECLARE_FUNCTION)
};

int debuginfod__fetch(const struct build_id *id, enum download_kind kind, char **path, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { "debuginfod_" #name, offsetof(struct debuginfod, name) },
		DEBUGINFOD_FUNCTIONS(DESCRIBE_FUNCTION)
	};
	struct debuginfod lib;

	if (library__load(LIBRARY_DEBUGINFOD, functions, ARRAY_SIZE(functions), &lib, err))
		return -1;

	typeof(lib.find_debuginfo) find = kind == DOWNLOAD_DEBUG ? lib.find_debuginfo : lib.find_executable;
	debuginfod_client *client = lib.begin();

	if (!client)
		return error__set(err, "libdebuginfod does not start.");

	auto_close const int fd = find(client, id->bytes, id->size, path);

	lib.end(client);
	if (fd >= 0)
		return 0;
	error__format(err, -fd, "%s", strerror(-fd));
	return -1;
}
