#include "replay/sandbox/cover.h"

#include <stdio.h>
#include <sys/mount.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/whiteout.h"

/* In an area that cannot be an overlay, a larger unkept file is bound, and copied once written. */
#define LARGEST_COPIED MIB

static void add_cover(struct view *view, const char *path, const char *upper, bool is_overlay)
{
	struct stat status = { 0 };

	mount_lstat(path, &status);
	vec_push(&view->covers,
		 (struct cover){ xstrdup(path), xstrdup(upper), status.st_dev, is_overlay });
}

/* A mount that cannot be reached is left as it is: the run cannot reach it either. */
int cover_with_host(struct view *view, const char *host, const char *path, struct error *err)
{
	int r = mount_bind(host, path, err);

	if (r < 0)
		return r;
	r = mount_set_flags(path, mount_flags_of(host) | MS_RDONLY, err);
	if (!str_equal(path, "/"))
		mount_table_read(&view->mounts);
	vec_foreach(point, &view->mounts) {
		const char *below = path_under(point->path, path);

		if (below && *below && !layout_is_kernel_interface(point->path))
			mount_set_flags(point->path, point->flags | MS_RDONLY, NULL);
	}
	return r;
}

/* Whether the host has this folder at another path: by --map, or behind a link above an area. */
static bool is_redirected(const struct view *view, const char *path)
{
	const struct sandbox *sandbox = view->sandbox;
	bool leads_to_area = false;

	if (view->is_entered)
		return false;
	vec_foreach(map, &sandbox->record->maps)
		if (str_equal(map->from, path))
			return true;
	strv_foreach(area, &sandbox->areas)
		leads_to_area |= path_under(area, path) != NULL;
	return leads_to_area && !layer_is_folder(path) && file_is_directory(path);
}

static bool needs_host(const struct view *view, const char *path)
{
	cleanup_free char *host = view_host_path(view, path);

	return layout_has_map_below(view->sandbox->record, path) ||
	       ((!layout_covers(view->sandbox, path) || layout_needs_host(view->sandbox, path)) &&
		access(host, X_OK) == 0 && file_is_directory(host));
}

/*
 * Inside a new cover, brings back at `path` what the view had there `before`, and shows our folder
 * over that. Either may be missing.
 */
static int show_inside(struct view *view, const char *path, const char *before, const char *ours,
		       struct error *err)
{
	cleanup_free char *host = view_host_path(view, path);
	int r = 0;

	if (is_redirected(view, path))
		r = cover_with_host(view, host, path, err);
	else if (!ours || layer_is_folder(before))
		mount_bind(before, path, NULL);
	return r < 0 || !ours ? r : cover_show(view, path, ours, err);
}

static void add_if_topmost(struct strv *points, const char *point, const char *folder)
{
	const char *below = path_under(point, folder);

	if (!below || !*below)
		return;
	for (size_t i = points->count; i-- > 0;) {
		if (path_under(point, points->items[i]))
			return;
		if (path_under(points->items[i], point))
			strv_remove(points, i);
	}
	strv_push(points, point);
}

/* The places below a folder that an overlay on it would show wrongly. None is inside another. */
static void list_inner_points(const struct view *view, const char *path, struct strv *points)
{
	vec_foreach(point, &view->mounts)
		if (needs_host(view, point->path) || !file_is_directory(point->path))
			add_if_topmost(points, point->path, path);
	vec_foreach(map, &view->sandbox->record->maps)
		add_if_topmost(points, map->from, path);
	strv_foreach(area, &view->sandbox->areas)
		for (cleanup_free char *above = xstrdup(area); above[1];
		     str_replace(&above, path_dirname(above)))
			if (is_redirected(view, above))
				add_if_topmost(points, above, path);
}

/* Moves our folder for `path` to a layer of its own, and leaves an empty one to mount on. */
static char *move_to_own_layer(const struct view *view, const char *path, const char *ours)
{
	cleanup_free char *scratch = view_outside(view, view->sandbox->scratch);
	cleanup_free char *moved = NULL;

	if (!layer_is_folder(ours) || layer_create(scratch, path, &moved, NULL) < 0 ||
	    rename(ours, moved) < 0)
		return NULL;
	layer_add_mount_point(ours, true);
	return take_ptr(moved);
}

static bool mount_our_overlay(struct view *view, const char *path, const char *ours)
{
	cleanup_free char *host = view_host_path(view, path);
	cleanup_free char *scratch = view_outside(view, view->sandbox->scratch);
	cleanup_free char *work = path_join(scratch, "work.XXXXXX");
	unsigned long flags = mount_flags_of(host) & ~(unsigned long)MS_RDONLY;
	const char *scratch_below = path_under(view->sandbox->scratch, path);
	/* An overlay answers ELOOP where its lower layer holds its own upper one. */
	cleanup_free char *marker = scratch_below && !mount_lies_between(host, scratch)
					    ? layer_hide(ours, host, scratch_below)
					    : NULL;

	if (mkdtemp(work) && mount_overlay(host, ours, work, path, flags, NULL) == 0)
		return true;
	tree_discard(&marker);
	return false;
}

/* Returns 1 if the kernel allowed it, and 0 if not. */
static int cover_by_overlay(struct view *view, const char *path, const char *ours,
			    struct error *err)
{
	cleanup_strv struct strv points = { 0 };
	cleanup_fd int held = -1;
	cleanup_free char *before = mount_hold_folder(path, &held);
	int r = 0;

