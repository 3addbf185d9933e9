#include "util/base/compress.h"

#define ZLIB_CONST

#include <libdeflate.h>
#include <limits.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define XZ_MEMORY_LIMIT (1 * GIB)
#define GZIP_LEVEL 2
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct decompressor {
	enum codec codec;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
	bool whole; /* the input so far ends where a stream does */
};

struct compressor {
	ZSTD_CCtx *zstd;
};

enum codec codec__detect(const void *bytes, size_t size)
{
	if (size >= 3 && !memcmp(bytes, "\x1f\x8b\x08", 3))
		return CODEC_GZIP;
	if (size >= 6 && !memcmp(bytes, "\3757zXZ\0", 6))
		return CODEC_XZ;
	if (size >= 4 && !memcmp(bytes, "\x28\xb5\x2f\xfd", 4))
		return CODEC_ZSTD;
	return CODEC_NONE;
}

struct decompressor *decompressor__new(enum codec codec)
{
	struct decompressor *decompressor = xcalloc(1, sizeof(*decompressor));
	bool ready;

	decompressor->codec = codec;
	if (codec == CODEC_GZIP)
		ready = inflateInit2(&decompressor->gzip, GZIP_WINDOW_BITS) == Z_OK;
	else if (codec == CODEC_XZ)
		ready = lzma_stream_decoder(&decompressor->xz, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) == LZMA_OK;
	else
		ready = (decompressor->zstd = ZSTD_createDCtx());
	if (!ready)
		out_of_memory();
	return decompressor;
}

void decompressor__delete(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	if (decompressor->codec == CODEC_GZIP)
		inflateEnd(&decompressor->gzip);
	else if (decompressor->codec == CODEC_XZ)
		lzma_end(&decompressor->xz);
	else
		ZSTD_freeDCtx(decompressor->zstd);
	free(decompressor);
}

static ssize_t step_gzip(z_stream *stream, struct cursor *input, u8 *output, size_t room, bool *whole)
{
	stream->next_in = input->at;
	stream->avail_in = (uInt)MIN(cursor__left(input), UINT_MAX);
	stream->next_out = output;
	stream->avail_out = (uInt)MIN(room, UINT_MAX);

	const int status = inflate(stream, Z_NO_FLUSH);
	const ssize_t produced = stream->next_out - output;

	input->at = stream->next_in;
	*whole = status == Z_STREAM_END;
	if (status == Z_STREAM_END)
		inflateReset(stream);
	else if (status != Z_OK && status != Z_BUF_ERROR && !produced)
		return -1;
	return produced;
}

static ssize_t step_xz(lzma_stream *stream, struct cursor *input, u8 *output, size_t room)
{
	stream->next_in = input->at;
	stream->avail_in = cursor__left(input);
	stream->next_out = output;
	stream->avail_out = room;

	const lzma_ret status = lzma_code(stream, LZMA_RUN);

	input->at = stream->next_in;
	return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR ? stream->next_out - output
	                                                                                  : -1;
}

static ssize_t step_zstd(ZSTD_DCtx *stream, struct cursor *input, u8 *output, size_t room, bool *whole)
{
	ZSTD_inBuffer in = { .src = input->at, .size = cursor__left(input) };
	ZSTD_outBuffer out = { .size = room };

	out.dst = output;

	const size_t awaited = ZSTD_decompressStream(stream, &out, &in);

	if (ZSTD_isError(awaited))
		return -1;
	*whole = !awaited;
	cursor__take(input, in.pos);
	return (ssize_t)out.pos;
}

ssize_t decompressor__run(struct decompressor *decompressor, struct cursor *input, void *output, size_t room)
{
	size_t produced = 0;

	while (produced < room) {
		const u8 *before = input->at;
		u8 *at = (u8 *)output + produced;
		bool whole = false;
		ssize_t step;

		if (decompressor->codec == CODEC_GZIP)
			step = step_gzip(&decompressor->gzip, input, at, room - produced, &whole);
		else if (decompressor->codec == CODEC_XZ)
			step = step_xz(&decompressor->xz, input, at, room - produced);
		else
			step = step_zstd(decompressor->zstd, input, at, room - produced, &whole);
		if (step < 0)
			return -1;
		if (step || input->at != before)
			decompressor->whole = whole;
		produced += (size_t)step;
		if (!cursor__left(input) || (!step && input->at == before))
			break;
	}
	return (ssize_t)produced;
}

/* xz tells only once it knows that no further stream follows, so this ends the decompressor's use. */
static bool ended_whole(struct decompressor *decompressor)
{
	return decompressor->codec == CODEC_XZ ? lzma_code(&decompressor->xz, LZMA_FINISH) == LZMA_STREAM_END
	                                       : decompressor->whole;
}

int decompress_all(enum codec codec, const void *bytes, size_t size, struct outbuf *out, size_t limit)
{
	const size_t step = 256 * KIB, start = out->size;
	struct decompressor *decompressor = decompressor__new(codec);
	struct cursor input = cursor__over(bytes, size, false);
	ssize_t produced;

	do {
		produced = decompressor__run(decompressor, &input, outbuf__reserve(out, step), step);
		out->size += produced > 0 ? (size_t)produced : 0;
	} while (produced == (ssize_t)step && out->size - start <= limit);

	const bool sound = produced >= 0 && out->size - start <= limit && ended_whole(decompressor);

	decompressor__delete(decompressor);
	return sound ? 0 : -1;
}

int inflate_exact(const void *bytes, size_t size, void *output, size_t output_size)
{
	/* libdeflate is about three times as fast as zlib, but cannot stream. */
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

	if (!inflater)
		out_of_memory();

	const enum libdeflate_result result =
		libdeflate_zlib_decompress(inflater, bytes, size, output, output_size, NULL);

	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS ? 0 : -1;
}

int unzstd_exact(const void *bytes, size_t size, void *output, size_t output_size)
{
	return ZSTD_decompress(output, output_size, bytes, size) == output_size ? 0 : -1;
}

void gzip_all(const void *bytes, size_t size, struct outbuf *out)
{
	struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!deflater)
		out_of_memory();

	const size_t bound = libdeflate_gzip_compress_bound(deflater, size);
	char *room = outbuf__reserve(out, bound);

	out->size += libdeflate_gzip_compress(deflater, bytes, size, room, bound);
	libdeflate_free_compressor(deflater);
}

struct compressor *compressor__new(int level)
{
	struct compressor *compressor = xmalloc(sizeof(*compressor));

	compressor->zstd = ZSTD_createCCtx();
	if (!compressor->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, level);
	return compressor;
}

void compressor__delete(struct compressor *compressor)
{
	if (compressor)
		ZSTD_freeCCtx(compressor->zstd);
	free(compressor);
}

int compressor__run(struct compressor *compressor, const void *bytes, size_t size, struct outbuf *out)
{
	ZSTD_inBuffer in = { .src = bytes, .size = size };
	size_t unflushed;

	do {
		ZSTD_outBuffer room = { .size = ZSTD_CStreamOutSize() };

		room.dst = outbuf__reserve(out, room.size);
		unflushed = ZSTD_compressStream2(compressor->zstd, &room, &in, ZSTD_e_flush);
		if (ZSTD_isError(unflushed))
			return -1;
		out->size += room.pos;
	} while (unflushed);
	return 0;
}

int compressor__max_level(void)
{
	return ZSTD_maxCLevel();
}
