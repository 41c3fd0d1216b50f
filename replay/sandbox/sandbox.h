/*
 * Where a replay runs: among the recorded files, and unable to change any of the host's.
 *
 * An area is a folder of which the record tells: the workspace, and the folders of the files that
 * the run named. The kept files of every area are copied into one staging tree. Then there are two
 * ways.
 *
 * - In a mount namespace, the run gets a view of the whole machine (view.h). The staged files
 * appear at their recorded paths, and every write anywhere lands in a folder of ours.
 * - A plain sandbox has no namespace. The tree is filled up with copies, paths are rewritten to
 * lead into it (plain.h), and a write elsewhere is denied.
 *
 * While the run lasts, a guard (watch/guard.h) looks at its system calls. It keeps the sandbox from
 * showing, and where it cannot, it notes the effect (effects.h).
 */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"
#include "replay/sandbox/effects.h"
#include "replay/sandbox/owners.h"

/* The folder of OUT for what the run wrote outside `base`, each under its absolute path. */
#define SANDBOX_ELSEWHERE "elsewhere"

/* A name that a plain sandbox rewrites, and the covered path that it stands for. */
struct alias {
	char *name;
	char *path;
};

struct sandbox {
	/* Set by the caller. The record's `dir` is where its kept files are. */
	const struct record *record;
	const char *out;
	struct strv allowed; /* where the run may write for real; borrowed, and without links */
	bool is_plain;
	bool is_own_record; /* the user who replays is the one who ran the test */
	bool is_watched; /* a guard will see its calls; sandbox_prepare may find that it cannot */

	struct strv areas;	   /* sorted, and none inside another */
	struct strv usual_folders; /* such as /tmp: covered before the run, though no area */
	char *base;		   /* the deepest folder that holds them all */
	const char *top;	   /* `base` in a plain sandbox, and else "/" */
	char *tree;		   /* stands for `top` */
	char *scratch;		   /* on the tree's file system */
	struct map needs_host;	   /* listed folders with something unstaged below them */
	struct map in_place;	   /* kept files that the host has unchanged, and shows itself */
	struct map staged_inodes;  /* the first name of each staged file, for its hard links */
	struct map restricted;	   /* see restrictions.h */
	bool has_system_files;	   /* it came from a pack */
	bool prefers_packed_system;
	bool is_privileged; /* see namespace_is_privileged */
	bool has_whiteouts; /* without them there can be no overlay */
	char *library_path; /* folders for LD_LIBRARY_PATH, as the run sees them; or NULL */
	struct {
		VEC_OF(struct alias);
	} aliases;
	struct drift drift; /* whole after sandbox_finish */

	/* These change in the supervisor, while the run lasts. */
	struct effects *effects;
	struct owners *owners;
	struct view *view; /* NULL in a plain sandbox */
};

#define cleanup_sandbox cleanup(sandbox_release)

/* Chooses the areas and fills the tree. */
int sandbox_prepare(struct sandbox *sandbox, struct error *err);
/* For the process that will start the test: moves it into the sandbox, and the cwd. */
int sandbox_enter(const struct sandbox *sandbox, struct error *err);
/* Leaves what the run wrote in OUT/work (its cwd), OUT/root (`base`) and OUT/elsewhere. */
int sandbox_finish(struct sandbox *sandbox, struct error *err);
/* Also removes the tree, unless sandbox_finish has handed it over. It can be prepared again. */
void sandbox_release(struct sandbox *sandbox);

/* Adds what the test needs to find its kept libraries, and a place for what it must write. */
void sandbox_adjust_env(const struct sandbox *sandbox, struct strv *env);
/* `text` with the areas' paths leading where the run will find them. */
ALLOCATES char *sandbox_translate(const struct sandbox *sandbox, const char *text);
/* How the supervisor reaches the host's own file for a recorded path. */
ALLOCATES char *sandbox_host_path(const struct sandbox *sandbox, const char *path);

/* A new folder in `preferred`; or elsewhere, if an overlay needs a local disk and that is none. */
int sandbox_make_scratch(const char *preferred, bool needs_local_disk, char **ret,
			 struct error *err);
