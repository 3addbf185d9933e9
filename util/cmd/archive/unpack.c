/* No path of an archive is used as it stands: a member is understood and then stored, or else refused. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/compress.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/cache.h"
#include "util/buildid/parts.h"
#include "util/buildid/sniff.h"
#include "util/cmd/archive/archive.h"
#include "util/cmd/archive/library.h"

#define READ_SIZE (256 * KIB)

/* Upstream's --all puts an archive of this name beside the recording. */
#define INNER_ARCHIVE "perf.symbols.tar.bz2"

struct unpacking {
	const struct libarchive *lib;
	const char *path, *cache;
	struct archive *tar;
	struct archive_entry *entry;
	bool is_inner;
	u64 *room; /* what the members still to come may add up to, those of an inner archive included */
	struct error *err;
};

/* How a member fared. A refused one is reported, and the rest are still unpacked. */
enum unpack_outcome {
	FAILED = -1,
	DONE,
	REFUSED,
};

static enum unpack_outcome unpack_file(struct unpacking unpacking, int fd);

static enum unpack_outcome refuse(const struct unpacking *unpacking, const char *reason)
{
	pr_warning("%s: skipped %s: %s.", unpacking->path, unpacking->lib->entry_pathname(unpacking->entry), reason);
	return REFUSED;
}

static int copy_member(const struct unpacking *unpacking, int fd)
{
	const struct libarchive *lib = unpacking->lib;
	const char *name = lib->entry_pathname(unpacking->entry);

	if (lib->read_data_into_fd(unpacking->tar, fd))
		return error__set(unpacking->err, "cannot unpack %s from %s: %s", name, unpacking->path,
		                  libarchive__reason(lib, unpacking->tar));

	/* libarchive leaves out a hole at the end of a sparse member. */
	if (ftruncate(fd, lib->entry_size(unpacking->entry)))
		return error__errno(unpacking->err, "cannot unpack %s from %s", name, unpacking->path);
	return 0;
}

/* A nameless file in the cache with the member's contents, or -1. */
static int spool_member(const struct unpacking *unpacking)
{
	auto_free char *name = xasprintf("%s/unpack.XXXXXX", unpacking->cache);
	const int fd = make_directories(unpacking->cache, 0700) ? -1 : mkostemp(name, O_CLOEXEC);

	if (fd < 0)
		return error__errno(unpacking->err, "cannot write to the build-id cache in %s", unpacking->cache);
	unlink(name);
	if (!copy_member(unpacking, fd))
		return fd;
	close(fd);
	return -1;
}

static enum unpack_outcome unpack_text(const struct unpacking *unpacking, const struct build_id *id, const char *name,
                                       const char *kind, int fd)
{
	const size_t size = (size_t)unpacking->lib->entry_size(unpacking->entry);
	void *text = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE, fd, 0); /* it may be empty */

	if (text == MAP_FAILED)
		return error__errno(unpacking->err, "cannot unpack %s from %s", name, unpacking->path);

	const int result = cache__add_text(unpacking->cache, id, name, kind, text, size, unpacking->err);

	munmap(text, size + 1);
	return result ? FAILED : DONE;
}

static enum unpack_outcome unpack_part(const struct unpacking *unpacking, const struct build_id *id, const char *name,
                                       const char *kind)
{
	auto_close const int fd = spool_member(unpacking);

	if (fd < 0)
		return FAILED;
	if (!part_is_elf(kind))
		return unpack_text(unpacking, id, name, kind, fd);

	auto_ptr(elf_file) file = elf_file__from_fd(fd, name);

	if (!file || !part_fits(file, kind, id))
		return refuse(unpacking, "it does not have the build id that it is filed under");
	if (file->is_truncated)
		return refuse(unpacking, "it is truncated");
	return cache__add_elf(unpacking->cache, id, name, kind, file, unpacking->err) ? FAILED : DONE;
}

static enum unpack_outcome unpack_inner_archive(const struct unpacking *unpacking)
{
	auto_close const int fd = spool_member(unpacking);
	struct unpacking inner = *unpacking;

