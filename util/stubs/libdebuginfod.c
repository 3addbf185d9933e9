#include "util/base/library.h"
#include "util/buildid/debuginfod.h"

int debuginfod__fetch(UNUSED const struct build_id *id, UNUSED enum download_kind kind, UNUSED char **path,
                      struct error *err)
{
	return library__left_out(LIBRARY_DEBUGINFOD, err);
}
