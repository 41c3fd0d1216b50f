#include "replay/sandbox/layers.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/namespace.h"
#include "replay/sandbox/whiteout.h"

#define LAYER_PREFIX "layer."

int layer_create(const char *scratch, const char *path, char **ret_folder, struct error *err)
{
	cleanup_free char *tree = path_join(scratch, LAYER_PREFIX "XXXXXX");

	if (!mkdtemp(tree))
		return error_set(err, errno, "cannot create a folder for the writes to %s", path);
	cleanup_free char *folder = path_rebase(path, "/", tree);
	int r = dir_create(folder, err);

	if (r == 0)
		*ret_folder = take_ptr(folder);
	return r;
}

/* The namespace that root gets in a container could not use a file of another user. */
bool layer_give_owner(const char *ours, const struct stat *status)
{
	if (geteuid() != 0)
		return false;
	return (status->st_uid == 0 && status->st_gid == getegid()) ||
	       (namespace_is_privileged() && lchown(ours, status->st_uid, status->st_gid) == 0);
}

void layer_imitate(const char *ours, const char *host)
{
	static const struct {
		int check;
		mode_t bit;
	} rights[] = { { R_OK, S_IRUSR }, { W_OK, S_IWUSR }, { X_OK, S_IXUSR } };
	struct stat status;

	if (stat(host, &status) < 0)
		return;
	mode_t mode = status.st_mode & 07777;

	if (!layer_give_owner(ours, &status)) {
		mode &= ~(mode_t)(S_ISUID | S_IRWXU);
		array_foreach(right, rights)
			mode |= access(host, right->check) == 0 ? right->bit : 0;
	}
	/* Whoever replays must get through to the recorded files below. */
	chmod(ours, S_ISDIR(status.st_mode) ? mode | S_IXUSR : mode);
	utimensat(AT_FDCWD, ours, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
}

int layer_add_mount_point(const char *path, bool is_folder)
{
	if ((is_folder ? mkdir(path, 0) : mknod(path, S_IFREG, 0)) < 0)
		return -errno;
	return utimensat(AT_FDCWD, path, (struct timespec[2]){ 0 }, 0) < 0 ? -errno : 0;
}

char *layer_hide(const char *ours, const char *host, const char *below)
{
	cleanup_free char *name = xstrndup(below, strcspn(below, "/"));
	cleanup_free char *our_child = path_join(ours, name);
	cleanup_free char *host_child = path_join(host, name);
	const char *rest = below + strlen(name);

	if (whiteout_is_opaque(ours))
		return NULL;
	if (!*rest)
		return mknod(our_child, S_IFCHR, 0) == 0 ? take_ptr(our_child) : NULL;
	bool is_new = mkdir(our_child, S_IRWXU) == 0;
	cleanup_free char *added =
		layer_is_folder(our_child) ? layer_hide(our_child, host_child, rest + 1) : NULL;

	if (!is_new)
		return take_ptr(added);
	layer_imitate(our_child, host_child);
	return take_ptr(our_child);
}

static bool is_mount_point(const struct stat *status)
{
	return (status->st_mode & 07777) == 0 && status->st_mtime == 0;
}

/* Whether the run found this at `path`, and left it as it was. */
static bool is_untouched(const struct sandbox *sandbox, const char *path, const struct stat *status)
{
	const struct entry *found = manifest_find(&sandbox->record->manifest, path);
	struct entry left = { 0 };
	struct entry today = { 0 };
	struct stat on_host;

	if (!found) {
		cleanup_free char *host = layout_host(sandbox->record, path);

		if (lstat(host, &on_host) < 0)
			return false;
		entry_set_status(&today, &on_host);
		found = &today;
	}
	entry_set_status(&left, status);
	if (!entry_existed(found) || found->type != left.type)
		return false;
	return left.type == ENTRY_DIRECTORY ||
	       (!found->needed && found->size == left.size && found->mtime_ns == left.mtime_ns &&
		found->mode == left.mode);
}

static bool is_link_to_host(const struct sandbox *sandbox, const char *path, const char *ours)
{
	cleanup_free char *target = file_link_target(ours);
	cleanup_free char *host = layout_host(sandbox->record, path);

	return str_equal(target, host);
}

static void tidy_children(const struct sandbox *sandbox, const char *path, const char *ours);

/* A folder stays if anything in it does, since removing it fails then. */
static void tidy(const struct sandbox *sandbox, const char *path, const char *ours)
{
	struct stat status;

	if (lstat(ours, &status) < 0)
		return;
	if (S_ISDIR(status.st_mode))
		tidy_children(sandbox, path, ours);
	if (path_under(sandbox->record->cwd, path))
		return;
	if (whiteout_is_marker(&status) || is_mount_point(&status) ||
	    is_untouched(sandbox, path, &status) ||
	    (S_ISLNK(status.st_mode) && is_link_to_host(sandbox, path, ours)))
		remove(ours);
}

static void tidy_children(const struct sandbox *sandbox, const char *path, const char *ours)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	/* Only a folder that its owner may write can be emptied, or moved to another parent. */
	if (lstat(ours, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
		chmod(ours, status.st_mode | S_IRWXU);
	dir_list(ours, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(path, name);
		cleanup_free char *our_child = path_join(ours, name);

		tidy(sandbox, child, our_child);
	}
}

/* It follows no link, since the run may have left one that leads out of the tree. */
static void merge(const char *from, const char *to)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(from, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *source = path_join(from, name);
		cleanup_free char *target = path_join(to, name);

		if (rename(source, target) < 0 && (errno == ENOTEMPTY || errno == EEXIST))
			merge(source, target);
	}
}

bool layer_is_folder(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool layer_is_own_folder(const char *ours)
{
	cleanup_free char *real = realpath(ours, NULL);

	return str_equal(real, ours) && file_is_directory(real);
}

void layers_collect(const struct sandbox *sandbox)
{
	cleanup_strv struct strv names = { 0 };

	if (layer_is_own_folder(sandbox->tree))
		tidy_children(sandbox, sandbox->top, sandbox->tree);
	dir_list(sandbox->scratch, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *layer = path_join(sandbox->scratch, name);

		if (!str_starts(name, LAYER_PREFIX))
			continue;
		tidy_children(sandbox, "/", layer);
		merge(layer, sandbox->tree);
	}
}
