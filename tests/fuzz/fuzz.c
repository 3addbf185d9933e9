#include "tests/fuzz/fuzz.h"

#include <locale.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/file.h"

const struct fuzz_target *fuzz_target__chosen(void)
{
	static const struct fuzz_target *const tables[] = { recording_targets, syntax_targets, metric_targets,
		                                            symbol_targets,    binary_targets, runtime_targets };
	const char *name = getenv("FUZZ_TARGET");

	setlocale(LC_CTYPE, "C.UTF-8");
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct fuzz_target *target = tables[i]; target->name; target++) {
			if (!name)
				puts(target->name);
			else if (!strcmp(name, target->name))
				return target;
		}
	}
	if (name)
		fprintf(stderr, "There is no fuzz target '%s'. Unset FUZZ_TARGET to list them.\n", name);
	exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

int memory_file(const void *bytes, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);

	require(fd >= 0 && !write_all(fd, bytes, size) && !lseek(fd, 0, SEEK_SET));
	return fd;
}

void requirement_failed(const char *condition)
{
	fprintf(stderr, "failed: %s\n", condition);
	abort();
}
