/* The commits that a bisection chooses from. The user's repository is only read. */
#pragma once

#include "analyze/reports/bisect/graph.h"
#include "base/json.h"
#include "base/map.h"

#define COMMITS_LIMIT 200000

struct commits {
	struct graph graph;
	struct strv names; /* the full name of each node's commit */
	struct map nodes;  /* the reverse */
	/* The good revision is on another branch, so the good end is where the two forked. */
	bool forked;
};

int commits_read(const char *repository, const char *good, const char *bad, struct commits *ret,
		 struct error *err);
void commits_release(struct commits *commits);

/* Appends the files that the bad end has and `commit` lacks, relative to the top. */
int commits_added_since(const char *repository, const struct commits *commits, const char *commit,
			struct strv *files, struct error *err);

/* {"commit", "subject", "author", "date"} */
json_t *commit_describe(const char *repository, const char *commit);
