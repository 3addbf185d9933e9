#include "util/perf-data/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "util/base/file.h"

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
		if (output->fd >= 0)
			flock(output->fd, LOCK_EX | LOCK_NB);
	}
	return output->fd < 0 ? error__advise(err, "Choose another place with -o.", "cannot create %s", path) : 0;
}

/* An output is locked until it is closed. Another user's cannot be opened, but the kernel lists its lock. */
static bool is_being_written(const char *path)
{
	auto_close const int fd = open_regular(path);
	struct stat status;

	if (fd >= 0)
		return flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	if (lstat(path, &status))
		return false;

	auto_free char *locks = read_file("/proc/locks", NULL);
	auto_free char *inode = xasprintf(":%ju 0 EOF", (uintmax_t)status.st_ino);

	return locks && strstr(locks, inode);
}

/* Moves the file to a new name, which nobody else will take or judge. Returns NULL with errno set. */
static char *move_aside(const char *path)
{
	char *aside = xasprintf("%s.XXXXXX", path);
	auto_close const int fd = mkostemp(aside, O_CLOEXEC);

	if (fd >= 0 && !rename(path, aside))
		return aside;

	const int code = errno;

	if (fd >= 0)
		unlink(aside);
	free(aside);
	errno = code;
	return NULL;
}

static int vacate(const char *path, struct error *err)
{
	auto_free char *old = xasprintf("%s.old", path);
	struct stat status;

	if (lstat(path, &status))
		return 0;

	auto_free char *aside = S_ISREG(status.st_mode) ? move_aside(path) : xstrdup(path);

	if (!aside)
		return errno == ENOENT ? 0 : error__errno(err, "cannot keep the existing %s as %s", path, old);
	if (S_ISREG(status.st_mode) && is_being_written(aside)) {
		pr_info("Another perf is still writing %s. That file is now %s.", path, aside);
		return 0;
	}
	if (is_being_written(old))
		free(move_aside(old));
	if (!lstat(aside, &status) && !(status.st_size ? rename(aside, old) : remove(aside)))
		return 0;
	error__format_errno(err, "cannot keep the existing %s as %s", path, old);
	rename(aside, path);
	return -1;
}

int output__publish(struct output *output, struct error *err)
{
	int result;

	if (!output->temporary)
		return 0;
	do {
		if (vacate(output->path, err))
			return -1;
		result = renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->path, RENAME_NOREPLACE);
	} while (result && errno == EEXIST);

	/* NFS takes no flags. */
	if (result && rename(output->temporary, output->path))
		return error__errno(err, "cannot create %s", output->path);
	free(output->temporary);
	output->temporary = NULL;
	return 0;
}

char *output__current_path(const struct output *output)
{
	auto_free char *link = xasprintf("/proc/self/fd/%d", output->fd);
	char *path = output->pipe || paths_name_one_file(link, output->path) ? NULL : realpath(link, NULL);

	return path ?: xstrdup(output->path);
}

static void tell_if_moved(const struct output *output)
{
	auto_free char *path = output__current_path(output);
	struct stat status;

	if (!fstat(output->fd, &status) && !status.st_nlink)
		pr_warning("%s was deleted while it was being written.", output->path);
	else if (strcmp(path, output->path) != 0)
		pr_warning("%s was moved while it was being written. It is now %s.", output->path, path);
}

int output__rename(struct output *output, const char *path, struct error *err)
{
	auto_free char *current = output__current_path(output);

	if (rename(current, path))
		return error__errno(err, "cannot rename %s to %s", current, path);
	free(output->path);
	output->path = xstrdup(path);
	return 0;
}

void output__close(struct output *output)
{
	if (output->path && output->fd >= 0) {
		if (output->temporary)
			unlink(output->temporary);
		else if (!output->pipe)
			tell_if_moved(output);
		close(output->fd);
	}
	free(output->temporary);
	free(output->path);
	*output = (struct output){ .fd = -1 };
}
