/* The running kernel: its identity, its modules, its vDSO and tracefs. */
#pragma once

#include "util/base/build-id.h"
#include "util/base/error.h"
#include "util/base/vec.h"

struct kernel_module {
	char *name;
	u64 start, size; /* start is zero when kptr_restrict hides it */
};

typedef VEC(struct kernel_module) kernel_modules;

bool kernel__build_id(struct build_id *id);
bool kernel__module_build_id(const char *name, struct build_id *id);

/* Sorted by address. */
void kernel__modules(kernel_modules *modules);

/* The same from the text of /proc/modules, which it cuts up. */
void kernel_modules__parse(kernel_modules *modules, char *text);
void kernel_modules__free(kernel_modules *modules);

/* The name that the kernel gives to a module's file: "/x/kvm-amd.ko.xz" is "kvm_amd". NULL for other files. */
char *kernel__module_name(const char *path);

/* The vDSO mapped into this process, or NULL. */
const void *kernel__vdso(size_t *size);

/* The path of tracefs, which is mounted if it has to be and may be. The caller frees it. */
char *tracefs__path(struct error *err);
