#include "util/machine/identities.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/base/text.h"

/* The vDSO of a 32-bit process lies below this, and is another binary under the same name. */
#define FIRST_64_BIT_ADDRESS (4 * GIB)

struct known_file {
	struct file_identity identity;
	u64 older; /* the same path and inode before `since`: a place in `files`, plus one */
};

void file_identity__put(const struct file_identity *file, const char *path, struct outbuf *out)
{
	outbuf__put_u64(out, file->since);
	outbuf__put_u64(out, file->inode);
	outbuf__put_u64(out, file->inode_generation);
	outbuf__put_u32(out, file->major);
	outbuf__put_u32(out, file->minor);
	outbuf__put(out, file->id.bytes, sizeof(file->id.bytes));
	outbuf__putc(out, (char)file->id.size);
	outbuf__putc(out, (char)file->id_is_checksum);
	outbuf__put(out, path, strlen(path) + 1);
}

static void read_file_identity(struct identities *identities, struct cursor *cursor)
{
	struct file_identity file;

	file.since = cursor__u64(cursor);
	file.inode = cursor__u64(cursor);
	file.inode_generation = cursor__u64(cursor);
	file.major = cursor__u32(cursor);
	file.minor = cursor__u32(cursor);

	const void *bytes = cursor__take(cursor, BUILD_ID_MAX_SIZE);
	const u8 size = cursor__u8(cursor);

	file.id_is_checksum = cursor__u8(cursor);

	const char *path = cursor__string(cursor);

	if (cursor->failed)
		return;
	file.id = build_id__from(bytes, size);

	const u32 path_id = interner__add(&identities->paths, path, strlen(path));
	union hashmap_value *newest = hashmap__slot(&identities->newest_file, path_id, file.inode);

	vec_push(&identities->files, (struct known_file){ file, newest->number });
	newest->number = identities->files.count;
}

void identities__init(struct identities *identities, const struct header *header)
{
	*identities = (struct identities){ .header = header, .recording = header__fingerprint(header) };
	for (struct cursor cursor = header__feature(header, FEATURE_FILE_IDENTITIES); cursor__left(&cursor);)
		read_file_identity(identities, &cursor);
}

void identities__free(struct identities *identities)
{
	interner__free(&identities->paths);
	hashmap__free(&identities->build_ids);
	hashmap__free(&identities->newest_file);
	vec_free(&identities->files);
}

struct build_id identities__listed_id(struct identities *identities, const char *path)
{
	const struct header *header = identities->header;

	/* A pipe can add to the table at any time. */
	while (identities->build_ids_seen < header->build_ids.count) {
		const struct build_id_entry *entry = &header->build_ids.items[identities->build_ids_seen++];
		const u32 path_id = interner__add(&identities->paths, entry->path, strlen(entry->path));

		if (entry->cpumode != PERF_RECORD_MISC_GUEST_KERNEL && entry->cpumode != PERF_RECORD_MISC_GUEST_USER)
			hashmap__slot(&identities->build_ids, path_id, 0)->number = identities->build_ids_seen;
	}

	const s64 path_id = interner__find(&identities->paths, path, strlen(path));
	const u64 place = hashmap__get(&identities->build_ids, (u64)path_id, 0).number;

	return place ? header->build_ids.items[place - 1].id : (struct build_id){ 0 };
}

static const struct file_identity *find_file(const struct identities *identities, const struct mapping *mapping,
                                             u64 time)
{
	const s64 path_id = interner__find(&identities->paths, mapping->path, strlen(mapping->path));

	for (u64 place = hashmap__get(&identities->newest_file, (u64)path_id, mapping->inode).number; place;) {
		const struct known_file *known = &identities->files.items[place - 1];
		const struct file_identity *file = &known->identity;

		if (file->since <= time && file->major == mapping->major && file->minor == mapping->minor &&
		    file->inode_generation == mapping->inode_generation)
			return file;
		place = known->older;
	}
	return NULL;
}

static bool is_anonymous(const char *path)
{
	return !strcmp(path, "//anon") || starts_with(path, "/dev/zero") || starts_with(path, "/anon_hugepage") ||
	       starts_with(path, "[anon") || starts_with(path, "/memfd:");
}

