#include "capture/pack/libarchive.h"

DYNLIB_DEFINE(libarchive, ARCHIVE_FUNCTIONS, "libarchive.so.13", "libarchive13")

int archive_library_load(struct error *err)
{
	bool is_first = !libarchive.archive_read_new;
	int r = libarchive_load(err);

	if (r == 0 && is_first)
		dynlib_check_allocations((uintptr_t)libarchive.archive_read_new);
	return r;
}

const char *archive_trouble(struct archive *archive)
{
	const char *text = libarchive.archive_error_string(archive);

	return text ? text : "unknown error";
}