	inner.is_inner = true;
	return fd < 0 || lseek(fd, 0, SEEK_SET) ? FAILED : unpack_file(inner, fd);
}

static bool same_contents(int fd, const char *path)
{
	auto_close const int other = open_regular(path);
	auto_free u8 *ours = xmalloc(READ_SIZE), *theirs = xmalloc(READ_SIZE);

	for (off_t at = 0;; at += (off_t)READ_SIZE) {
		const ssize_t size = pread(fd, ours, READ_SIZE, at);

		if (size < 0 || pread(other, theirs, READ_SIZE, at) != size || memcmp(ours, theirs, (size_t)size) != 0)
			return false;
		if (!size)
			return true;
	}
}

static enum unpack_outcome place_recording(const struct unpacking *unpacking, int fd, const char *temporary,
                                           const char *folder, const char *name)
{
	auto_free char *path = folder ? xasprintf("%s/%s", folder, name) : xstrdup(name);
	const struct timespec modified = { .tv_sec = unpacking->lib->entry_mtime(unpacking->entry) };
	struct stat status;

	/* Only the first file of a directory has a header, and it comes first. */
	auto_free char *first = folder && strcmp(name, "data") != 0 ? xasprintf("%s/data", folder) : NULL;
	auto_close const int first_fd = first ? open_regular(first) : -1;

	if (first ? first_fd >= 0 && !file_is_recording(first_fd) : !file_is_recording(fd))
		return refuse(unpacking, "it is neither a recording nor a file of the cache");
	if (folder && mkdir(folder, 0700) && (lstat(folder, &status) || !S_ISDIR(status.st_mode)))
		return refuse(unpacking,
		              "its folder's name is taken here. Move that away, or unpack in another folder");
	if (!lstat(path, &status))
		return same_contents(fd, path) ? DONE
		                               : refuse(unpacking, "another file here has that name. Move it away, or "
		                                                   "unpack in another folder");

	/* Readers compare the recording's age with that of binaries that have no id. */
	futimens(fd, (const struct timespec[]){ modified, modified });
	if (rename(temporary, path))
		return error__errno(unpacking->err, "cannot create %s", path);
	pr_info("Unpacked %s", path);
	return DONE;
}

static enum unpack_outcome unpack_recording(const struct unpacking *unpacking, const char *folder, const char *name)
{
	char temporary[] = "perf-unpack.XXXXXX";
	auto_close const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return error__errno(unpacking->err, "cannot put %s in the current folder", folder ? folder : name);

	const enum unpack_outcome outcome =
		copy_member(unpacking, fd) ? FAILED : place_recording(unpacking, fd, temporary, folder, name);

	unlink(temporary);
	return outcome;
}

static char *join(const string_vec *components, size_t count)
{
	struct outbuf path = { 0 };

	for (size_t i = 0; i < count; i++)
		outbuf__printf(&path, "/%s", components->items[i]);
	return outbuf__string(&path);
}

static enum unpack_outcome unpack_regular(const struct unpacking *unpacking, const string_vec *components)
{
	const size_t count = components->count;
	const char *first = components->items[0], *last = components->items[count - 1];
	struct build_id id;

	if (count >= 3 && build_id__parse(&id, components->items[count - 2])) {
		auto_free char *name = join(components, count - 2);

		if (part_kind(last))
			return unpack_part(unpacking, &id, name, part_kind(last));

		/* Upstream keeps things such as its probe cache here too, which it can make again. */
		if (!build_id__parse(&id, last))
			return DONE;
	}
	if (count >= 2 && build_id__parse(&id, last)) {
		auto_free char *name = join(components, count - 1);

		return unpack_part(unpacking, &id, name, cache__main_part(name));
	}
	if (!unpacking->is_inner && *first != '.') {
		if (count == 1)
			return strcmp(last, INNER_ARCHIVE) != 0 ? unpack_recording(unpacking, NULL, last)
			                                        : unpack_inner_archive(unpacking);
		if (count == 2 && is_directory_member(last))
			return unpack_recording(unpacking, first, last);
	}
	return refuse(unpacking, "it is neither a recording nor a file of the cache");
}

