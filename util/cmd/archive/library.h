/* libarchive, loaded when it is needed: its own dependencies would slow the start of every command. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <sys/types.h>

#include "util/base/error.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(F) \
	F(entry_filetype) F(entry_free) F(entry_hardlink) F(entry_new) F(entry_pathname) F(entry_set_mode) \
	F(entry_set_mtime) F(entry_set_pathname) F(entry_set_size) F(entry_set_symlink) F(entry_mtime) \
	F(entry_size) F(error_string) \
	F(read_data_into_fd) F(read_free) F(read_new) F(read_next_header) F(read_open_fd) \
	F(read_support_filter_bzip2) F(read_support_filter_gzip) F(read_support_filter_xz) \
	F(read_support_filter_zstd) F(read_support_format_tar) \
	F(write_add_filter_bzip2) F(write_close) F(write_data) F(write_free) F(write_header) F(write_new) \
	F(write_open) F(write_set_bytes_in_last_block) F(write_set_format_gnutar) F(write_set_format_raw)
/* clang-format on */

/* archive_NAME is the member NAME. */
struct libarchive {
#define DECLARE_FUNCTION(name) typeof(archive_##name) *name;
	LIBARCHIVE_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
};

int libarchive__load(struct libarchive *lib, struct error *err);

/* Why the last call failed. */
const char *libarchive__reason(const struct libarchive *lib, struct archive *archive);

struct tar_writer *tar_writer__new(const struct libarchive *lib, int fd, int threads);

/* After a failure these do nothing, and tar_writer__finish() reports it. */
void tar_writer__add_link(struct tar_writer *writer, const char *path, const char *target);
void tar_writer__begin_file(struct tar_writer *writer, const char *path, u64 size, time_t modified);
void tar_writer__put(struct tar_writer *writer, const void *bytes, size_t size);

/* Also deletes the writer. The error is only the cause. */
int tar_writer__finish(struct tar_writer *writer, struct error *err);
