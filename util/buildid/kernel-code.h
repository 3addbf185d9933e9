/* Keeps the running kernel's code in the build-id cache, for annotating without root, after a reboot or elsewhere. */
#pragma once

#include "util/base/error.h"

/* From /proc/kcore, as it is patched now. */
int cache__add_kcore(const char *directory, struct error *err);

/* Fails for the image of another kernel. */
int cache__add_vmlinux(const char *directory, const char *path, struct error *err);
