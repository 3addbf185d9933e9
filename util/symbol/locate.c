#include "util/symbol/locate.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "util/base/checksum.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/cache-lookup.h"
#include "util/sys/kernel.h"
#include "util/sys/sample-clock.h"
#include "util/sys/vdso32.h"

static struct elf_file *keep_if(struct elf_file *file, bool matches)
{
	if (matches)
		return file;
	elf_file__close(file);
	return NULL;
}

struct elf_file *open_matching(char *path, const struct build_id *id)
{
	struct elf_file *file = path ? elf_file__open(path) : NULL;

	free(path);
	return keep_if(file, file && build_id__equal(&file->build_id, id));
}

static bool has_recorded_id(const struct dso_identity *identity, const struct elf_file *file)
{
	const struct build_id id = identity->id_is_checksum ? elf_file__content_id(file) : file->build_id;

	return build_id__equal(&id, &identity->build_id);
}

static bool was_written_after_mapping(const struct dso *dso, u64 written)
{
	const struct dso_identity *identity = &dso->identity;
	const u64 time = identity->mapped_at ?: dso->options->stream_began_at, now = clock_ns(CLOCK_REALTIME);

	/* Most files are older than this boot, which spares measuring the clock. inject makes its files afterwards. */
	return identity->is_from_local_stream && time && written <= now && now - written < clock_ns(CLOCK_BOOTTIME) &&
	       !starts_with(dso->name, "jitted-") &&
	       written > sample_clock__latest_time_of_day(identity->clockid, time);
}

/* Without an id, only the file's place and age can show that it is not the recorded one. */
static bool was_replaced(const struct dso *dso, int fd)
{
	const struct dso_identity *identity = &dso->identity;
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) || (identity->recorded_at && status.st_mtime > identity->recorded_at) ||
	    was_written_after_mapping(dso, timespec_ns(status.st_mtim)))
		return true;
	if (!identity->inode || status.st_dev != makedev(identity->major, identity->minor))
		return false;
	return status.st_ino != identity->inode ||
	       (identity->inode_generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	        (u32)generation != (u32)identity->inode_generation);
}

static struct elf_file *open_recorded_path(struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;
	auto_free char *path = xasprintf("%s%s", dso__root(dso), identity->path);
	auto_close int fd = open_regular(path);

	/* Upstream's flat layout: the binaries alone in one folder. */
	if (fd < 0 && dso->options->symfs && identity->build_id.size) {
		free(path);
		path = xasprintf("%s/%s", dso__root(dso), path_basename(identity->path));
		fd = open_regular(path);
	}

	struct elf_file *file = fd < 0 ? NULL : elf_file__from_fd(fd, path);

	if (!file)
		return NULL;
	dso->problem = DSO_CHANGED;

	/* The recorder came too late to read this file, so only the user can say which it was. */
	const struct build_id nothing = checksum__id("", 0);

	if (identity->id_is_checksum && build_id__equal(&identity->build_id, &nothing))
		return keep_if(file, dso->options->symfs);
	if (identity->build_id.size)
		return keep_if(file, has_recorded_id(identity, file));
	return keep_if(file, dso->options->symfs || !was_replaced(dso, fd));
}

static struct elf_file *open_running_vdso(const struct dso_identity *identity)
{
	struct utsname running;
	size_t size;
	const bool is_32_bit = !strcmp(identity->path, VDSO_32_NAME);
	const void *own = is_32_bit ? NULL : kernel__vdso(&size);
	void *copy = is_32_bit ? vdso32__copy(&size) : own ? xmemdup(own, size) : NULL;
	struct elf_file *file = copy ? elf_file__from_memory(copy, size, identity->path) : NULL;

	if (!file || identity->build_id.size)
		return keep_if(file, file && has_recorded_id(identity, file));
	return keep_if(file,
	               identity->os_release && !uname(&running) && !strcmp(identity->os_release, running.release));
}

static struct elf_file *open_cached(const struct dso *dso, const char *part, const struct elf_file *known)
{
	struct elf_file *file = cache__open(dso->options->buildid_dir, &dso->identity.build_id, part, known);

	return keep_if(file, file && has_recorded_id(&dso->identity, file));
}

/* The original may have been stripped or cut since the cache got its copy. Takes ownership of it; it may be NULL. */
static struct elf_file *better_of_cached_and(const struct dso *dso, struct elf_file *original)
{
	struct elf_file *cached = open_cached(dso, CACHE_PART_ELF, original);
	const bool is_better = cached && (!original || (elf_file__detail(cached) > elf_file__detail(original) &&
	                                                !elf_file__is_debug_only(cached)));

	elf_file__close(is_better ? original : cached);
	return is_better ? cached : original;
}

static struct elf_file *open_vmlinux(const struct dso *dso)
{
	static const char *const places[][2] = {
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct build_id *id = &dso->identity.build_id;
	const char *chosen = dso->options->vmlinux, *release = dso->identity.os_release;
	struct elf_file *file = chosen ? elf_file__open(chosen) : NULL;

	if (file && id->size && !build_id__equal(&file->build_id, id)) {
		pr_warning("%s is not the recorded kernel: its build id differs. It is not used.", chosen);
		file = keep_if(file, false);
	}
	if (file || !id->size || dso->options->ignore_vmlinux)
		return file;
	file = open_cached(dso, CACHE_PART_ELF, NULL);
	for (size_t i = 0; !file && release && i < ARRAY_SIZE(places); i++)
		file = open_matching(xasprintf("%s%s%s%s", dso__root(dso), places[i][0], release, places[i][1]), id);
	return file ? file : open_matching(xstrdup("vmlinux"), id);
}

static struct elf_file *open_by_id(const struct dso *dso)
{
	static const char *const folders[] = { DEBUG_ROOT, "/usr/lib" };
	const struct build_id *id = &dso->identity.build_id;
	struct elf_file *file = NULL;

	if (!id->size || dso->identity.id_is_checksum)
		return NULL;
	for (size_t i = 0; !file && i < ARRAY_SIZE(folders); i++) {
		auto_free char *root = xasprintf("%s%s", dso__root(dso), folders[i]);

		file = open_matching(build_id__link_path(root, id), id);
	}
	return file ? file : download_matching(dso, id, DOWNLOAD_EXECUTABLE);
}

struct elf_file *locate_image(struct dso *dso)
{
	const enum dso_kind kind = dso->identity.kind;
	struct elf_file *file;

	if (kind == DSO_KSYMBOL || kind == DSO_JIT || kind == DSO_MEMORY)
		return NULL;
	if (kind == DSO_TABLE)
		return open_cached(dso, CACHE_PART_ELF, NULL);
	dso->problem = DSO_MISSING;
	if (kind == DSO_FILE && !dso->identity.build_id.size) {
		const struct build_id id = dso__cache_id(dso);

		/* An archive may have brought a copy for this very recording. */
		file = cache__open(dso->options->buildid_dir, &id, CACHE_PART_COPY, NULL);
		file = file ? file : open_recorded_path(dso);
	} else if (kind == DSO_KERNEL) {
		file = open_vmlinux(dso);
	} else if (kind == DSO_VDSO) {
		file = open_cached(dso, CACHE_PART_VDSO, NULL);
		file = file ? file : open_running_vdso(&dso->identity);
	} else {
		file = better_of_cached_and(dso, *dso->identity.path == '/' ? open_recorded_path(dso) : NULL);
		file = file ? file : open_by_id(dso);
	}
	if (file)
		dso->problem = DSO_FINE;
	return file;
}
