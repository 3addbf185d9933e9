#include "util/buildid/sniff.h"

#include "util/base/compress.h"
#include "util/base/file.h"
#include "util/perf-data/format.h"

/* zstd yields nothing until it has a whole block, of up to 128 KB. */
#define HEAD_SIZE (256 * KIB)

bool file_is_recording(int fd)
{
	auto_free u8 *head = xmalloc(HEAD_SIZE);
	const ssize_t size = pread(fd, head, HEAD_SIZE, 0);
	char magic[PERF_MAGIC_SIZE + 1] = "";

	if (size < PERF_MAGIC_SIZE)
		return false;

	const enum codec codec = codec__detect(head, (size_t)size);

	if (codec == CODEC_NONE) {
		memcpy(magic, head, PERF_MAGIC_SIZE);
	} else {
		struct decompressor *decompressor = decompressor__new(codec);
		struct cursor packed = cursor__over(head, (size_t)size, false);

		decompressor__run(decompressor, &packed, magic, PERF_MAGIC_SIZE);
		decompressor__delete(decompressor);
	}
	return !strcmp(magic, PERF_MAGIC) || !strcmp(magic, PERF_MAGIC_SWAPPED) || !strcmp(magic, PERF_MAGIC_V1);
}

struct elf_file *open_unless_recording(const char *path)
{
	auto_close const int fd = open_regular(path);

	return fd < 0 || file_is_recording(fd) ? NULL : elf_file__from_fd(fd, path);
}
