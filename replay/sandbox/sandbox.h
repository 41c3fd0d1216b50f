/*
 * The fresh directory of a replay.
 *
 * An area is a folder that the run may write in: the workspace, and the folders of the files that
 * it names. The kept files of every area are copied into one staging tree. In a private mount
 * namespace each area's part of that tree then appears at the recorded path, as the upper layer of
 * an overlay where the host must supply files that were not kept. Where there is no namespace the
 * tree itself is filled up with copies, and paths are rewritten to lead into it.
 */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"

/* A name that a plain sandbox rewrites, and the covered path that it stands for. */
struct alias {
	char *name;
	char *path;
};

struct sandbox {
	/* Set by the caller. The record's `dir` is where its kept files are. */
	const struct record *record;
	const char *out;
	bool is_plain;

	struct strv areas;     /* sorted, and none inside another */
	char *base;	       /* the deepest folder that holds them all */
	char *tree;	       /* stands for `base` */
	char *scratch;	       /* on the tree's file system */
	struct map needs_host; /* listed folders with something unkept below them */
	bool has_system_files; /* it came from a pack */
	bool prefers_packed_system;
	char *library_path; /* folders to add to LD_LIBRARY_PATH, as the run will see them; or NULL
			     */
	struct {
		VEC_OF(struct alias);
	} aliases;
	struct drift drift;
};

#define cleanup_sandbox cleanup(sandbox_release)

/* Chooses the areas and fills the tree. A plain sandbox that could overwrite evidence is refused.
 */
int sandbox_prepare(struct sandbox *sandbox, struct error *err);
/* For the process that will start the test: moves it into the namespace, if any, and the cwd. */
int sandbox_enter(const struct sandbox *sandbox, struct error *err);
/* Leaves the working directory as OUT/work, and the other areas under OUT/root. */
int sandbox_finish(struct sandbox *sandbox, struct error *err);
/* Also removes the tree, unless sandbox_finish has handed it over. */
void sandbox_release(struct sandbox *sandbox);

/* Adds what the test needs to find its kept libraries, and to spare the recorded outputs. */
void sandbox_adjust_env(const struct sandbox *sandbox, struct strv *env);
/* `text` with the areas' paths leading where the run will find them. */
ALLOCATES char *sandbox_translate(const struct sandbox *sandbox, const char *text);

/* A new folder in `preferred`; or elsewhere, if an overlay needs a local disk and that is none. */
int sandbox_make_scratch(const char *preferred, bool needs_local_disk, char **ret,
			 struct error *err);
