/* The inputs of the runtimes' targets: a head, and then the parts of the process's memory that one walk read. */
#pragma once

#include "util/runtime/hotspot/jvm.h"
#include "util/runtime/python/python.h"

/* Its bytes follow. */
struct captured_part {
	u64 address, size;
};

struct captured_python {
	struct python_program program;
	struct stopped_thread thread;
};

struct captured_java {
	u64 structs, types;
	u64 machine;
	u64 version; /* zero if the tables are among the parts, and nothing else is */
	u64 layout[sizeof(struct vm_layout) / sizeof(struct vm_field)][2]; /* each field's place and size */
	u64 mask, registers[33];                                           /* the stack is the first part */
};
