/* The files, functions and lines of the code under test, numbered once for all of its runs. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

#define NO_ID UINT32_MAX
/* A line past this one is ignored. */
#define SOURCE_LINE_LIMIT 10000000
/* So is one that would take all files together past this length: each line costs memory. */
#define CATALOG_LINE_LIMIT 100000000

struct ids {
	VEC_OF(uint32_t);
};

struct catalog_file {
	char *path;	      /* absolute and normal */
	struct ids lines;     /* by line number; NO_ID where there is no code */
	struct ids functions; /* in no particular order */
};

struct catalog_function {
	char *name; /* as function_name_clean spells it */
	uint32_t file;
	uint32_t first_line;
	uint32_t last_line; /* 0 if the reader does not know: it ends where the next one starts */
};

struct catalog_line {
	uint32_t file;
	uint32_t number;
	uint32_t function; /* NO_ID until catalog_assign_functions, and outside every function */
};

/* An id is an index into one of these vectors. A zeroed catalog is empty. */
struct catalog {
	struct {
		VEC_OF(struct catalog_file);
	} files;
	struct {
		VEC_OF(struct catalog_function);
	} functions;
	struct {
		VEC_OF(struct catalog_line);
	} lines;
	struct map file_ids;
	struct map function_ids;
	size_t length; /* of all the files' `lines` */
	bool is_cut;   /* a line was past a limit */
};

#define cleanup_catalog cleanup(catalog_release)
#define cleanup_ids cleanup(ids_release)

/* Each returns the id, and adds what is new. A relative `path` is taken under `dir`. */
uint32_t catalog_add_file(struct catalog *catalog, const char *dir, const char *path);
/* NO_ID for a number that is 0 or past a limit. */
uint32_t catalog_add_line(struct catalog *catalog, uint32_t file, uint64_t number);
/* Functions that start on one line, such as the instances of a template, are one function. */
uint32_t catalog_add_function(struct catalog *catalog, uint32_t file, const char *symbol,
			      uint32_t first_line, uint32_t last_line);

/* Gives each line to the innermost function around it. Call it after the last addition. */
void catalog_assign_functions(struct catalog *catalog);

/* Both give NO_ID if there is none. `spelled` is as for source_path_matches, and must be unique. */
uint32_t catalog_find_file(const struct catalog *catalog, const char *spelled);
uint32_t catalog_find_line(const struct catalog *catalog, uint32_t file, uint64_t number);
/* The next line of its file that has code, or NO_ID. */
uint32_t catalog_next_line(const struct catalog *catalog, uint32_t line);

/* NULL for NO_ID. */
const char *catalog_function_name(const struct catalog *catalog, uint32_t function);
void catalog_release(struct catalog *catalog);

/* Whether a stack trace's "../src/x.c" or "/ci/build/../src/x.c" can mean the absolute `path`. */
bool source_path_matches(const char *path, const char *spelled);

/* Makes `ids` at least `count` long. New places hold `fill`. */
void ids_extend(struct ids *ids, size_t count, uint32_t fill);
void ids_release(struct ids *ids);
