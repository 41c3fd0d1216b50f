/* Runs git on a named folder, whatever GIT_DIR and its like say. */
#pragma once

#include "base/strv.h"
#include "base/tool.h"

/* This process's environment, without the variables that point git at a repository. */
void git_neutral_environment(struct strv *env);

/*
 * Runs `git ARGUMENTS` in `dir`. `ret_output`, if given, receives its stdout without the last
 * newline. A failure is an error in git's own words.
 */
int git_run(const char *dir, const char *const *arguments, char **ret_output, struct error *err);
/* The same, for a question that git may have no answer to: its output, or NULL. */
char *git_ask(const char *dir, const char *const *arguments);
/* Appends the items that a command prints under -z. Appends none if git fails or is slow. */
void git_list(const char *dir, const char *const *arguments, struct strv *items);

/* The full name of the commit that `revision` names, or NULL. */
char *git_resolve(const char *dir, const char *revision);
/* Whether two names, of which either may be abbreviated, are of one commit. */
bool git_same_commit(const char *a, const char *b);
/* How much of a commit's name to show to a person: all, unless it is a long hash. */
int git_short_length(const char *commit);
