/* What kind of place a path is, and which paths a command names. */
#pragma once

#include "capture/record/record.h"

/* Part of the operating system, whose files are identified but not kept. */
bool path_is_system(const char *path);
/* The same for one run, whose workspace is no part of the system even if it lies under /usr. */
bool path_is_system_for(const struct record *record, const char *path);
/* /proc, /sys and /dev, which hold no ordinary files at all. */
bool path_is_virtual(const char *path);
bool name_is_version_control(const char *name);

/* Resolves every link in an absolute path, and adds each to `links`, which may be NULL. */
ALLOCATES char *path_follow(const char *path, struct manifest *links);
/* Whether the run made a folder above the path, or renamed one into place. */
bool path_is_in_new_folder(const char *path, const struct manifest *touched);

/* What stands between the words of an argument, as in `-Dx=a,b` or a command for `sh -c`. */
#define WORD_SEPARATORS "=,:+@ \t\n\"'<>;|&()"

enum naming {
	NAMED_BY_OPTION, /* --input */
	NAMED_BY_ARGUMENT,
	NAMED_BY_VARIABLE,
};

struct named_path {
	char *path; /* absolute; its links are not resolved, and it need not exist */
	enum naming by;
	bool has_slash; /* as it was written; a bare word that names nothing is just a word */
};

struct named_paths {
	VEC_OF(struct named_path);
};

/* Appends every argument and variable that could be a path, whole and in pieces. */
void named_paths_find(const struct record *record, struct named_paths *out);
/* The same for one argument or value. */
void named_paths_add_pieces(struct named_paths *out, const char *cwd, const char *text,
			    enum naming by);
void named_paths_release(struct named_paths *paths);
