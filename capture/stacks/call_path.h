/*
 * The frames of one thread, and the lines that stand for them in a record's logs/refail-*.log.
 * Nothing here allocates, because the preloaded library uses it from inside malloc.
 */
#pragma once

#include "base/macros.h"

#define CALL_PATH_LIMIT 64
#define CALL_PATH_TEXT_SIZE (12 * KIB)

/* Starts every line of those logs. analyze/logs/parsers/refail_log.c reads them. */
#define OWN_LOG_MARK "==refail== "

/* The pointers are borrowed from whatever took the path. */
struct call_frame {
	const char *module; /* NULL for code outside any file */
	const unsigned char *build_id;
	size_t build_id_length;
	uint64_t offset;  /* the module's own address, within the instruction that made the call */
	uint64_t address; /* the same in the process; only an unwinder sets it */
	bool interrupted; /* by a signal, whose handler is the frames before this one */
};

/* Innermost frame first. */
struct call_path {
	struct call_frame frames[CALL_PATH_LIMIT];
	size_t depth;
};

/* The same in every run of one build, at any depth of recursion. Never 0. */
uint64_t call_path_id(const struct call_path *path);
bool call_path_starts_in_loader(const struct call_path *path);
/* Writes "frame OFFSET BUILD-ID MODULE", and returns the line's length; or 0 if it does not fit. */
size_t call_frame_format(const struct call_frame *frame, char *line, size_t room);
/* As many of those lines as fit. */
void call_path_format(const struct call_path *path, char text[CALL_PATH_TEXT_SIZE]);
