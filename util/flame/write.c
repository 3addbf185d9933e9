#include "util/flame/write.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"

static const struct {
	const char *ending;
	void (*format)(const struct flame *flame, struct flame_output *output);
} forms[] = {
	[FLAME_HTML] = { ".html", flame__format_html },
	[FLAME_SVG] = { ".svg", flame__format_svg },
	[FLAME_FOLDED] = { ".folded", flame__format_folded },
};

/* A link, a FIFO or a device must stay what it is. */
static bool is_replaceable(const char *path)
{
	struct stat status;

	return lstat(path, &status) || S_ISREG(status.st_mode);
}

static int check_writable(const char *path, struct error *err)
{
	auto_free char *copy = xstrdup(path);
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return error__set(err, "%s is a directory. Choose another file with -o.", path);
	if ((access(path, W_OK) && errno != ENOENT) || (is_replaceable(path) && access(dirname(copy), W_OK | X_OK))) {
		error__format_errno(err, "cannot write %s", path);
		error__append(err, ". Choose another file with -o.");
		return -1;
	}
	return 0;
}

int flame__check_output(const char *path, enum flame_form *form, struct error *err)
{
	*form = FLAME_FOLDED;
	if (!strcmp(path, "-"))
		return 0;
	for (*form = 0; *form < ARRAY_SIZE(forms); ++*form) {
		if (ends_with(path, forms[*form].ending))
			return check_writable(path, err);
	}
	return error__set(err, "the ending of -o picks the form, and '%s' has none of .html, .svg and .folded.", path);
}

void flame_output__flush(struct flame_output *output)
{
	if (!output->failure && write_all(output->fd, output->text.data, output->text.size))
		output->failure = errno;
	output->text.size = 0;
}

/* Sets errno on failure. */
static int write_to(const struct flame *flame, int fd)
{
	struct flame_output output = { .fd = fd };

	forms[flame->request->form].format(flame, &output);
	flame_output__flush(&output);
	outbuf__free(&output.text);
	errno = output.failure;
	return output.failure ? -1 : 0;
}

static int replace(const struct flame *flame, const char *path, struct error *err)
{
	auto_free char *temporary = xasprintf("%s.%d.new", path, getpid());
	struct stat old;
	auto_close const int fd =
		open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, stat(path, &old) ? 0666 : old.st_mode & 0777);

	if (fd >= 0 && !write_to(flame, fd) && !rename(temporary, path))
		return 0;
	error__format_errno(err, "cannot write %s", path);
	if (fd >= 0)
		unlink(temporary);
	return -1;
}

int flame__write(const struct flame *flame, const char *path, struct error *err)
{
	if (!strcmp(path, "-"))
		return write_to(flame, STDOUT_FILENO) ? error__errno(err, "cannot write to stdout") : 0;
	if (is_replaceable(path))
		return replace(flame, path, err);

	auto_close const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	return fd < 0 || write_to(flame, fd) ? error__errno(err, "cannot write %s", path) : 0;
}
