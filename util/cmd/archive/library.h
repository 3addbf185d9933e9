/* libarchive, loaded when it is needed: its own dependencies would slow the start of every command. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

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
