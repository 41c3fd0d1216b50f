/* Which files must stay out of a record, judged by their path and mode. */
#pragma once

#include "capture/record/record.h"

#define REASON_EXCLUDED "excluded"
#define REASON_DOTFILE "a dotfile"
#define REASON_VERSION_CONTROL "version control"

/* How good the reason is to keep a file. The better it is, the fewer limits apply. */
enum priority {
	PRIORITY_IDENTITY, /* its contents are never kept */
	PRIORITY_DISTANT,  /* it lies outside the project, in a folder that the run may have used */
	PRIORITY_NEARBY,   /* it lies in the project, or in a folder that an argument names */
	PRIORITY_USED,	   /* a variable names it, or a process was seen to use it */
	PRIORITY_NAMED,	   /* an argument names it; kept even if it is private */
	PRIORITY_REQUIRED, /* kept whatever its size */
	PRIORITY_INPUT,	   /* kept whatever its size, place and contents */
};

/*
 * A glob without a slash matches the name of a file, or of a folder on the way to it. One with a
 * slash matches an absolute path, or one from the working directory or the workspace.
 */
bool path_matches_glob(const struct record *record, const char *path, const char *glob);
/* Whether --exclude or refail.json excludes the path. */
bool path_is_excluded(const struct record *record, const char *path);

/* Why the file must not be kept, or the folder not be entered; NULL if it may be. */
const char *exclusion_reason(const struct record *record, const struct entry *entry,
			     enum priority priority, mode_t umask);
