#include "util/base/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/io.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static char *temporary_name(const struct destination *to)
{
	return xasprintf("%s.new.%d.%" PRIx32, to->path, getpid(), (u32)monotonic_ns());
}

/* A file without a name leaves nothing behind when perf is killed, but not every file system has them. */
static void create_file(struct destination *to)
{
	auto_free char *copy = xstrdup(to->path);

	if (!access(OWN_DESCRIPTORS, X_OK))
		to->fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (to->fd >= 0)
		return;
	to->temporary = temporary_name(to);
	to->fd = open(to->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
}

int destination__open(struct destination *to, const char *name, bool may_replace, struct error *err)
{
	struct stat old;
	const bool exists = !stat(name, &old);

	*to = (struct destination){ .name = name, .fd = -1, .err = err };
	if (!strcmp(name, "-")) {
		to->name = "stdout";
		to->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	} else if (exists && !S_ISREG(old.st_mode)) {
		to->fd = open(name, O_WRONLY | O_CLOEXEC);
	} else if (!exists && !lstat(name, &old)) {
		to->fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	} else if (exists && !may_replace) {
		return error__set(err, "%s exists. Use --force to overwrite it.", name);
	} else if ((to->path = exists ? realpath(name, NULL) : xstrdup(name))) {
		create_file(to);
	}
	if (to->fd >= 0 && (!exists || !to->path || !fchmod(to->fd, old.st_mode & 0777)))
		return 0;
	return error__advise(err, "Name another file.", "cannot create %s", name);
}

static void write_out(struct destination *to, struct outbuf *out)
{
	if (!to->failed && write_all(to->fd, out->data, out->size))
		to->failed = error__errno(to->err, "cannot write %s", to->name);
	to->size += out->size;
	out->size = 0;
}

int destination__flush(struct destination *to, struct outbuf *more)
{
	write_out(to, &to->text);
	if (more)
		write_out(to, more);
	return -to->failed;
}

int destination__take_part(void *to, struct outbuf *text)
{
	return destination__flush(to, text);
}

int destination__publish(struct destination *to)
{
	if (destination__flush(to, NULL) || !to->path)
		return -to->failed;

	/* A link cannot replace a file; only a rename can. */
	if (!to->temporary) {
		auto_free char *own = xasprintf(OWN_DESCRIPTORS "/%d", to->fd);

		to->temporary = temporary_name(to);
		if (linkat(AT_FDCWD, own, AT_FDCWD, to->temporary, AT_SYMLINK_FOLLOW))
			return error__errno(to->err, "cannot create %s", to->name);
	}
	if (rename(to->temporary, to->path))
		return error__errno(to->err, "cannot create %s", to->name);
	free(to->temporary);
	to->temporary = NULL;
	return 0;
}

void destination__free(struct destination *to)
{
	if (to->fd >= 0) {
		close(to->fd);
		if (to->temporary)
			unlink(to->temporary);
	}
	free(to->temporary);
	free(to->path);
	outbuf__free(&to->text);
}
