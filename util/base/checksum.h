/* Checksums of file contents. They tell files apart, but do not resist forgery. */
#pragma once

#include "util/base/build-id.h"

/* The CRC-32 of gzip and of .gnu_debuglink. */
u32 checksum__crc32(const void *bytes, size_t size);

/* Big-endian CRC-64/XZ, CRC-32 and size: 20 bytes. Recordings store it, so it must never change. */
struct build_id checksum__id(const void *bytes, size_t size);
