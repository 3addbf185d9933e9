#include "util/base/checksum.h"

#include <endian.h>
#include <libdeflate.h>
#include <lzma.h>

u32 checksum__crc32(const void *bytes, size_t size)
{
	return libdeflate_crc32(0, bytes, size);
}

struct build_id checksum__id(const void *bytes, size_t size)
{
	const struct {
		u64 crc64;
		u32 crc32;
		u64 size;
	} PACKED fields = { htobe64(lzma_crc64(bytes, size, 0)), htobe32(checksum__crc32(bytes, size)), htobe64(size) };

	return build_id__from(&fields, sizeof(fields));
}
