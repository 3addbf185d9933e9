/* For unit tests that read the running kernel's tracepoints. */
#pragma once

#include <errno.h>
#include <sched.h>
#include <sys/mount.h>

#include "tests/unit/unit.h"
#include "util/sys/kernel.h"

/* Returns its path, or skips. The namespace keeps a mount of tracefs from outliving the test. */
static inline char *need_tracefs(void)
{
	struct error err;

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)) {
		print_message("skipped: no private mount namespace: %s\n", strerror(errno));
		skip();
	}

	char *path = tracefs__path(&err);

	if (!path) {
		print_message("skipped: %s\n", err.text);
		skip();
	}
	return path;
}
