#include "util/symbol/cache-lookup.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/checksum.h"
#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/kallsyms.h"

char *build_id__link_path(const char *root, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE] = "";

	build_id__format(id, text);
	return xasprintf("%s/" CACHE_LINKS "/%.2s/%s", root, text, text + 2);
}

static bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static char *find_part(const char *directory, const struct build_id *id, const char *part)
{
	if (!directory || !id->size)
		return NULL;

	auto_free char *link = build_id__link_path(directory, id);
	char *path = xasprintf("%s/%s", link, part);

	if (is_file(path))
		return path;
	free(path);

	/* Old caches link straight to the file. */
	auto_free char *target = is_file(link) ? realpath(link, NULL) : NULL;
	const char *bracket = target ? strrchr(target, '[') : NULL;

	return target && !strcmp(part, cache__main_part(bracket ? bracket : target)) ? xstrdup(link) : NULL;
}

static bool is_whole_kallsyms(const char *path)
{
	size_t size;
	char *text = map_file(path, &size);

	if (!text)
		return false;

	const bool is_whole = kallsyms__is_whole(text, size);

	munmap(text, size);
	return is_whole;
}

char *cache__find(const char *directory, const struct build_id *id, const char *part)
{
	char *path = find_part(directory, id, part);

	if (!path || strcmp(part, CACHE_PART_KALLSYMS) != 0 || is_whole_kallsyms(path))
		return path;
	pr_debug("%s is truncated", path);
	free(path);
	return NULL;
}

struct elf_file *cache__open(const char *directory, const struct build_id *id, const char *part,
                             const struct elf_file *known)
{
	auto_free char *path = find_part(directory, id, part);
	struct stat status;

	if (!path || (known && !stat(path, &status) && (size_t)status.st_size == known->size))
		return NULL;

	struct elf_file *file = elf_file__open(path);

	if (file && !file->is_truncated)
		return file;
	pr_debug("%s is damaged", path);
	elf_file__close(file);
	return NULL;
}

const char *cache__main_part(const char *name)
{
	name += *name == '/';
	if (starts_with(name, "[kernel.kallsyms]"))
		return CACHE_PART_KALLSYMS;
	return starts_with(name, "[vdso") ? CACHE_PART_VDSO : CACHE_PART_ELF;
}

struct build_id dso__cache_id(const struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	if (identity->build_id.size)
		return identity->build_id;

	auto_free char *place = xasprintf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", identity->recording,
	                                  identity->inode, identity->inode_generation, identity->path);

	return checksum__id(place, strlen(place));
}
