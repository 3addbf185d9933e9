/* gzip, xz and zstd behind one interface. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/outbuf.h"

enum codec {
	CODEC_NONE,
	CODEC_GZIP,
	CODEC_XZ,
	CODEC_ZSTD,
};

/* By the magic number in the first six bytes. */
enum codec codec__detect(const void *bytes, size_t size);

struct decompressor *decompressor__new(enum codec codec);
void decompressor__delete(struct decompressor *decompressor);

/*
 * Consumes input and returns the number of bytes produced, or -1 for damaged data. A result below `room`
 * means that more input is needed. Streams may be concatenated.
 */
ssize_t decompressor__run(struct decompressor *decompressor, struct cursor *input, void *output, size_t room);

/* Appends the whole of a compressed buffer to `out`. Fails when it is damaged, cut or above `limit` bytes. */
int decompress_all(enum codec codec, const void *bytes, size_t size, struct outbuf *out, size_t limit);

/*
 * What a recording or an archive of this size may unpack to. Nearly empty stack dumps shrink about 1,500 times;
 * zeros shrink 7,000 times in xz and 32,000 times in zstd.
 */
#define HIGHEST_REAL_RATIO 4096
#define ALWAYS_UNPACKED (256 * MIB)
#define BOMB_ADVICE "unpacks to thousands of times its size, like a decompression bomb. If you trust it, pass -f."

static inline u64 unpacked_size_limit(u64 stored_size)
{
	return ALWAYS_UNPACKED + stored_size * HIGHEST_REAL_RATIO;
}

/* For a zlib stream or zstd frames whose exact output size is known, as in ELF sections. */
int inflate_exact(const void *bytes, size_t size, void *output, size_t output_size);
int unzstd_exact(const void *bytes, size_t size, void *output, size_t output_size);

/* Appends a gzip file of the bytes. */
void gzip_all(const void *bytes, size_t size, struct outbuf *out);

/* One zstd stream, flushed after each call so that a reader can decode all that was given so far. */
struct compressor *compressor__new(int level);
void compressor__delete(struct compressor *compressor);
int compressor__run(struct compressor *compressor, const void *bytes, size_t size, struct outbuf *out);
int compressor__max_level(void);
