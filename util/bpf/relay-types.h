/* The SETTINGS of a program that the relay runs. */
#pragma once

#include "util/base/types.h"

struct relay_settings {
	u64 namespace_inode; /* of perf's pid namespace; zero for the initial one */
	u32 copy_size;       /* the smallest that the kernel takes */
};
