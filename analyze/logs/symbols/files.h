/* The files that may hold symbols: those that the user names, and those that a record knows. */
#pragma once

#include "analyze/logs/symbols/binary.h"
#include "analyze/logs/symbols/symbols.h"

struct candidate {
	char *path; /* where it can be read */
	char *name; /* where it belongs, which differs for a kept copy */
	bool named; /* the user gave this very file, not its folder */
	bool tried;
	bool has_read_id;
	char *build_id;
	struct binary *binary;
};

struct candidates {
	VEC_OF(struct candidate *);
};

struct symbol_files {
	const struct record *record;
	struct strv *warnings;
	struct candidates given; /* from --symbols */
	struct strv folders;	 /* from --symbols; searched on first need */
	struct candidates found; /* from the record and from this machine */
};

#define cleanup_symbol_files cleanup(symbol_files_release)

/* Refuses a path that is neither a folder nor an ELF file. */
int symbol_files_add_paths(struct symbol_files *files, const struct strv *paths, struct error *err);
void symbol_files_release(struct symbol_files *files);

/* The user's files, with all that lie in the user's folders. */
const struct candidates *symbol_files_given(struct symbol_files *files);
/* A file of this machine, whatever it is now. NULL if it is missing or no ELF file. */
struct candidate *symbol_files_local(struct symbol_files *files, const char *path);
/* The file as the run saw it: the record's copy, or the original if that has not changed. */
struct candidate *symbol_files_recorded(struct symbol_files *files, const struct entry *entry);
/* Whether the file at the entry's path is still the one that the record describes. */
bool entry_is_unchanged(const struct entry *entry);

/* Opens it on first use. NULL, with a warning, if it cannot be read. It accepts NULL. */
struct binary *symbol_files_open(struct symbol_files *files, struct candidate *candidate);
/* NULL if it has none. It leaves the file closed, since a folder can hold thousands. */
const char *candidate_build_id(struct candidate *candidate);

PRINTF_LIKE(2, 3) void symbol_files_warn(struct symbol_files *files, const char *format, ...);
