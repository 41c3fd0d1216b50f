/*
 * What .gcno and .gcda files have in common: a header, then records of 32-bit words. gcc's
 * gcov-io.h describes the format, which clang's --coverage writes too.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define GCOV_NOTES_MAGIC 0x67636e6fU
#define GCOV_DATA_MAGIC 0x67636461U

#define GCOV_TAG_FUNCTION 0x01000000U
#define GCOV_TAG_BLOCKS 0x01410000U
#define GCOV_TAG_ARCS 0x01430000U
#define GCOV_TAG_LINES 0x01450000U
#define GCOV_TAG_ARC_COUNTS 0x01a10000U

/* Reading past the end yields zeros and sets `overrun`. */
struct gcov_cursor {
	const char *at;
	size_t left;
	unsigned major; /* the version of gcc whose format this is */
	bool overrun;
};

struct gcov_file {
	struct buf bytes;
	uint32_t stamp; /* equal in the notes and the data of one compilation */
	struct gcov_cursor rest;
};

#define cleanup_gcov_file cleanup(gcov_file_release)

/* Reads the file, and leaves `rest` just past the part of the header that both kinds share. */
int gcov_file_read(const char *path, uint32_t magic, struct gcov_file *file, struct error *err);
void gcov_file_release(struct gcov_file *file);

uint32_t gcov_word(struct gcov_cursor *cursor);
uint64_t gcov_counter(struct gcov_cursor *cursor);
/* Points into the file. Never NULL. */
const char *gcov_string(struct gcov_cursor *cursor);
/* False at the end. A record of counters that are all zero may have an empty body. */
bool gcov_next_record(struct gcov_cursor *cursor, uint32_t *ret_tag, struct gcov_cursor *ret_body);