static bool has_no_file(const char *path)
{
	return *path != '/' || starts_with(path, "/SYSV");
}

/* Upstream lists the kernel under the path of its vmlinux when it knows one. */
static void identify_kernel_image(struct identities *identities, struct dso_identity *identity)
{
	identity->build_id = identities__listed_id(identities, KERNEL_DSO_NAME);
	vec_for_each(entry, &identities->header->build_ids) {
		if (!identity->build_id.size && entry->cpumode == PERF_RECORD_MISC_KERNEL &&
		    strstr(path_basename(entry->path), "vmlinux")) {
			identity->build_id = entry->id;
			identity->vmlinux_path = identities->header->pipe ? NULL : entry->path;
		}
	}
}

static bool identify_kernel_mapping(struct identities *identities, const struct mapping *mapping,
                                    struct dso_identity *identity)
{
	const char *anchor = after_prefix(mapping->path, KERNEL_DSO_NAME);

	identity->os_release = identities->header->os_release;
	if (anchor || starts_with(mapping->path, "[kernel.kallsyms")) {
		identity->kind = DSO_KERNEL;
		identity->path = KERNEL_DSO_NAME;
		identity->anchor_symbol = anchor && *anchor ? anchor : "_text";
		identity->load_address = mapping->pgoff;
		if (!identity->build_id.size)
			identify_kernel_image(identities, identity);
		return true;
	}
	identity->kind = DSO_MODULE;
	identity->load_address = mapping->start;
	if (!identity->build_id.size)
		identity->build_id = identities__listed_id(identities, mapping->path);
	identity->is_unlisted_module = !identity->build_id.size;
	return *mapping->path == '/' || *mapping->path == '[';
}

static void identify_file(struct identities *identities, const struct mapping *mapping, u64 time,
                          struct dso_identity *identity)
{
	const struct file_identity *file = find_file(identities, mapping, time);

	identity->kind = DSO_FILE;
	if (identity->build_id.size)
		return;
	identity->major = mapping->major;
	identity->minor = mapping->minor;
	identity->inode = mapping->inode;
	identity->inode_generation = mapping->inode_generation;
	identity->recording = identities->recording;
	identity->recorded_at = identities->header->modified;
	identity->build_id = file ? file->id : identities__listed_id(identities, mapping->path);
	identity->id_is_checksum = file && file->id_is_checksum;
}

static void identify_vdso(struct identities *identities, const struct mapping *mapping, struct dso_identity *identity)
{
	const char *arch = identities->header->arch;
	const bool compat = mapping->start < FIRST_64_BIT_ADDRESS && arch && strstr(arch, "64");

	identity->kind = DSO_VDSO;
	identity->path = compat ? VDSO_32_NAME : VDSO_NAME;
	identity->os_release = identities->header->os_release;
	identity->build_id = identities__listed_id(identities, identity->path);
}

bool identities__of_mapping(struct identities *identities, const struct mapping *mapping, u64 time,
                            struct dso_identity *identity)
{
	*identity = (struct dso_identity){ .kind = DSO_MEMORY, .path = mapping->path, .build_id = mapping->build_id };
	if (mapping->cpumode == PERF_RECORD_MISC_KERNEL)
		return identify_kernel_mapping(identities, mapping, identity);

	if (!strcmp(mapping->path, VDSO_NAME)) {
		identify_vdso(identities, mapping, identity);
	} else if (mapping->build_id.size || !(is_anonymous(mapping->path) || has_no_file(mapping->path))) {
		identify_file(identities, mapping, time, identity);
	} else if ((mapping->prot & PROT_EXEC) && strcmp(mapping->path, "[vsyscall]") != 0 &&
	           (is_anonymous(mapping->path) || starts_with(mapping->path, "[stack") ||
	            !strcmp(mapping->path, "[heap]"))) {
		snprintf(identities->path, sizeof(identities->path), "/tmp/perf-%d.map", (s32)mapping->pid);
		identity->kind = DSO_JIT;
		identity->path = identities->path;
		identity->pid = (s32)mapping->pid;
	}
	return true;
}
