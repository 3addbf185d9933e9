#include "util/machine/identities.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/base/text.h"
#include "util/runtime/table/table.h"

/* The vDSO of a 32-bit process lies below this, and is another binary under the same name. */
#define FIRST_64_BIT_ADDRESS (4 * GIB)

void identities__init(struct identities *identities, const struct header *header)
{
	*identities = (struct identities){ .header = header, .recording = header__fingerprint(header) };
}

void identities__free(struct identities *identities)
{
	interner__free(&identities->paths);
	hashmap__free(&identities->build_ids);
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

static void note_stream(const struct header *header, struct dso_identity *identity)
{
	const struct evsel *first = evlist__at(&header->evlist, 0);
	struct utsname running;

	identity->is_from_local_stream =
		header->hostname && !uname(&running) && !strcmp(header->hostname, running.nodename);
	identity->clockid = first && first->attr.use_clockid ? first->attr.clockid : -1;
}

static void identify_file(struct identities *identities, const struct mapping *mapping, struct dso_identity *identity)
{
	identity->kind = DSO_FILE;
	if (identity->build_id.size)
		return;
	identity->major = mapping->major;
	identity->minor = mapping->minor;
	identity->inode = mapping->inode;
	identity->inode_generation = mapping->inode_generation;
	identity->recording = identities->recording;
	identity->recorded_at = identities->header->modified;
	identity->build_id =
		mapping->contents_id.size ? mapping->contents_id : identities__listed_id(identities, mapping->path);
	identity->id_is_checksum = mapping->contents_id_is_checksum;
	if (identities->header->pipe && !identity->recorded_at && !identity->build_id.size)
		note_stream(identities->header, identity);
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

bool identities__of_mapping(struct identities *identities, const struct mapping *mapping, struct dso_identity *identity)
{
	*identity = (struct dso_identity){ .kind = DSO_MEMORY, .path = mapping->path, .build_id = mapping->build_id };
	if (mapping->cpumode == PERF_RECORD_MISC_KERNEL)
		return identify_kernel_mapping(identities, mapping, identity);

	if (mapping__is_table(mapping)) {
		identity->kind = DSO_TABLE;
	} else if (!strcmp(mapping->path, VDSO_NAME)) {
		identify_vdso(identities, mapping, identity);
	} else if (mapping->build_id.size || mapping->contents_id.size ||
	           !(is_anonymous(mapping->path) || has_no_file(mapping->path))) {
		identify_file(identities, mapping, identity);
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
