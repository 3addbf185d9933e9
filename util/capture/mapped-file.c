#include "util/capture/mapped-file.h"

#include <sys/stat.h>

#include "util/base/file.h"
#include "util/symbol/elf-file.h"

struct build_id build_id_of_fd(int fd)
{
	char magic[SELFMAG];
	struct elf_file *file = !pread_all(fd, magic, sizeof(magic), 0) && !memcmp(magic, ELFMAG, SELFMAG)
	                                ? elf_file__from_fd(fd, "")
	                                : NULL;
	const struct build_id id = file ? file->build_id : (struct build_id){ 0 };

	elf_file__close(file);
	return id;
}

static bool is_mapped_file(const struct mapping *mapping, int fd)
{
	struct stat status;

	if (!mapping->build_id.size)
		return !fstat(fd, &status) && status.st_ino == mapping->inode;

	const struct build_id id = build_id_of_fd(fd);

	return build_id__equal(&id, &mapping->build_id);
}

static int try_path(const struct mapping *mapping, char *path)
{
	const int fd = open_regular(path);

	free(path);
	if (fd < 0 || is_mapped_file(mapping, fd))
		return fd;
	close(fd);
	return -1;
}

int open_mapped_file(const struct mapping *mapping, int root_fd)
{
	int fd = try_path(mapping, xasprintf("/proc/%u/root%s", mapping->pid, mapping->path));

	if (fd < 0)
		fd = try_path(mapping, xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		                                 mapping->start, mapping->start + mapping->length));
	if (fd < 0)
		fd = try_path(mapping, xasprintf("/proc/%u/exe", mapping->pid));
	if (fd < 0)
		fd = try_path(mapping, xstrdup(mapping->path));
	if (fd < 0 && root_fd >= 0)
		fd = try_path(mapping, xasprintf("/proc/self/fd/%d%s", root_fd, mapping->path));
	return fd;
}
