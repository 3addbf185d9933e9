#pragma once

#include "util/base/base.h"

/* A heap copy of the vDSO that the running kernel gives 32-bit x86 processes, or NULL. */
void *vdso32__copy(size_t *size);
