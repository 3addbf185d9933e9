/* The types that the running kernel keeps of itself and its modules. */
#pragma once

#include "util/dwarf/variable.h"

/* `module` may be NULL. */
struct kernel_types *kernel_types__load(const char *module, struct error *err);
void kernel_types__delete(struct kernel_types *types);

/* Appends the parameters as they are at the function's entry. Fails when the function is not described. */
bool kernel_types__function(struct kernel_types *types, const char *name, variable_vec *parameters,
                            struct type *result);
