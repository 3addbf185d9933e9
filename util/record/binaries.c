#include "util/record/binaries.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/checksum.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/buildid/store.h"
#include "util/capture/mapped-file.h"
#include "util/capture/moved-code.h"
#include "util/sys/kernel.h"

#define LARGEST_COPY (32 * MIB)
#define ALL_COPIES (256 * MIB)
#define MOST_ROOTS 32
#define MOST_FAILED_SEARCHES 16
#define HUGE_PAGE_SIZE (2 * MIB)

/* Of the conversion from a record's time to the time of day. */
#define CLOCK_TOLERANCE_NS (1 * NSEC_PER_MSEC)

/* A file from another machine can have a time far ahead, which says nothing about when it was written. */
#define FARTHEST_CHANGE_NS (600 * NSEC_PER_SEC)

struct sighting {
	u64 changed_ns, size;
	struct build_id id;
	bool id_is_checksum;
};

/* Through a private copy of its mount where that is allowed, so that the workload can still unmount its chroot. */
static int hold_directory(const char *path)
{
	const int fd = (int)syscall(SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	return fd >= 0 ? fd : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool identify_root(const char *path, struct root *root)
{
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_MNT_ID, &status))
		return false;
	*root = (struct root){ .inode = status.stx_ino,
		               .mount = status.stx_mask & STATX_MNT_ID ? status.stx_mnt_id : status.stx_dev_minor };
	return true;
}

static bool is_same_root(const struct root *a, const struct root *b)
{
	return a->mount == b->mount && a->inode == b->inode;
}

static void remember_root(struct binaries *binaries, u32 pid)
{
	auto_free char *path = xasprintf("/proc/%u/root", pid);
	struct root root, ours;

	if (!identify_root(path, &root) || (identify_root("/", &ours) && is_same_root(&root, &ours)))
		return;
	vec_for_each(known, &binaries->roots) {
		if (is_same_root(known, &root))
			return;
	}
	root.fd = hold_directory(path);
	if (root.fd < 0)
		return;
	if (binaries->roots.count == MOST_ROOTS) {
		close(binaries->roots.items[0].fd);
		memmove(binaries->roots.items, binaries->roots.items + 1, --binaries->roots.count * sizeof(root));
	}
	vec_push(&binaries->roots, root);
}

static int open_file(struct binaries *binaries, const struct mapping *mapping)
{
	int fd = open_mapped_file(mapping, -1);

	for (size_t i = binaries->roots.count; fd < 0 && i--;)
		fd = open_mapped_file(mapping, binaries->roots.items[i].fd);
	return fd;
}

/*
 * Package managers replace files by renaming, which a mapping survives. Elsewhere cp overwrites them in place, and
 * a mapping would keep their file system from being unmounted.
 */
static bool is_installed(const char *path, const struct stat *status)
{
	struct stat ours;

	return ((starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) || starts_with(path, "/lib")) &&
	       !stat(path, &ours) && ours.st_dev == status->st_dev && ours.st_ino == status->st_ino;
}

/* NULL unless the file is ELF, and still as `status` describes it once it has been read. */
static struct elf_file *load(const struct binaries *binaries, int fd, const struct stat *status, const char *path)
{
	const size_t size = (size_t)status->st_size;
	struct elf_file *file;
	struct stat after;

	if (is_installed(path, status) || size > LARGEST_COPY || binaries->copied_bytes + size > ALL_COPIES) {
		file = elf_file__from_fd(fd, path);
	} else {
		u8 *bytes = xmalloc(size);

		file = elf_file__from_memory(bytes, pread_all(fd, bytes, size, 0) ? 0 : size, path);
	}

	/* cp empties a file and then fills it, so the first part of one can have the right id. */
	if (file && !file->is_truncated && !fstat(fd, &after) && after.st_size == status->st_size &&
	    timespec_ns(after.st_mtim) == timespec_ns(status->st_mtim))
		return file;
	elf_file__close(file);
	return NULL;
}

static struct recorded_binary *binary_of(struct binaries *binaries, const struct dso *dso)
{
	vec_grow_zeroed(&binaries->all, binaries->dsos->all.count);
	return &binaries->all.items[dso->index];
}

struct dso *binaries__dso(struct binaries *binaries, const struct dso_identity *identity)
{
	struct dso *dso = dsos__get(binaries->dsos, identity);

	binary_of(binaries, dso);
	return dso;
}

