/* The sources and commits behind a file that differs, such as a rebuilt program. */
#pragma once

#include "capture/conditions/difference.h"
#include "replay/experiments/why/counterpart.h"

/* Where the passing run's commit stands to the failing run's. */
enum commit_relation {
	PASSING_IS_APART,
	PASSING_IS_OLDER,
	PASSING_IS_NEWER,
};

struct commit_title {
	char *id;
	char *subject;
	const char *function; /* one on the failure's stacks that it changes, or NULL */
};

struct code_changes {
	struct strv sources;  /* relative to the workspace */
	size_t named_sources; /* how many of them the failure's report names; those come first */
	struct {
		VEC_OF(struct commit_title); /* at most 100: those with a function, then the newest
					      */
	} commits;
	size_t commit_count;
	enum commit_relation relation;
	char *bisect_command; /* NULL outside a repository */
};

/*
 * `factors` are all differences between the runs, and `culprits` the files among them that are
 * causes. What git cannot tell is left empty.
 */
void code_changes_find(const struct loaded_record *failing, const struct counterpart *counterpart,
		       const struct differences *factors, const struct strv *culprits,
		       struct code_changes *out);
bool code_changes_are_empty(const struct code_changes *changes);
void code_changes_release(struct code_changes *changes);
