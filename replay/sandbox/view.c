#include "replay/sandbox/view.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/cover.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/restrictions.h"
#include "replay/sandbox/whiteout.h"

char *view_outside(const struct view *view, const char *path)
{
	return xasprintf("/proc/self/fd/%d%s", view->host_root, path);
}

char *view_host_path(const struct view *view, const char *path)
{
	cleanup_free char *host = layout_host(view->sandbox->record, path);

	return view_outside(view, host);
}

bool view_is_uncovered(const struct view *view, const char *path)
{
	cleanup_free char *host = view_host_path(view, path);
	cleanup_free char *named = path_join(host, str_equal(path, "/") ? "." : "");
	struct stat seen;
	struct stat real;

	return mount_lstat(path, &seen) && lstat(named, &real) == 0 && seen.st_dev == real.st_dev &&
	       seen.st_ino == real.st_ino;
}

/* The cover that a folder is part of, or NULL. */
static const struct cover *find_cover(const struct view *view, const char *folder)
{
	const struct cover *found = NULL;
	struct stat status;

	if (!mount_lstat(folder, &status))
		return NULL;
	vec_foreach(cover, &view->covers)
		if (cover->device == status.st_dev && path_under(folder, cover->path) &&
		    (!found || path_under(cover->path, found->path)))
			found = cover;
	return found;
}

/* Where an overlay keeps what the run makes of this name; NULL if it is in none. */
static char *upper_path(const struct view *view, const char *path, const struct cover **ret_cover)
{
	cleanup_free char *folder = layer_is_folder(path) ? xstrdup(path) : path_dirname(path);
	const struct cover *cover = find_cover(view, folder);

	*ret_cover = cover;
	return cover && cover->is_overlay ? path_rebase(path, cover->path, cover->upper) : NULL;
}

bool view_is_in_lower_layer(const struct view *view, const char *path)
{
	const struct cover *cover;
	cleanup_free char *upper = upper_path(view, path, &cover);

	return upper && !file_exists(upper) && file_exists(path) && !view_is_uncovered(view, path);
}

ino_t view_upper_inode(const struct view *view, const char *path)
{
	const struct cover *cover;
	cleanup_free char *upper = upper_path(view, path, &cover);
	struct stat status;

	return upper && lstat(upper, &status) == 0 ? status.st_ino : 0;
}

bool view_is_merged_folder(const struct view *view, const char *path)
{
	const struct cover *cover;
	cleanup_free char *upper = upper_path(view, path, &cover);
	cleanup_free char *host = view_host_path(view, path);

	if (!upper || str_equal(path, cover->path) || !layer_is_folder(host))
		return false;
	for (; strlen(upper) > strlen(cover->upper); str_replace(&upper, path_dirname(upper)))
		if (whiteout_is_opaque(upper))
			return false;
	return true;
}

/* Programs ask how large it is, and run out of it. So it stays a tmpfs of the host's size. */
static int cover_shared_memory(struct view *view, struct error *err)
{
	cleanup_free char *seen = mount_in_view(SHARED_MEMORY);
	cleanup_fd int held = -1;
	cleanup_free char *before = mount_hold_folder(SHARED_MEMORY, &held);
	struct statvfs status;

	if (!layer_is_folder(seen) || !view_is_uncovered(view, SHARED_MEMORY) ||
	    access(SHARED_MEMORY, W_OK) < 0 || statvfs(SHARED_MEMORY, &status) < 0)
		return 0;
	cleanup_free char *options =
		xasprintf("mode=1777,size=%ju", (uintmax_t)status.f_blocks * status.f_frsize);

	if (mount("tmpfs", seen, "tmpfs", mount_flags_of(SHARED_MEMORY), options) < 0)
		return error_set(err, errno, "cannot mount a tmpfs at " SHARED_MEMORY);
	view->has_own_shared_memory = true;
	return cover_bring_children(view, SHARED_MEMORY, before, seen, err);
}

static bool is_bound(const struct view *view, const char *path)
{
	const struct map_entry *bound = map_find(&view->bound, path);

	return bound && bound->index;
}