static int take_room(const struct unpacking *unpacking)
{
	const u64 size = (u64)unpacking->lib->entry_size(unpacking->entry);

	if (size > *unpacking->room)
		return error__set(unpacking->err, "%s " BOMB_ADVICE, unpacking->path);
	*unpacking->room -= size;
	return 0;
}

static enum unpack_outcome unpack_member(const struct unpacking *unpacking)
{
	const struct libarchive *lib = unpacking->lib;
	const char *path = lib->entry_pathname(unpacking->entry);
	const mode_t type = lib->entry_filetype(unpacking->entry);
	auto_free char *copy = xstrdup(path ? path : "");
	auto_strings string_vec components = { 0 };
	bool escapes = *copy == '/';

	if (!path)
		return error__set(unpacking->err, "%s has a member without a name.", unpacking->path);
	if (take_room(unpacking))
		return FAILED;
	pr_debug("%s", path);
	for (char *rest = copy; rest;) {
		const char *component = strsep(&rest, "/");

		escapes |= !strcmp(component, "..");
		if (*component && strcmp(component, ".") != 0)
			vec_push(&components, xstrdup(component));
	}

	/* The cache makes its own folders and links. */
	if (escapes)
		return refuse(unpacking, "its path leads outside");
	if (!components.count || type == AE_IFDIR || (type == AE_IFLNK && !strcmp(components.items[0], CACHE_LINKS)))
		return DONE;
	if (type != AE_IFREG || lib->entry_hardlink(unpacking->entry))
		return refuse(unpacking, "it is not a regular file");
	return unpack_regular(unpacking, &components);
}

static enum unpack_outcome unpack_file(struct unpacking unpacking, int fd)
{
	const struct libarchive *lib = unpacking.lib;
	enum unpack_outcome worst = DONE;

	unpacking.tar = lib->read_new();
	if (!unpacking.tar)
		out_of_memory();
	lib->read_support_format_tar(unpacking.tar);
	lib->read_support_filter_bzip2(unpacking.tar);
	lib->read_support_filter_gzip(unpacking.tar);
	lib->read_support_filter_xz(unpacking.tar);
	lib->read_support_filter_zstd(unpacking.tar);

	int status = lib->read_open_fd(unpacking.tar, fd, READ_SIZE);

	while (worst != FAILED && (status == ARCHIVE_OK || status == ARCHIVE_WARN)) {
		status = lib->read_next_header(unpacking.tar, &unpacking.entry);

		const enum unpack_outcome outcome =
			status == ARCHIVE_OK || status == ARCHIVE_WARN ? unpack_member(&unpacking) : DONE;

		worst = outcome == DONE ? worst : outcome;
	}
	if (worst != FAILED && status != ARCHIVE_EOF)
		worst = error__set(unpacking.err, "%s is damaged, or is not from 'perf archive': %s", unpacking.path,
		                   libarchive__reason(lib, unpacking.tar));
	lib->read_free(unpacking.tar);
	return worst;
}

int archive__unpack(const char *path, const char *cache, bool force, struct error *err)
{
	auto_close const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct libarchive lib;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return error__errno(err, "cannot open the archive %s", path);
	if (!cache)
		return error__set(err, "the build-id cache is turned off. Set HOME, or pass 'perf --buildid-dir DIR'.");
	if (libarchive__load(&lib, err))
		return -1;

	u64 room = force || !S_ISREG(status.st_mode) ? UINT64_MAX : unpacked_size_limit((u64)status.st_size);
	const enum unpack_outcome outcome = unpack_file(
		(struct unpacking){ .lib = &lib, .path = path, .cache = cache, .room = &room, .err = err }, fd);

	if (outcome == REFUSED)
		return error__set(err, "%s was unpacked without the members named above.", path);
	return outcome == FAILED ? -1 : 0;
}
