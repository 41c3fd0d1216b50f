#include "capture/pack/libarchive.h"

DYNLIB_DEFINE(libarchive, ARCHIVE_FUNCTIONS, "libarchive.so.13", "libarchive13")

const char *archive_trouble(struct archive *archive)
{
	const char *text = libarchive.archive_error_string(archive);

	return text ? text : "unknown error";
}