static void adopt(struct binaries *binaries, struct dso *dso, struct elf_file *file, const struct stat *status)
{
	struct recorded_binary *binary = binary_of(binaries, dso);

	if (!dso->image && file->mapped) {
		binary->device = status->st_dev;
		binary->inode = status->st_ino;
		binary->modified_ns = timespec_ns(status->st_mtim);
	} else if (!dso->image) {
		binaries->copied_bytes += file->size;
	}
	dso__adopt_image(dso, file);
}

static void hold_by_build_id(struct binaries *binaries, const struct mapping *mapping, struct dso *dso)
{
	auto_close const int fd = open_file(binaries, mapping);
	struct stat status;
	struct elf_file *file = fd < 0 || fstat(fd, &status) ? NULL : load(binaries, fd, &status, mapping->path);

	if (file && build_id__equal(&file->build_id, &mapping->build_id))
		adopt(binaries, dso, file, &status);
	else
		elf_file__close(file);
}

static bool is_still_mapped(const struct mapping *mapping)
{
	auto_free char *path = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
	                                 mapping->start + mapping->length);
	struct stat status;

	return !lstat(path, &status);
}

static bool is_later(u64 file_ns, u64 wall_ns)
{
	return wall_ns && file_ns > wall_ns && file_ns < wall_ns + FARTHEST_CHANGE_NS;
}

/*
 * cp -p sets the time of writing back. It cannot set back the time of change, which renaming and deleting set too.
 * File times lag the clock by up to a tick, so a change just after a brief program can seem to be before it.
 */
static bool may_have_changed(const struct mapping *mapping, const struct stat *status, u64 latest_wall_ns)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return is_later(timespec_ns(status->st_mtim) - CLOCK_TOLERANCE_NS, latest_wall_ns) ||
	       (is_later(timespec_ns(status->st_ctim) + timespec_ns(tick) + CLOCK_TOLERANCE_NS, latest_wall_ns) &&
	        status->st_nlink && !is_still_mapped(mapping));
}

static struct sighting *last_sighting(struct binaries *binaries, const struct stat *status)
{
	union hashmap_value *slot = hashmap__slot(&binaries->sightings, status->st_dev, status->st_ino);

	if (!slot->pointer)
		slot->pointer = xcalloc(1, sizeof(struct sighting));
	return slot->pointer;
}

static struct dso *identify(struct binaries *binaries, struct mapping *mapping, struct dso_identity *identity,
                            const struct sighting *contents)
{
	identity->build_id = mapping->contents_id = contents->id;
	identity->id_is_checksum = mapping->contents_id_is_checksum = contents->id_is_checksum;
	return dsos__get(binaries->dsos, identity);
}

static void hold_by_contents(struct binaries *binaries, struct mapping *mapping, struct dso_identity *identity,
                             u64 latest_wall_ns)
{
	/* The checksum of nothing matches no file, which is right for contents that are gone. */
	const struct sighting unknown = { .id = checksum__id("", 0), .id_is_checksum = true };
	auto_close const int fd = open_file(binaries, mapping);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || may_have_changed(mapping, &status, latest_wall_ns)) {
		identify(binaries, mapping, identity, &unknown);
		return;
	}

	struct sighting *seen = last_sighting(binaries, &status);

	if (seen->changed_ns == timespec_ns(status.st_ctim) && seen->size == (u64)status.st_size &&
	    identify(binaries, mapping, identity, seen)->image)
		return;

	struct elf_file *file = load(binaries, fd, &status, mapping->path);

	if (!file) {
		identify(binaries, mapping, identity, &unknown);
		return;
	}
	*seen = (struct sighting){ .changed_ns = timespec_ns(status.st_ctim),
		                   .size = (u64)status.st_size,
		                   .id = file->build_id.size ? file->build_id : elf_file__content_id(file),
		                   .id_is_checksum = !file->build_id.size };
	adopt(binaries, identify(binaries, mapping, identity, seen), file, &status);
}

void binaries__take_hold(struct binaries *binaries, struct mapping *mapping, struct dso_identity *identity,
                         u64 latest_wall_ns)
{
	/* Even for a file that is held already: the container's next process may be too brief to be asked. */
	remember_root(binaries, mapping->pid);
	if (!mapping->build_id.size) {
		hold_by_contents(binaries, mapping, identity, latest_wall_ns);
		return;
	}

	struct dso *dso = dsos__get(binaries->dsos, identity);

	if (!dso->image)
		hold_by_build_id(binaries, mapping, dso);
}

