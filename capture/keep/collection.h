/*
 * The state of collect_files, shared by its parts: collect.c has the rules, find.c and
 * surroundings.c find the paths for each rule, walk.c lists folders, visit.c describes and keeps
 * one path, and budget.c chooses among the files that nothing names.
 */
#pragma once

#include "capture/keep/collect.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/keep/origin.h"
#include "capture/keep/places.h"

struct queued_folder {
	char *path;
	enum priority priority;
	size_t start; /* the index of the folder from which the walk came here */
	size_t names; /* in a starting folder: how many names its walk has listed */
};

/* A file that is kept if the budget lasts. That is decided once all such files are known. */
struct candidate {
	size_t entry; /* its index in the manifest */
	enum priority priority;
	enum origin origin;
	struct stat status;
	bool is_decided;
};

struct collection {
	const struct snapshot *snapshot;
	const struct record *record;
	struct manifest *manifest;
	enum collect_mode mode;
	struct timeline timeline;
	struct named_paths named;
	struct strv projects; /* the workspace, and the other source and build trees of the run */
	struct map visited;   /* from a path to the highest priority that it was visited with */
	uint64_t spent;	      /* of the budget */
	struct {
		VEC_OF(struct queued_folder);
	} folders;
	struct {
		VEC_OF(struct candidate);
	} candidates;
};

bool is_in_project(const struct collection *collection, const char *path);
const struct held_file *find_held(const struct collection *collection, const char *path);

/*
 * Describes a path that has no link among its folders. A later visit changes the entry only if it
 * has a higher priority. Up to PRIORITY_NEARBY a file only becomes a candidate.
 */
struct entry *visit(struct collection *collection, const char *path, enum priority priority);
/* Follows the links in any absolute path, and visits where it leads. NULL if that is no file. */
struct entry *visit_target(struct collection *collection, const char *path, enum priority priority);
/* Takes over what tracing saw first hand, which outranks what a file's times suggest. */
void visit_traced(struct collection *collection, const struct entry *touched);
void keep_in_place(struct collection *collection, const struct candidate *file);
/* Spends the rest of the budget. */
void keep_candidates(struct collection *collection);

/* Does nothing for a folder that must not be entered. */
void walk_enqueue(struct collection *collection, const struct entry *folder,
		  enum priority priority);
/* Visits what lies in the queued folders and around them, nearest first. */
void walk_folders(struct collection *collection);
