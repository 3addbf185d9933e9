/* Downloads by build id. The library brings curl and TLS with it, so it is loaded only when a server is named. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/dso.h"

/* The caller frees `path`. err->code is zero when the fault lies with the library, not with the servers. */
int debuginfod__fetch(const struct build_id *id, enum download_kind kind, char **path, struct error *err);

/* For symbol_options: the file from the servers in DEBUGINFOD_URLS, if there are any. */
struct elf_file *debuginfod__download(const struct dso *dso, const struct build_id *id, enum download_kind kind);