void view_leave(const struct view *view)
{
	cleanup_free char *scratch = view_outside(view, view->sandbox->scratch);
	cleanup_free char *saved = NULL;
	cleanup_strv struct strv names = { 0 };

	if (view->has_own_shared_memory)
		dir_list(SHARED_MEMORY, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(SHARED_MEMORY, name);

		if (is_bound(view, path) || layout_allows_write(view->sandbox, path) ||
		    (!saved && layer_create(scratch, SHARED_MEMORY, &saved, NULL) < 0))
			continue;
		cleanup_free char *copy = path_join(saved, name);

		tree_copy(path, copy, NULL);
	}
}

static int bind_writable(struct view *view, const char *path, struct error *err)
{
	cleanup_free char *seen = mount_in_view(path);
	cleanup_free char *host = view_outside(view, path);
	cleanup_strv struct strv names = { 0 };
	int r = 0;

	/* The recorded run may have made it, and then the view hides it. */
	if (!file_exists(seen) && dir_create_parent(seen, NULL) == 0)
		layer_add_mount_point(seen, file_is_directory(host));
	if (path[1])
		return mount_bind(host, path, err);
	/* A bind of the host's root would bring the view along, which is mounted on it. */
	dir_list(host, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);

		if (r == 0 && layer_is_folder(child))
			r = bind_writable(view, child, err);
	}
	return r;
}

static int let_writes_through(struct view *view, const char *path, struct error *err)
{
	const char *workspace = view->sandbox->record->workspace;
	cleanup_fd int held = -1;
	cleanup_free char *covered = mount_hold_folder(workspace, &held);
	int r = bind_writable(view, path, err);

	if (r == 0 && path_under(workspace, path) && !layout_allows_write(view->sandbox, workspace))
		r = mount_bind(covered, workspace, err);
	return r < 0 ? error_wrap(err, r, "--allow-write") : 0;
}

int view_enter(struct view *view, struct error *err)
{
	const struct sandbox *sandbox = view->sandbox;

	view->host_root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (view->host_root < 0)
		return error_set(err, errno, "cannot open /");
	cleanup_free char *tree = view_outside(view, sandbox->tree);

	mount_table_read(&view->mounts);
	int r = cover_with_host(view, "/", "/", err);

	if (r == 0)
		r = cover_show(view, "/", tree, err);
	if (r == 0)
		r = cover_shared_memory(view, err);
	if (r == 0)
		r = restrictions_restore(sandbox, err);
	strv_foreach(path, &sandbox->allowed)
		r = r < 0 ? r : let_writes_through(view, path, err);
	if (r == 0 && chroot("/..") < 0)
		return error_set(err, errno, "cannot enter the replay's view");
	view->is_entered = true;
	return r;
}

int view_cover(struct view *view, const char *folder, const char *highest)
{
	cleanup_free char *scratch = view_outside(view, view->sandbox->scratch);
	cleanup_free char *deepest = NULL;
	int r = layer_create(scratch, folder, &deepest, NULL);

	if (r < 0)
		return r;
	cleanup_free char *path = xstrdup(folder);
	cleanup_free char *ours = xstrdup(deepest);

	for (;; str_replace(&path, path_dirname(path)), str_replace(&ours, path_dirname(ours))) {
		cleanup_free char *host = view_host_path(view, path);

		layer_imitate(ours, host);
		if (str_equal(path, highest))
			break;
	}
	mount_table_read(&view->mounts);
	return cover_show(view, path, ours, NULL);
}

int view_bind_host(struct view *view, const char *path)
{
	cleanup_free char *host = view_host_path(view, path);
	int r = mount_bind(host, path, NULL);

	if (r < 0)
		return r;
	map_add(&view->bound, path, NULL)->index = true;
	return mount_set_flags(path, mount_flags_of(host) | MS_RDONLY, NULL);
}

bool view_has_own_mount(const struct view *view, const char *path)
{
	cleanup_free char *host = view_host_path(view, path);
	cleanup_free char *host_parent = path_dirname(host);
	bool is_mounted_on = is_bound(view, path);

	vec_foreach(cover, &view->covers)
		is_mounted_on |= str_equal(cover->path, path);
	return is_mounted_on && !(layer_is_folder(host) && mount_lies_between(host, host_parent));
}

void view_unbind(struct view *view, const char *path)
{
	while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
		continue;
	map_add(&view->bound, path, NULL)->index = false;
	for (size_t i = view->covers.count; i-- > 0;) {
		struct cover *cover = &view->covers.items[i];

		if (!path_under(cover->path, path))
			continue;
		free(cover->path);
		free(cover->upper);
		*cover = view->covers.items[--view->covers.count];
	}
}
