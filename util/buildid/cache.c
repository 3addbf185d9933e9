#include "util/buildid/cache.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

/* Leaves out the components that could lead out of the cache or into its links. */
char *cache__entry_path(const struct build_id *id, const char *name)
{
	char text[BUILD_ID_TEXT_SIZE];
	auto_free char *copy = xstrdup(name);
	struct outbuf path = { 0 };

	for (char *rest = copy; rest;) {
		const char *component = strsep(&rest, "/");

		if (*component && strcmp(component, ".") != 0 && strcmp(component, "..") != 0 &&
		    strcmp(component, CACHE_LINKS) != 0)
			outbuf__printf(&path, "%s/", component);
	}
	outbuf__printf(&path, "%s%s", path.size ? "" : "[unnamed]/", build_id__format(id, text));
	return outbuf__string(&path);
}

static bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* Old caches keep the file where its folder now belongs. */
static int make_entry_folder(const char *folder, const char *name)
{
	auto_free char *aside = xasprintf("%s.%d", folder, getpid());
	auto_free char *part = xasprintf("%s/%s", folder, cache__main_part(name));
	const bool moved = is_file(folder) && !rename(folder, aside);

	return make_directories(folder, 0755) || (moved && rename(aside, part)) ? -1 : 0;
}

/* Makes the link lead to a folder. An id that is cached under another name keeps that folder. */
static int make_entry(const char *directory, const struct build_id *id, const char *name, const char *link)
{
	if (is_folder(link))
		return 0;

	auto_free char *entry = cache__entry_path(id, name);
	auto_free char *folder = xasprintf("%s/%s", directory, entry);
	auto_free char *target = xasprintf("../../%s", entry);
	auto_free char *links = xstrndup(link, (size_t)(path_basename(link) - link));

	/* The cache holds kernel addresses and copies of private binaries. */
	if (make_directories(directory, 0700) || make_entry_folder(folder, name) || make_directories(links, 0755))
		return -1;
	if (!symlink(target, link) || (errno == EEXIST && is_folder(link)))
		return 0;
	unlink(link);
	return symlink(target, link) && errno != EEXIST ? -1 : 0;
}

/* A copy, not a hard link: a file that is later overwritten in place would change in the cache too. */
int cache__replace_bytes(const char *directory, const struct build_id *id, const char *name, const char *part,
                         const void *bytes, size_t size, struct error *err)
{
	auto_free char *link = build_id__link_path(directory, id);
	auto_free char *path = xasprintf("%s/%s", link, part);

	/* Another process may remove the folder while it is still empty. */
	for (int attempts = 3; attempts--;) {
		if (!make_entry(directory, id, name, link) && !replace_file(path, bytes, size, 0600))
			return 0;
		if (errno != ENOENT)
			break;
	}
	return error__errno(err, "cannot add %s to the build-id cache in %s", name, directory);
}

int cache__add_text(const char *directory, const struct build_id *id, const char *name, const char *part,
                    const void *bytes, size_t size, struct error *err)
{
	auto_free char *present = cache__find(directory, id, part);
	struct stat status;

	/* A JIT's files only grow. Whole kallsyms serve whichever boot they are from. */
	if (present &&
	    (!strcmp(part, CACHE_PART_KALLSYMS) || (!stat(present, &status) && (size_t)status.st_size >= size)))
		return 0;
	return cache__replace_bytes(directory, id, name, part, bytes, size, err);
}

static int add_elf(const char *directory, const struct build_id *id, const char *name, const char *part,
                   const struct elf_file *file, struct error *err)
{
	auto_ptr(elf_file) present = cache__open(directory, id, part, NULL);
	struct stat status;

	if (present &&
	    (!present->build_id.size || !file->build_id.size || build_id__equal(&present->build_id, &file->build_id)) &&
	    elf_file__detail(present) >= elf_file__detail(file)) {
		/* Upstream's entries are hard links, which strip would change with the original. */
		if (stat(present->path, &status) || status.st_nlink == 1 || status.st_uid != geteuid())
			return 0;
		file = present;
	}
	return cache__replace_bytes(directory, id, name, part, file->bytes, file->size, err);
}

int cache__add_elf(const char *directory, const struct build_id *id, const char *name, const char *part,
                   const struct elf_file *file, struct error *err)
{
	auto_ptr(elf_file) present = strcmp(part, CACHE_PART_ELF) != 0 ? NULL : cache__open(directory, id, part, file);

	/* Upstream may have filed a debug file as the binary. Neither can stand in for the other, so both are kept. */
	if (!present || elf_file__is_debug_only(present) == elf_file__is_debug_only(file))
		return add_elf(directory, id, name, part, file, err);
	if (elf_file__is_debug_only(file))
		return add_elf(directory, id, name, CACHE_PART_DEBUG, file, err);
	return add_elf(directory, id, name, CACHE_PART_DEBUG, present, err)
	               ?: cache__replace_bytes(directory, id, name, part, file->bytes, file->size, err);
}

/* Not under sudo with the user's home, where root's files would be in the way of the next recording. */
static bool is_own_cache(const char *directory)
{
	auto_free char *parent = xstrndup(directory, (size_t)(path_basename(directory) - directory));
	struct stat status;

	return (!stat(directory, &status) || !stat(*parent ? parent : ".", &status)) && status.st_uid == geteuid();
}

void cache__keep_kallsyms(const char *directory, const struct build_id *id, const char *text, size_t size)
{
	struct error ignored;

	if (is_own_cache(directory))
		cache__add_text(directory, id, KERNEL_DSO_NAME, CACHE_PART_KALLSYMS, text, size, &ignored);
}
