/* What every BPF program includes first. There is no libc here, and nothing that needs the kernel's own types. */
#pragma once

#include <linux/bpf.h>

/* After linux/bpf.h, whose types it uses. */
#include <bpf/bpf_helpers.h>

#include "util/base/types.h"

/* The kernel lets only programs under the GPL read memory. */
const char program_license[] SEC("license") = "GPL";

/* What the loader was given. The verifier knows the values, and drops the code that they rule out. */
#define SETTINGS(type) const volatile type settings SEC(".rodata.settings")

#define MAP(name, kind, key_type, value_type, entries)                                                                 \
	struct {                                                                                                       \
		__uint(type, BPF_MAP_TYPE_##kind);                                                                     \
		__uint(key_size, sizeof(key_type));                                                                    \
		__uint(value_size, sizeof(value_type));                                                                \
		__uint(max_entries, entries);                                                                          \
	} name SEC(".maps")

/* Makes the compiler check and use one register, so that the verifier sees the bound where the value is used. */
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))
