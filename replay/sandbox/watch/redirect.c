#include "replay/sandbox/watch/redirect.h"

#include <sys/mount.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/restrictions.h"
#include "replay/sandbox/view.h"

/* A search of a large tree may come to a folder that needs a cover of its own at every step. */
#define MOST_COVERS_AHEAD 200

static bool may_write_on_host(const struct view *view, const char *path)
{
	cleanup_free char *host = view_host_path(view, path);

	return access(host, W_OK) == 0;
}

/* The run's root cannot be exchanged once it has started, so the search ends below "/". */
static char *highest_writable(const struct view *view, const char *folder)
{
	char *highest = NULL;

	for (cleanup_free char *path = xstrdup(folder); path[1] && view_is_uncovered(view, path);
	     str_replace(&path, path_dirname(path))) {
		cleanup_free char *parent = path_dirname(path);

		if (may_write_on_host(view, path))
			str_replace(&highest, xstrdup(path));
		if (mount_lies_between(path, parent))
			break;
	}
	return highest;
}

/*
 * Before a change, an overlay copies the folders above it to its upper layer. That fails for one
 * whose owner or group the user namespace lacks. This finds the nearest such folder.
 */
static char *nearest_unmapped(const struct view *view, const char *folder)
{
	struct stat status;

	if (!view->sandbox->owners->lacks_ids)
		return NULL;
	for (cleanup_free char *path = xstrdup(folder); view_is_in_lower_layer(view, path);
	     str_replace(&path, path_dirname(path)))
		if (lstat(path, &status) == 0 &&
		    owners_are_unmapped(view->sandbox->owners, path, &status))
			return take_ptr(path);
	return NULL;
}

static bool has_an_overlay(const struct view *view)
{
	vec_foreach(cover, &view->covers)
		if (cover->is_overlay)
			return true;
	return false;
}

/*
 * A process that is inside a folder, or has it open, does not see a cover that is put on it later.
 * So a folder is covered as soon as the run comes to it, if the run could write there.
 */
static void cover_ahead(struct view *view, const char *folder)
{
	cleanup_free char *top = highest_writable(view, folder);

	if (!top && view->sandbox->owners->lacks_ids && may_write_on_host(view, folder))
		top = nearest_unmapped(view, folder);
	if (top && view->covers.count < MOST_COVERS_AHEAD)
		view_cover(view, folder, top);
}

static bool cover_for_change(struct view *view, const char *folder)
{
	bool is_uncovered = view_is_uncovered(view, folder);
	cleanup_free char *top =
		is_uncovered ? highest_writable(view, folder) : nearest_unmapped(view, folder);

	if (!top && !is_uncovered)
		return true;
	return folder[1] && !path_is_virtual(folder) &&
	       view_cover(view, folder, top ?: folder) == 0;
}

/* Through an overlay, a socket or a FIFO is another one, with nobody at its other end. */
static void reach_special_file(struct view *view, const char *path)
{
	if (view_is_in_lower_layer(view, path) && view_bind_host(view, path) < 0)
		effects_note(view->sandbox->effects, path, "reachable", "cut off by an overlay");
}

/* For a file that the kernel will not copy to the upper layer by itself. */
static int replace_by_copy(struct view *view, const struct request *request)
{
	/* In the view it is read-only, which its copy must not be. */
	cleanup_free char *host = view_host_path(view, request->path);
	cleanup_free char *copy = host_copy_beside(host, request->path, request->truncates);

	if (copy)
		view_unbind(view, request->path);
	if (copy && rename(copy, request->path) == 0)
		return CALL_GOES_ON;
	if (copy)
		unlink(copy);
	return effects_deny(view->sandbox->effects, request->path, "it could not be copied");
}

static int prepare_file(struct view *view, const struct request *request)
{
	const struct sandbox *sandbox = view->sandbox;
	const char *path = request->path;
	/* Its folder is covered, so only a mount can show the host's own file here. */
	bool is_bound = view_is_uncovered(view, path);

	if (request->action == ACTION_REMOVE || (!is_bound && !view_is_in_lower_layer(view, path)))
		return CALL_GOES_ON;
	host_note_hard_links(sandbox, request, path);
	if (path_under(path, SHARED_MEMORY) && request->action == ACTION_WRITE &&
	    !request->truncates)
		effects_note(sandbox->effects, path, "memory shared with other processes",
			     "a private copy; --allow-write " SHARED_MEMORY " shares it");
	if (request_is_special(request) ||
	    (!is_bound && !owners_are_unmapped(sandbox->owners, path, &request->status)))
		return CALL_GOES_ON;
	return replace_by_copy(view, request);
}

