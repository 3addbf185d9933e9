/* Downloads by build id. The library brings curl and TLS with it, so it is loaded only when a server is named. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/locate.h"

/* The caller frees `path`. err->code is zero when the fault lies with the library, not with the servers. */
int debuginfod__fetch(const struct build_id *id, enum download_kind kind, char **path, struct error *err);
