#include "util/record/binaries.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/checksum.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/mapped-file.h"
#include "util/symbol/store.h"
#include "util/sys/kernel.h"

#define LARGEST_COPY (32 * MIB)
#define ALL_COPIES (256 * MIB)
#define MOST_ROOTS 32

/* File times lag the clock by up to a tick. */
#define CLOCK_TOLERANCE_NS (1 * NSEC_PER_MSEC)

struct sighting {
	u64 modified_ns, inode_generation;
	u32 generation;
	const char *path;
	struct build_id id;
	bool id_is_checksum;
};

static u64 modified_ns(const struct stat *status)
{
	return (u64)status->st_mtim.tv_sec * NSEC_PER_SEC + (u64)status->st_mtim.tv_nsec;
}

/* A container's root stays reachable through this descriptor for processes that exit before we see them. */
static void remember_root(struct binaries *binaries, u32 pid)
{
	auto_free char *namespace = xasprintf("/proc/%u/ns/mnt", pid);
	auto_free char *root = xasprintf("/proc/%u/root", pid);
	struct stat theirs, ours;

	if (stat(namespace, &theirs) || stat(root, &ours))
		return;

	union hashmap_value *seen =
		hashmap__slot(&binaries->seen_namespaces, theirs.st_ino, hash_pair(ours.st_dev, ours.st_ino));

	if (seen->number++ || binaries->roots.count == MOST_ROOTS)
		return;

	const int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		vec_push(&binaries->roots, fd);
}

static int open_file(struct binaries *binaries, const struct mapping *mapping)
{
	int fd = open_mapped_file(mapping, -1);

	remember_root(binaries, mapping->pid);
	for (size_t i = binaries->roots.count; fd < 0 && i--;)
		fd = open_mapped_file(mapping, binaries->roots.items[i]);
	return fd;
}

/* Package managers replace files by renaming, which a mapping survives. Elsewhere, cp overwrites them in place. */
static bool is_installed(const char *path)
{
	return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) || starts_with(path, "/lib");
}

static struct elf_file *load(struct binaries *binaries, int fd, const char *path)
{
	struct stat status;

	if (fstat(fd, &status))
		return NULL;

	const size_t size = (size_t)status.st_size;

	if (is_installed(path) || size > LARGEST_COPY || binaries->copied_bytes + size > ALL_COPIES)
		return elf_file__from_fd(fd, path);

	u8 *bytes = xmalloc(size);
	struct elf_file *file = elf_file__from_memory(bytes, pread_all(fd, bytes, size, 0) ? 0 : size, path);

	binaries->copied_bytes += file ? size : 0;
	return file;
}

static struct binary *binary_of(struct binaries *binaries, const struct dso *dso)
{
	vec_grow_zeroed(&binaries->all, binaries->dsos->all.count);
	return &binaries->all.items[dso->index];
}

static void adopt(struct binaries *binaries, struct dso *dso, struct elf_file *file, int fd)
{
	struct binary *binary = binary_of(binaries, dso);
	struct stat status;

	if (!file)
		return;
	if (dso->image && !file->mapped)
		binaries->copied_bytes -= file->size;
	if (!dso->image && file->mapped && !fstat(fd, &status)) {
		binary->device = status.st_dev;
		binary->inode = status.st_ino;
		binary->modified_ns = modified_ns(&status);
	}
	dso__adopt_image(dso, file);
}

static void note_identity(struct binaries *binaries, const struct dso_identity *identity, u64 since)
{
	const struct file_identity file = {
		.since = since,
		.inode = identity->inode,
		.inode_generation = identity->inode_generation,
		.major = identity->major,
		.minor = identity->minor,
		.id = identity->build_id,
		.id_is_checksum = identity->id_is_checksum,
	};

	file_identity__put(&file, identity->path, &binaries->file_identities);
}

static struct sighting *last_sighting(struct binaries *binaries, const struct mapping *mapping)
{
	union hashmap_value *slot =
		hashmap__slot(&binaries->unidentified, (u64)mapping->major << 32 | mapping->minor, mapping->inode);

	if (!slot->pointer)
		slot->pointer = xcalloc(1, sizeof(struct sighting));
	return slot->pointer;
}

