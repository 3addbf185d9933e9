#include "util/buildid/kernel-code.h"

#include "util/base/outbuf.h"
#include "util/buildid/cache.h"
#include "util/symbol/kcore.h"
#include "util/sys/kernel.h"

static int identify_kernel(const char *directory, struct build_id *id, struct error *err)
{
	kernel__build_id(id);
	if (!directory)
		return error__set(err,
		                  "there is no build-id cache for the kernel's code. Set HOME, or use --buildid-dir.");
	return id->size ? 0 : error__set(err, "the running kernel has no build id, so its code cannot be cached.");
}

int cache__add_kcore(const char *directory, struct error *err)
{
	auto_outbuf struct outbuf copy = { 0 };
	struct build_id id = { 0 };

	return identify_kernel(directory, &id, err) || kcore__copy_code(&copy, err)
	               ? -1
	               : cache__replace_bytes(directory, &id, KERNEL_DSO_NAME, CACHE_PART_KCORE, copy.data, copy.size,
	                                      err);
}

int cache__add_vmlinux(const char *directory, const char *path, struct error *err)
{
	auto_ptr(elf_file) file = elf_file__open(path);
	struct build_id id = { 0 };

	if (!file)
		return error__set(err, "%s is not a readable ELF file. Name the uncompressed vmlinux.", path);
	if (identify_kernel(directory, &id, err))
		return -1;
	if (!build_id__equal(&id, &file->build_id))
		return error__set(err, "%s is not the running kernel: its build id differs.", path);
	return cache__add_elf(directory, &id, KERNEL_DSO_NAME, CACHE_PART_ELF, file, err);
}
