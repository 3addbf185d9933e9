/* Writes a .tar.bz2. It is compressed in parallel, as a sequence of bzip2 streams, which readers join. */
#include <errno.h>
#include <time.h>

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/base/workers.h"
#include "util/cmd/archive/library.h"

/* Just below bzip2's own block, so that cutting the input costs no compression. */
#define BLOCK_SIZE 890000

struct tar_block {
	struct outbuf plain, packed;
	bool failed;
};

struct tar_writer {
	const struct libarchive *lib;
	struct archive *tar;
	struct loop_pool *threads;
	struct workers *workers;
	struct tar_block *filling;
	int fd;
	bool failed;
	struct error error;
};

static void fail(struct tar_writer *writer, const char *cause)
{
	if (!writer->failed)
		error__format(&writer->error, 0, "%s", cause);
	writer->failed = true;
}

static la_ssize_t keep_packed(UNUSED struct archive *archive, void *context, const void *bytes, size_t size)
{
	outbuf__put(context, bytes, size);
	return (la_ssize_t)size;
}

static void compress_block(void *context, void *job, UNUSED int worker)
{
	const struct libarchive *lib = ((const struct tar_writer *)context)->lib;
	struct tar_block *block = job;
	struct archive *stream = lib->write_new();
	struct archive_entry *entry = lib->entry_new();

	if (!stream || !entry)
		out_of_memory();
	lib->entry_set_mode(entry, AE_IFREG);
	block->failed = lib->write_add_filter_bzip2(stream) < ARCHIVE_WARN || lib->write_set_format_raw(stream) ||
	                lib->write_set_bytes_in_last_block(stream, 1) ||
	                lib->write_open(stream, &block->packed, NULL, keep_packed, NULL) ||
	                lib->write_header(stream, entry) ||
	                lib->write_data(stream, block->plain.data, block->plain.size) < 0 || lib->write_close(stream);
	lib->entry_free(entry);
	lib->write_free(stream);
}

static bool write_oldest_block(struct tar_writer *writer)
{
	struct tar_block *block = workers__collect(writer->workers, true);

	if (!block)
		return false;
	if (block->failed)
		fail(writer, "libarchive cannot compress with bzip2");
	if (!writer->failed && write_all(writer->fd, block->packed.data, block->packed.size))
		fail(writer, strerror(errno));
	outbuf__free(&block->plain);
	outbuf__free(&block->packed);
	free(block);
	return true;
}

static void submit_block(struct tar_writer *writer)
{
	if (workers__full(writer->workers))
		write_oldest_block(writer);
	workers__submit(writer->workers, writer->filling);
	writer->filling = NULL;
}

static la_ssize_t take_plain(UNUSED struct archive *archive, void *context, const void *bytes, size_t size)
{
	struct tar_writer *writer = context;

	if (writer->failed)
		return -1;
	if (!writer->filling)
		writer->filling = xcalloc(1, sizeof(*writer->filling));
	size = MIN(size, BLOCK_SIZE - writer->filling->plain.size);
	outbuf__put(&writer->filling->plain, bytes, size);
	if (writer->filling->plain.size == BLOCK_SIZE)
		submit_block(writer);
	return (la_ssize_t)size;
}

static void check(struct tar_writer *writer, la_ssize_t status)
{
	if (status < 0 && status != ARCHIVE_WARN)
		fail(writer, libarchive__reason(writer->lib, writer->tar));
}

struct tar_writer *tar_writer__new(const struct libarchive *lib, int fd, int threads)
{
	struct tar_writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct tar_writer){ .lib = lib, .tar = lib->write_new(), .fd = fd };
	if (!writer->tar)
		out_of_memory();
	writer->threads = loop_pool__new(threads);
	writer->workers = workers__new(writer->threads, compress_block, writer);
	check(writer, lib->write_set_format_gnutar(writer->tar));
	check(writer, lib->write_open(writer->tar, writer, NULL, take_plain, NULL));
	return writer;
}

static void write_header(struct tar_writer *writer, const char *path, const char *target, u64 size, time_t modified)
{
	const struct libarchive *lib = writer->lib;
	struct archive_entry *entry = lib->entry_new();

	if (!entry)
		out_of_memory();
	lib->entry_set_pathname(entry, path);
	lib->entry_set_mode(entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
	lib->entry_set_symlink(entry, target);
	lib->entry_set_size(entry, (la_int64_t)size);
	lib->entry_set_mtime(entry, modified, 0);
	if (!writer->failed)
		check(writer, lib->write_header(writer->tar, entry));
	lib->entry_free(entry);
}

void tar_writer__add_link(struct tar_writer *writer, const char *path, const char *target)
{
	write_header(writer, path, target, 0, time(NULL));
}

void tar_writer__begin_file(struct tar_writer *writer, const char *path, u64 size, time_t modified)
{
	write_header(writer, path, NULL, size, modified);
}

void tar_writer__put(struct tar_writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size && !writer->failed; done += BLOCK_SIZE)
		check(writer, writer->lib->write_data(writer->tar, (const u8 *)bytes + done,
		                                      MIN(size - done, (size_t)BLOCK_SIZE)));
}

int tar_writer__finish(struct tar_writer *writer, struct error *err)
{
	check(writer, writer->lib->write_close(writer->tar));
	writer->lib->write_free(writer->tar);
	if (writer->filling)
		submit_block(writer);
	while (write_oldest_block(writer))
		;
	workers__delete(writer->workers);
	loop_pool__delete(writer->threads);

	const bool failed = writer->failed;

	if (failed)
		*err = writer->error;
	free(writer);
	return failed ? -1 : 0;
}
