/* Which file a command runs, and what identifies it. */
#pragma once

#include "capture/record/record.h"

/* Searches the PATH of `env` from `cwd`, as execvp would there. Absolute, or NULL. */
char *program_find(const char *name, const struct strv *env, const char *cwd);
/* The same in this process's own PATH: for a tool of the user's, such as gdb or srun. */
char *program_find_own(const char *name, const char *cwd);
/* The same file by the path that exec gets, which a script sees as $0: it may be relative. */
char *program_find_as_typed(const char *name, const struct strv *env, const char *cwd);
/* Sets the digest and the build id from the file at `program->path`, as far as it can be read. */
void program_identify(struct program *program);