bool binaries__find_in_memory(struct binaries *binaries, struct mapping *mapping)
{
	if (!starts_with(mapping->path, "/memfd:") || mapping->inode == binaries->raw_inode)
		return false;

	auto_close const int fd = open_mapped_file(mapping, -1);

	if (fd < 0 || !is_elf_fd(fd)) {
		binaries->raw_inode = mapping->inode;
		return false;
	}
	mapping->contents_id = checksum__id("", 0);
	return true;
}

/* Programs move their code as they start, or else to huge pages. */
char *binaries__find_moved_code(struct binaries *binaries, const struct mapping *mapping, struct mapping *moved)
{
	struct code_searches *searches = &binaries->searches[mapping->pid % ARRAY_SIZE(binaries->searches)];

	if (!mapping__may_hold_moved_code(mapping))
		return NULL;
	if (searches->pid != mapping->pid)
		*searches = (struct code_searches){ .pid = mapping->pid };
	if (searches->count >= MOST_FAILED_SEARCHES && (mapping->start | mapping->length) % HUGE_PAGE_SIZE)
		return NULL;

	char *path = mapping__find_moved_code(mapping, moved);

	searches->count += !path;
	return path;
}

static void put_entry(const struct build_id *id, const char *path, bool kernel, struct outbuf *table)
{
	const struct build_id_entry entry = { *id, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, -1,
		                              (char *)path };

	if (id->size)
		build_id_entry__put(&entry, table);
}

void describe_system_binaries(struct features *features)
{
	struct outbuf *table = features__set(features, FEATURE_BUILD_ID);
	struct build_id kernel = { 0 };
	size_t size;
	const void *bytes = kernel__vdso(&size);
	struct elf_file *vdso = bytes ? elf_file__from_memory(xmemdup(bytes, size), size, VDSO_NAME) : NULL;

	kernel__build_id(&kernel);
	put_entry(&kernel, KERNEL_DSO_NAME, true, table);
	if (vdso)
		put_entry(&vdso->build_id, VDSO_NAME, false, table);
	elf_file__close(vdso);
}

/* A mapping shows the file as it is now. */
static bool was_overwritten(const struct recorded_binary *binary, const struct dso *dso)
{
	const struct build_id *id = &dso->identity.build_id;
	struct stat status;

	if (!binary->modified_ns)
		return false;
	if (!stat(dso->identity.path, &status) && status.st_dev == binary->device && status.st_ino == binary->inode)
		return timespec_ns(status.st_mtim) != binary->modified_ns;
	if (!dso->identity.id_is_checksum)
		return !memmem(dso->image->bytes, dso->image->size, id->bytes, id->size);

	const struct build_id now = elf_file__content_id(dso->image);

	return !build_id__equal(&now, id);
}

static void store(struct binaries *binaries, struct recorded_binary *binary, struct dso *dso, bool *can_store)
{
	struct error err;

	if (binary->stored || !*can_store)
		return;
	binary->stored = true;
	if (was_overwritten(binary, dso)) {
		pr_warning("%s was overwritten during the recording, so it is not cached and its samples may have no "
		           "names.",
		           dso->identity.path);
	} else if (dso__store(dso, &binaries->kallsyms, &err) < 0) {
		pr_warning("%s. Reports will need the original binaries; -N skips the cache.", err.text);
		*can_store = false;
	}
}

void binaries__describe(struct binaries *binaries, bool all, bool with_table, bool fill_cache,
                        struct features *features)
{
	struct outbuf *table = with_table ? features__set(features, FEATURE_BUILD_ID) : NULL;

	for (size_t i = 0; table && i < binaries->all.count; i++) {
		struct recorded_binary *binary = &binaries->all.items[i];
		struct dso *dso = binaries->dsos->all.items[i];

		/* Tracepoints name kernel functions, and unwinding reads the vDSO, even without a hit. */
		if (!all && !dso_hits__has(&binaries->hits, dso) && dso->identity.kind != DSO_KERNEL &&
		    dso->identity.kind != DSO_VDSO)
			continue;
		if (!dso->identity.id_is_checksum)
			put_entry(&dso->identity.build_id, dso->identity.path, dso__is_kernel(dso), table);
		store(binaries, binary, dso, &fill_cache);
	}
	dso_hits__free(&binaries->hits);
}

void binaries__free(struct binaries *binaries)
{
	hashmap_for_each(entry, &binaries->sightings)
		free(entry->value.pointer);
	hashmap__free(&binaries->sightings);
	vec_for_each(root, &binaries->roots)
		close(root->fd);
	vec_free(&binaries->roots);
	dso_hits__free(&binaries->hits);
	vec_free(&binaries->all);
	free(binaries->kallsyms);
}
