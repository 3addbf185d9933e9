#include "util/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "util/base/outbuf.h"
#include "util/base/text.h"

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

int open_regular(const char *path)
{
	struct stat status;

	/* Merely opening a device can have effects, so look first; look again in case the path was swapped. */
	if (stat(path, &status) || !is_regular(&status))
		return -1;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0 && (fstat(fd, &status) || !is_regular(&status))) {
		close(fd);
		return -1;
	}
	return fd;
}

char *read_fd(int fd, size_t *size)
{
	struct outbuf contents = { 0 };
	struct stat status;

	if (!fstat(fd, &status) && status.st_size > 0)
		outbuf__reserve(&contents, (size_t)status.st_size + 4 * KIB);
	for (ssize_t got = 1; got; contents.size += (size_t)got) {
		char *room = outbuf__reserve(&contents, 4 * KIB - 1);

		got = TEMP_FAILURE_RETRY(read(fd, room, contents.capacity - contents.size - 1));
		if (got < 0) {
			outbuf__free(&contents);
			return NULL;
		}
	}
	if (size)
		*size = contents.size;
	return outbuf__string(&contents);
}

char *read_file(const char *path, size_t *size)
{
	auto_close const int fd = open_regular(path);

	return fd < 0 ? NULL : read_fd(fd, size);
}

char *map_file(const char *path, size_t *size)
{
	auto_close const int fd = open_regular(path);
	const off_t end = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
	char *bytes = end < 0 ? MAP_FAILED : mmap(NULL, (size_t)end, PROT_READ, MAP_PRIVATE, fd, 0);

	*size = (size_t)end;
	return bytes == MAP_FAILED ? NULL : bytes;
}

PRINTF(2, 0) static char *read_formatted_path(size_t *size, const char *path_format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), path_format, args) >= (int)sizeof(path)) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	return read_file(path, size);
}

char *read_filef(size_t *size, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	char *contents = read_formatted_path(size, path_format, args);
	va_end(args);
	return contents;
}

char *read_linef(const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	auto_free char *contents = read_formatted_path(NULL, path_format, args);
	va_end(args);
	if (!contents)
		return NULL;
	contents[strcspn(contents, "\n")] = '\0';
	return xstrdup(trim(contents));
}

int overwrite_file(const char *path, const void *bytes, size_t size)
{
	auto_close const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	return fd < 0 ? -1 : write_all(fd, bytes, size);
}

int replace_file(const char *path, const void *bytes, size_t size, mode_t mode)
{
	auto_free char *temporary = xasprintf("%s.XXXXXX", path);
	auto_close const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return -1;
	if (!write_all(fd, bytes, size) && !fchmod(fd, mode) && !rename(temporary, path))
		return 0;

	const int cause = errno;

	unlink(temporary);
	errno = cause;
	return -1;
}

int make_directories(const char *path, mode_t mode)
{
	auto_free char *partial = xstrdup(path);

	if (!mkdir(path, mode) || errno == EEXIST)
		return 0;
	for (char *slash = strchr(partial + (*partial == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(partial, mode) && errno != EEXIST)
			return -1;
		*slash = '/';
	}
	return mkdir(path, mode) && errno != EEXIST ? -1 : 0;
}

int list_directory(const char *path, string_vec *names)
{
	DIR *directory = opendir(path);

	if (!directory)
		return -1;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			vec_push(names, xstrdup(entry->d_name));
	}
	closedir(directory);
	string_vec__sort(names);
	return 0;
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

bool paths_name_one_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

char *find_program(const char *name)
{
	auto_free char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	struct stat status;

	if (strchr(name, '/'))
		return xstrdup(name);
	for (char *rest = folders; rest;) {
		const char *folder = strsep(&rest, ":");
		char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	return NULL;
}

bool grants_privileges(const char *path)
{
	struct stat status;

	return !stat(path, &status) && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	                                ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	                                (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}