/* The kernel neither removes nor renames a mount point. */
static int clear_mount_point(struct view *view, const struct request *request)
{
	cleanup_strv struct strv names = { 0 };
	bool is_folder = S_ISDIR(request->status.st_mode);

	if (!view_has_own_mount(view, request->path))
		return CALL_GOES_ON;
	if (request->action == ACTION_REMOVE && is_folder &&
	    dir_list(request->path, 0, &names, NULL) == -E2BIG)
		return -ENOTEMPTY;
	if (request->action == ACTION_REMOVE) {
		view_unbind(view, request->path);
		if (!is_folder || dir_list(request->path, 0, &names, NULL) != -E2BIG)
			return CALL_GOES_ON;
		if (tree_remove(request->path, NULL) == 0 && mkdir(request->path, 0700) == 0)
			return CALL_GOES_ON;
	}
	effects_note(view->sandbox->effects, request->path, "could be renamed or removed",
		     "a mount point of the sandbox");
	return CALL_GOES_ON;
}

/* A working directory or a descriptor from before a cover still leads to the read-only host. */
static void check_anchor(const struct sandbox *sandbox, const struct request *request)
{
	if (!request->anchor || !(mount_flags_of(request->anchor) & MS_RDONLY))
		return;
	cleanup_free char *path = file_link_target(request->anchor);

	if (path && file_exists(path) && !(mount_flags_of(path) & MS_RDONLY))
		effects_deny(sandbox->effects, request->path,
			     "it was opened before it was covered");
}

/* Where the kernel would judge a change by our layers and not by the host, the host is asked. */
static int ask_host(const struct view *view, const struct request *request, const char *changed)
{
	if (!view_is_uncovered(view, changed) &&
	    !(view->sandbox->owners->lacks_ids && view_is_in_lower_layer(view, changed)))
		return 0;
	cleanup_free char *host = view_host_path(view, changed);

	return host_refusal(view->sandbox, request, host);
}

static int prepare_change(struct view *view, const struct request *request)
{
	const struct sandbox *sandbox = view->sandbox;
	bool is_folder = request->exists && S_ISDIR(request->status.st_mode);
	cleanup_free char *parent = path_dirname(request->path);
	const char *changed = request_changes_folder(request) ? parent : request->path;
	int r = ask_host(view, request, changed);

	if (r < 0)
		return r;
	/* As in `touch /dev/null`. */
	if (request_is_special(request) && request->action == ACTION_SET_TIMES)
		return CALL_IS_DONE;
	if (!cover_for_change(view, is_folder ? changed : parent))
		return effects_deny(sandbox->effects, request->path,
				    "its folder could not be covered");
	if (request->exists && !is_folder)
		r = prepare_file(view, request);
	if (r == 0 && request->exists && request_changes_folder(request))
		r = clear_mount_point(view, request);
	if (r == 0)
		check_anchor(sandbox, request);
	return r;
}

int redirect_request(const struct sandbox *sandbox, const struct request *request)
{
	struct view *view = sandbox->view;
	const struct entry *restriction = restrictions_find(sandbox, request->path);

	if (request_is_special(request) && request->action <= ACTION_WRITE) {
		reach_special_file(view, request->path);
		return CALL_GOES_ON;
	}
	if (restriction && restriction->read_only)
		return CALL_GOES_ON;
	if (request_changes(request))
		return prepare_change(view, request);
	if (S_ISDIR(request->status.st_mode)) {
		/* Without overlays a cover takes a mount for each name, too many for a mere
		 * listing. */
		if (request->action != ACTION_READ || has_an_overlay(view))
			cover_ahead(view, request->path);
	} else if (request->action == ACTION_ASK_WRITE && view_is_uncovered(view, request->path) &&
		   may_write_on_host(view, request->path)) {
		return request->asks_to_run && access(request->path, X_OK) < 0 ? -errno
									       : CALL_IS_DONE;
	}
	return CALL_GOES_ON;
}

void redirect_note_out_of_reach(const struct sandbox *sandbox, const struct request *request)
{
	if (!request_changes(request) || request_is_special(request))
		return;
	cleanup_free char *changed = request_changes_folder(request) ? path_dirname(request->path)
								     : xstrdup(request->path);
	cleanup_free char *theirs = xasprintf("/proc/%d/root%s", request->tid, changed);
	cleanup_free char *host = view_host_path(sandbox->view, changed);
	struct stat seen;
	struct stat real;

	/* The thread may mean another file by this path than we do. */
	if (stat(theirs, &seen) == 0 && stat(host, &real) == 0 && seen.st_dev == real.st_dev &&
	    seen.st_ino == real.st_ino && host_refusal(sandbox, request, host) == 0)
		effects_deny(sandbox->effects, request->path,
			     "the process has a mount namespace of its own");
}
