/* The kernel of a KVM guest. A recording says nothing about it, so it comes from files that the user copied out. */
#pragma once

#include "util/base/error.h"
#include "util/machine/maps.h"

#define GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"

/* Its DSOs point into it, so it must not move. */
struct guest_kernel {
	struct symbol_options options;
	struct maps maps;
};

/* The address of _text in a copy of /proc/kallsyms. */
int guest_kernel__start(const char *kallsyms, u64 *start, struct error *err);

/* Any of the paths may be NULL. `modules` is a copy of /proc/modules. */
int guest_kernel__load(struct guest_kernel *guest, struct dsos *dsos, const char *kallsyms, const char *vmlinux,
                       const char *modules, struct error *err);
