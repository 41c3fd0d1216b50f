/* Within a survey: judges one path, and keeps it if its claim allows. */
#pragma once

#include "capture/keep/collect.h"
#include "capture/keep/content.h"
#include "capture/keep/origin.h"

/* How much a file is wanted. */
enum claim {
	CLAIM_NONE,	 /* only its identity */
	CLAIM_FAR,	 /* as the next, but only a small file, and nothing below a folder */
	CLAIM_MENTIONED, /* as the next, unless its path suggests credentials */
	CLAIM_NEARBY,	 /* within the budget, unless it is hidden or private */
	CLAIM_VARIABLE,	 /* within the budget, unless it is private */
	CLAIM_NAMED,	 /* within the budget */
	CLAIM_CODE,	 /* whatever its size */
	CLAIM_INPUT,	 /* whatever its size, and whatever it holds */
};

struct folder {
	char *path;
	enum claim claim;
};

struct survey {
	const struct snapshot *snapshot;
	const struct record *record;
	struct manifest *manifest;
	struct timeline timeline;
	enum collect_mode depth;
	uint64_t spent;
	size_t kept_unasked;
	struct map visited;
	struct strv sites; /* see fixed_paths.h; they come last, as any other claim is higher */
	struct {
		VEC_OF(struct folder);
	} queue;
};

const struct held_file *find_held(const struct survey *survey, const char *path);
/* Takes a path without links in its folders. Each path is judged once, under its first claim. */
struct entry *visit(struct survey *survey, const char *path, enum claim claim);
/* `content` is NULL for the file that is in place. */
void keep_claimed(struct survey *survey, struct entry *entry, const struct content *content,
		  enum claim claim);
