/* The manglings that libiberty lacks. Each gives a name on the heap, or NULL for a name that is not of its kind. */
#pragma once

/* C++ by the demangler of LLVM 18 or later, if that is installed. It is loaded on first use. */
char *demangle_by_llvm(const char *name);

char *demangle_java(const char *name);
char *demangle_ocaml(const char *name);
