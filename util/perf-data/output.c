#include "util/perf-data/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* Finds out before any work is done whether output__publish() could move an existing file aside. */
static int check_replaceable(const char *path, struct error *err)
{
	auto_free char *old = xasprintf("%s.old", path);
	const char *const names[] = { path, old };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(names) && !lstat(names[i], &status) && (i || status.st_size); i++) {
		errno = EISDIR;

		/* On a file, rmdir() does nothing but check the right to remove it. */
		if (S_ISDIR(status.st_mode) ? i : rmdir(names[i]) && errno != ENOTDIR)
			return error__set(err, "cannot replace %s: %s. Remove it, or choose another place with -o.",
			                  names[i], strerror(errno));
	}
	return 0;
}

int output__create(struct output *output, const char *path, struct error *err)
{
	struct stat status = { .st_mode = S_IFREG };

	*output = (struct output){ .fd = -1, .path = xstrdup(path) };
	if (!strcmp(path, "-")) {
		if (isatty(STDOUT_FILENO))
			return error__set(
				err,
				"a recording is binary, and stdout is a terminal. Pipe it, or name a file with -o.");
		output->pipe = true;
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	} else if (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
		output->pipe = true;
		output->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		auto_free char *inner = xasprintf("%s/data", path);

		if (S_ISDIR(status.st_mode) && access(inner, F_OK))
			return error__set(err, "%s is a directory. Name a file with -o.", path);
		if (check_replaceable(path, err))
			return -1;
		output->temporary = xasprintf("%s.new.XXXXXX", path);
		output->fd = mkostemp(output->temporary, O_CLOEXEC);
	}
	if (output->fd >= 0)
		return 0;
	error__format_errno(err, "cannot create %s", path);
	error__append(err, ". Choose another place with -o.");
	return -1;
}

int output__publish(struct output *output, struct error *err)
{
	auto_free char *old = xasprintf("%s.old", output->path);
	struct stat status;

	if (!output->temporary)
		return 0;
	if (!lstat(output->path, &status) && status.st_size && rename(output->path, old))
		return error__errno(err, "cannot keep the existing %s as %s", output->path, old);
	if (rename(output->temporary, output->path))
		return error__errno(err, "cannot create %s", output->path);
	free(output->temporary);
	output->temporary = NULL;
	return 0;
}

void output__close(struct output *output)
{
	if (output->path && output->fd >= 0) {
		close(output->fd);
		if (output->temporary)
			unlink(output->temporary);
	}
	free(output->temporary);
	free(output->path);
	*output = (struct output){ .fd = -1 };
}