/* The record has only an inode, which a later build can reuse, so the file's own id or checksum is stored beside it. */
static struct dso *identify_by_contents(struct binaries *binaries, const struct mapping *mapping, u64 time,
                                        u64 latest_wall_ns, struct dso_identity *identity)
{
	auto_close const int fd = open_file(binaries, mapping);
	struct sighting *seen = last_sighting(binaries, mapping);
	struct sighting now = *seen;
	struct elf_file *file = NULL;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) &&
	    (modified_ns(&status) != seen->modified_ns || mapping->inode_generation != seen->inode_generation)) {
		const bool too_late = latest_wall_ns && modified_ns(&status) > latest_wall_ns + CLOCK_TOLERANCE_NS &&
		                      modified_ns(&status) < latest_wall_ns + 60 * NSEC_PER_SEC;

		file = too_late ? NULL : load(binaries, fd, mapping->path);
		now = (struct sighting){ .modified_ns = too_late ? 0 : modified_ns(&status),
			                 .inode_generation = mapping->inode_generation };
		now.id_is_checksum = !file || !file->build_id.size;

		/* The checksum of nothing matches no file, which is right for contents that are gone. */
		now.id = !file ? checksum__id("", 0) : now.id_is_checksum ? elf_file__content_id(file) : file->build_id;
	}
	if (now.inode_generation == mapping->inode_generation) {
		identity->build_id = now.id;
		identity->id_is_checksum = now.id_is_checksum;
	}

	struct dso *dso = dsos__get(binaries->dsos, identity);

	if (identity->build_id.size && (now.path != dso->identity.path || now.generation != binaries->generation))
		note_identity(binaries, identity, time);
	now.path = dso->identity.path;
	now.generation = binaries->generation;
	*seen = now;
	adopt(binaries, dso, file, fd);
	return dso;
}

struct dso *binaries__take_hold(struct binaries *binaries, const struct mapping *mapping, u64 time, u64 latest_wall_ns,
                                struct dso_identity *identity)
{
	const bool is_code_file = identity->kind == DSO_FILE && (mapping->prot & PROT_EXEC);
	struct dso *dso = is_code_file && !mapping->build_id.size
	                          ? identify_by_contents(binaries, mapping, time, latest_wall_ns, identity)
	                          : dsos__get(binaries->dsos, identity);

	if (is_code_file && mapping->build_id.size && !dso->image) {
		auto_close const int fd = open_file(binaries, mapping);

		adopt(binaries, dso, fd < 0 ? NULL : load(binaries, fd, mapping->path), fd);
	}
	binary_of(binaries, dso);
	return dso;
}

void binaries__restate(struct binaries *binaries, const struct dso *dso)
{
	note_identity(binaries, &dso->identity, 0);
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

static bool was_overwritten(const struct binary *binary, const struct dso *dso)
{
	struct stat status;

	return binary->modified_ns && !stat(dso->identity.path, &status) && status.st_dev == binary->device &&
	       status.st_ino == binary->inode && modified_ns(&status) != binary->modified_ns;
}

static void store(struct binaries *binaries, struct binary *binary, struct dso *dso, bool *can_store)
{
	struct error err;

	if (binary->stored || !*can_store)
		return;
	binary->stored = true;
	if (was_overwritten(binary, dso)) {
		pr_warning("%s was overwritten during the recording, so its samples will have no names.",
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
		struct binary *binary = &binaries->all.items[i];
		struct dso *dso = binaries->dsos->all.items[i];

		/* Tracepoints name kernel functions, and unwinding reads the vDSO, even without a hit. */
		if (!all && !binary->hit && dso->identity.kind != DSO_KERNEL && dso->identity.kind != DSO_VDSO)
			continue;
		if (!dso->identity.id_is_checksum)
			put_entry(&dso->identity.build_id, dso->identity.path, dso__is_kernel(dso), table);
		store(binaries, binary, dso, &fill_cache);
		binary->hit = false;
	}
	if (binaries->file_identities.size)
		outbuf__put(features__set(features, FEATURE_FILE_IDENTITIES), binaries->file_identities.data,
		            binaries->file_identities.size);
	binaries->file_identities.size = 0;
	binaries->generation++;
}

void binaries__free(struct binaries *binaries)
{
	hashmap_for_each(entry, &binaries->unidentified)
		free(entry->value.pointer);
	hashmap__free(&binaries->unidentified);
	hashmap__free(&binaries->seen_namespaces);
	vec_for_each(fd, &binaries->roots)
		close(*fd);
	vec_free(&binaries->roots);
	vec_free(&binaries->all);
	outbuf__free(&binaries->file_identities);
	free(binaries->kallsyms);
}
