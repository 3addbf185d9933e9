#include "util/sys/process-root.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "util/base/text.h"

static char *path_of(int fd)
{
	auto_free char *link = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX];
	const ssize_t length = readlink(link, path, sizeof(path));

	return xstrndup(path, (size_t)MAX(length, 0));
}

char *path_in_root_of(pid_t pid, const char *path, const char **inner, struct error *err)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	auto_free char *root = xasprintf("/proc/%d/root", pid);
	auto_close const int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	auto_close const int fd = root_fd < 0 ? -1 : (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	if (fd < 0) {
		error__format_errno(err, "cannot find %s under %s", path, root);
		error__append(err, ". Name a running process, and the file's whole path as that sees it.");
		return NULL;
	}

	auto_free char *outer = path_of(root_fd), *whole = path_of(fd);
	char *result = xasprintf("%s%s", root, strcmp(outer, "/") ? after_prefix(whole, outer) ?: whole : whole);

	*inner = result + strlen(root);
	return result;
}
