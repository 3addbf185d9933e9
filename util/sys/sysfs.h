/* Where the machine's PMUs and topology are described. */
#pragma once

#include <stdlib.h>

static inline const char *sysfs_root(void)
{
	const char *root = getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}