	if (!view->sandbox->has_whiteouts || path_is_virtual(path))
		return 0;
	list_inner_points(view, path, &points);
	cleanup_free char **moved = xcalloc(points.count + 1, sizeof(*moved));

	for (size_t i = 0; i < points.count; i++) {
		cleanup_free char *staged = path_rebase(points.items[i], path, ours);

		moved[i] = move_to_own_layer(view, points.items[i], staged);
	}
	bool is_mounted = mount_our_overlay(view, path, ours);

	if (is_mounted)
		add_cover(view, path, ours, true);
	for (size_t i = 0; i < points.count; i++) {
		cleanup_free char *staged = path_rebase(points.items[i], path, ours);
		cleanup_free char *hidden = path_rebase(points.items[i], path, before);
		cleanup_free char *layer = moved[i];

		if (is_mounted && r == 0 && (layer || !file_is_regular(staged)))
			r = show_inside(view, points.items[i], hidden, layer, err);
		else if (!is_mounted && layer && rename(layer, staged) < 0)
			r = error_set(err, errno, "cannot stage %s", points.items[i]);
	}
	return r < 0 ? r : is_mounted;
}

/* Puts one of the host's names into a cover that is no overlay. `ours` is its place there. */
static int bring_child(struct view *view, const char *path, const char *before, const char *ours,
		       struct error *err)
{
	const struct sandbox *sandbox = view->sandbox;
	struct stat status;

	if (lstat(ours, &status) == 0) {
		if (whiteout_is_marker(&status))
			unlink(ours);
		if (!S_ISDIR(status.st_mode))
			return 0;
		if (!needs_host(view, path)) {
			whiteouts_remove(ours);
			return 0;
		}
		map_add(&view->bound, path, NULL)->index = true;
		return show_inside(view, path, before, ours, err);
	}
	if (!layout_shows_host(sandbox, path) || lstat(before, &status) < 0)
		return 0;
	bool is_copied = S_ISLNK(status.st_mode) ||
			 (S_ISREG(status.st_mode) && (size_t)status.st_size <= LARGEST_COPIED &&
			  layout_covers(sandbox, path));

	if (is_copied && tree_copy(before, ours, NULL) == 0)
		return 0;
	int r = layer_add_mount_point(ours, S_ISDIR(status.st_mode));

	if (r < 0)
		return error_set(err, -r, "cannot make a mount point for %s", path);
	map_add(&view->bound, path, NULL)->index = true;
	return show_inside(view, path, before, NULL, err);
}

int cover_bring_children(struct view *view, const char *path, const char *before, const char *ours,
			 struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int r = 0;

	add_cover(view, path, ours, false);
	if (before)
		dir_list(before, SIZE_MAX, &names, NULL);
	dir_list(ours, SIZE_MAX, &names, NULL);
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *child = path_join(path, names.items[i]);
		cleanup_free char *hidden = path_join(before ?: ours, names.items[i]);
		cleanup_free char *our_child = path_join(ours, names.items[i]);

		if (i == 0 || !str_equal(names.items[i], names.items[i - 1]))
			r = bring_child(view, child, hidden, our_child, err);
	}
	return r;
}

static int cover_folder(struct view *view, const char *path, const char *ours, struct error *err)
{
	cleanup_fd int held = -1;
	cleanup_free char *before = mount_hold_folder(path, &held);
	bool is_whole = !needs_host(view, path);
	int r = is_whole ? 0 : cover_by_overlay(view, path, ours, err);

	if (r == 0)
		r = mount_bind(ours, path, err);
	if (r != 0)
		return MIN_OF(r, 0);
	if (!is_whole)
		return cover_bring_children(view, path, before, ours, err);
	whiteouts_remove(ours);
	add_cover(view, path, ours, false);
	return 0;
}

/*
 * Shows our folder for `path`. One that only leads to others, as the host's does, needs no cover
 * itself. It still gets an overlay if the user may write it, so that those below can share that.
 */
int cover_show(struct view *view, const char *path, const char *ours, struct error *err)
{
	cleanup_free char *host = view_host_path(view, path);
	cleanup_strv struct strv names = { 0 };
	bool shares_disk = false;
	struct stat folder = { 0 };
	int r = dir_list(ours, SIZE_MAX, &names, err);

	if (r < 0)
		return r;
	if (names.count == 0 || layout_covers(view->sandbox, path) || !needs_host(view, path) ||
	    (!view->is_entered && strv_contains(&view->sandbox->usual_folders, path)))
		return cover_folder(view, path, ours, err);
	mount_lstat(path, &folder);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);
		cleanup_free char *our_child = path_join(ours, name);
		struct stat status;

		if (!layer_is_folder(our_child) || is_redirected(view, child) ||
		    !mount_lstat(child, &status) || !S_ISDIR(status.st_mode) ||
		    !view_is_uncovered(view, path))
			return cover_folder(view, path, ours, err);
		shares_disk |= status.st_dev == folder.st_dev;
	}
	/* The root can be covered only now, before the run has it. */
	r = (shares_disk || !path[1]) && access(host, W_OK) == 0
		    ? cover_by_overlay(view, path, ours, err)
		    : 0;
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *child = path_join(path, names.items[i]);
		cleanup_free char *our_child = path_join(ours, names.items[i]);

		r = cover_show(view, child, our_child, err);
	}
	return MIN_OF(r, 0);
}
