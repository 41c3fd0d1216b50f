/* libarchive, loaded on first use. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/dynlib.h"

// clang-format off
#define ARCHIVE_FUNCTIONS(F) \
	F(archive_entry_filetype) F(archive_entry_free) \
	F(archive_entry_hardlink) F(archive_entry_new) \
	F(archive_entry_pathname) F(archive_entry_set_filetype) \
	F(archive_entry_set_hardlink) \
	F(archive_entry_set_mtime) F(archive_entry_set_pathname) \
	F(archive_entry_set_perm) F(archive_entry_set_size) \
	F(archive_entry_size) F(archive_error_string) \
	F(archive_read_data) F(archive_read_free) \
	F(archive_read_new) F(archive_read_next_header) \
	F(archive_read_open_fd) F(archive_read_support_filter_zstd) \
	F(archive_read_open) F(archive_read_support_filter_bzip2) \
	F(archive_read_support_filter_gzip) F(archive_read_support_filter_lz4) \
	F(archive_read_support_filter_xz) F(archive_read_support_format_empty) \
	F(archive_read_support_format_raw) F(archive_read_support_format_zip_streamable) \
	F(archive_read_support_format_tar) F(archive_write_add_filter_zstd) \
	F(archive_write_close) F(archive_write_data) \
	F(archive_write_free) F(archive_write_header) \
	F(archive_write_new) F(archive_write_open_fd) \
	F(archive_write_set_bytes_in_last_block) F(archive_write_set_format_pax_restricted)
// clang-format on
DYNLIB_DECLARE(libarchive, ARCHIVE_FUNCTIONS);

/* Use this, not libarchive_load. It keeps libarchive from crashing when memory runs out. */
int archive_library_load(struct error *err);
/* Why the last call failed. */
const char *archive_trouble(struct archive *archive);
