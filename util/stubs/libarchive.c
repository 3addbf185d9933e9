#include "util/base/library.h"
#include "util/cmd/archive/archive.h"

int archive__choose_binaries(UNUSED const char *named, UNUSED const struct session_options *options,
                             UNUSED struct dsos *dsos, UNUSED binary_vec *binaries, struct error *err)
{
	return library__left_out(LIBRARY_ARCHIVE, err);
}

int archive__write(UNUSED const struct archive_request *request, struct error *err)
{
	return library__left_out(LIBRARY_ARCHIVE, err);
}

int archive__unpack(UNUSED const char *path, UNUSED const char *cache, UNUSED bool force, struct error *err)
{
	return library__left_out(LIBRARY_ARCHIVE, err);
}
