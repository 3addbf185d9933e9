#include "util/capture/mapped-file.h"

#include <dirent.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/elf-file.h"

bool is_elf_fd(int fd)
{
	char magic[SELFMAG];

	return !pread_all(fd, magic, sizeof(magic), 0) && !memcmp(magic, ELFMAG, SELFMAG);
}

struct build_id build_id_of_fd(int fd)
{
	struct elf_file *file = is_elf_fd(fd) ? elf_file__from_fd(fd, "") : NULL;
	const struct build_id id = file ? file->build_id : (struct build_id){ 0 };

	elf_file__close(file);
	return id;
}

/* Inode numbers repeat, from one container's tmpfs to the next and when a file is made anew. */
static bool has_mapped_inode(const struct mapping *mapping, int fd)
{
	struct stat status;
	struct statfs system;
	long generation = 0;

	if (fstat(fd, &status) || status.st_ino != mapping->inode || fstatfs(fd, &system))
		return false;

	/* Others, such as overlayfs and btrfs, give stat() another device than the mapping's. */
	if (system.f_type != TMPFS_MAGIC && system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC)
		return true;
	return status.st_dev == makedev(mapping->major, mapping->minor) &&
	       (!mapping->inode_generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	        (u32)generation == (u32)mapping->inode_generation);
}

static bool is_mapped_file(const struct mapping *mapping, int fd)
{
	if (!mapping->build_id.size)
		return has_mapped_inode(mapping, fd);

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

/* Only root may open map_files, but a file without a name is often still open in its process. */
static int try_descriptors(const struct mapping *mapping)
{
	auto_free char *path = xasprintf("/proc/%u/fd", mapping->pid);
	DIR *folder = opendir(path);
	char target[PATH_MAX];
	int fd = -1;

	for (const struct dirent *entry; folder && fd < 0 && (entry = readdir(folder));) {
		const ssize_t size = readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1);

		target[MAX(size, 0)] = '\0';
		if (starts_with(target, mapping->path))
			fd = try_path(mapping, xasprintf("%s/%s", path, entry->d_name));
	}
	if (folder)
		closedir(folder);
	return fd;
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
	return fd < 0 && root_fd < 0 ? try_descriptors(mapping) : fd;
}
