#include "replay/sandbox/namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/mount.h"
#include "replay/sandbox/stage.h"
#include "replay/sandbox/whiteout.h"

/* In a folder that cannot be an overlay, a larger unkept file is bound read-only, not copied. */
#define LARGEST_COPIED MIB

struct view {
	const struct sandbox *sandbox;
	struct strv mount_points; /* the host's */
	size_t overlays;
};

static int write_setting(const char *path, const char *text, struct error *err)
{
	cleanup_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	int r = fd < 0 ? -errno : fd_write_all(fd, text, strlen(text));

	return r < 0 ? error_set(err, -r, "cannot write %s", path) : 0;
}

/* The ids map to themselves: as root inside, the test could read its own unreadable files. */
static int create_with_user_namespace(struct error *err)
{
	cleanup_free char *uid_map = xasprintf("%u %u 1", geteuid(), geteuid());
	cleanup_free char *gid_map = xasprintf("%u %u 1", getegid(), getegid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
		return error_set(err, errno, "cannot create a user namespace");
	int r = write_setting("/proc/self/setgroups", "deny", err);

	if (r == 0)
		r = write_setting("/proc/self/uid_map", uid_map, err);
	return r < 0 ? r : write_setting("/proc/self/gid_map", gid_map, err);
}

int namespace_create(struct error *err)
{
	int r = unshare(CLONE_NEWNS) == 0 ? 0 : create_with_user_namespace(err);

	/* Nothing mounted here may reach the host, while its automounts still arrive. */
	if (r == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return error_set(err, errno, "cannot make the mounts private");
	return r;
}

/* An overlay shows a mount point below it as an empty folder. */
static bool has_mount_below(const struct view *view, const char *host)
{
	strv_foreach(point, &view->mount_points) {
		const char *rest = path_under(point, host);

		if (rest && *rest)
			return true;
	}
	return false;
}

static int try_overlay(struct view *view, const char *path, const char *target)
{
	const struct sandbox *sandbox = view->sandbox;
	cleanup_free char *host = layout_host(sandbox->record, path);
	cleanup_free char *staged = layout_staged(sandbox, path);
	cleanup_free char *work = xasprintf("%s/%zu", sandbox->scratch, ++view->overlays);

	if (has_mount_below(view, host) || layout_has_map_below(sandbox->record, path))
		return -EXDEV;
	int r = dir_create(work, NULL);

	if (r == 0)
		r = whiteouts_add(sandbox, path, NULL);
	if (r == 0)
		r = mount_overlay(host, staged, work, target, NULL);
	if (r < 0)
		whiteouts_remove(staged);
	return r;
}

static int cover(struct view *view, const char *path, const char *target, struct error *err);

static int cover_unstaged_folder(struct view *view, const char *path, const char *host,
				 const char *target, struct error *err)
{
	int r = stage_folder(view->sandbox, path, err);

	if (r < 0)
		return r;
	if (path_is_system(path) && !layout_has_map_below(view->sandbox->record, path))
		return mount_bind(host, target, false, err);
	if (has_mount_below(view, host) || layout_has_map_below(view->sandbox->record, path))
		return cover(view, path, target, err);
	return try_overlay(view, path, target) == 0 ? 0 : mount_bind(host, target, true, err);
}

static int cover_child(struct view *view, const char *path, const char *target, struct error *err)
{
	cleanup_free char *host = layout_host(view->sandbox->record, path);
	cleanup_free char *staged = layout_staged(view->sandbox, path);
	struct stat status;

	if (lstat(staged, &status) == 0)
		return S_ISDIR(status.st_mode) ? cover(view, path, target, err) : 0;
	if (!layout_shows_host(view->sandbox, path) || lstat(host, &status) < 0)
		return 0;
	if (S_ISDIR(status.st_mode))
		return cover_unstaged_folder(view, path, host, target, err);

	bool is_small = S_ISLNK(status.st_mode) ||
			(S_ISREG(status.st_mode) && (size_t)status.st_size <= LARGEST_COPIED);

	if (is_small && tree_copy(host, staged, NULL) == 0)
		return 0;
	if (mknod(staged, S_IFREG, 0) < 0)
		return error_set(err, errno, "cannot create %s", staged);
	return mount_bind(host, target, S_ISREG(status.st_mode), err);
}

/*
 * Shows the staged folder for `path` at `target`: alone if it is whole, else over the host's. Where
 * no overlay will do, it is bound there and each of the host's children is covered in turn.
 */
static int cover(struct view *view, const char *path, const char *target, struct error *err)
{
	cleanup_free char *host = layout_host(view->sandbox->record, path);
	cleanup_free char *staged = layout_staged(view->sandbox, path);
	cleanup_strv struct strv names = { 0 };
	bool needs_host = (layout_needs_host(view->sandbox, path) && access(host, X_OK) == 0 &&
			   file_is_directory(host)) ||
			  layout_has_map_below(view->sandbox->record, path);

	if (needs_host && try_overlay(view, path, target) == 0)
		return 0;
	int r = mount_bind(staged, target, false, err);

	if (needs_host) {
		dir_list(host, SIZE_MAX, &names, NULL);
		dir_list(staged, SIZE_MAX, &names, NULL);
	}
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *child = path_join(path, names.items[i]);
		cleanup_free char *child_target = path_join(target, names.items[i]);

		if (i == 0 || !str_equal(names.items[i], names.items[i - 1]))
			r = cover_child(view, child, child_target, err);
	}
	return r;
}

int namespace_enter_view(const struct sandbox *sandbox, struct error *err)
{
	struct view view = { .sandbox = sandbox };
	cleanup_strv struct strv targets = { 0 };
	cleanup_strv struct strv made = { 0 };

	mount_list_points(&view.mount_points);
	int r = mount_bind("/", "/", false, err);

	/* A recorded folder may be a link on this host. */
	strv_foreach(area, &sandbox->areas)
		strv_push_owned(&targets, path_resolve(area));
	for (size_t i = 0; r == 0 && i < targets.count; i++)
		r = mount_make_point(targets.items[i], &made, err);
	for (size_t i = 0; r == 0 && i < targets.count; i++)
		r = cover(&view, sandbox->areas.items[i], targets.items[i], err);
	strv_release(&view.mount_points);
	if (r < 0)
		return r;
	stage_seal_folders(sandbox);
	return chroot("/..") < 0 ? error_set(err, errno, "cannot enter the replay's view") : 0;
}
