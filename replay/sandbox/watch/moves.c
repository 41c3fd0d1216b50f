#include "replay/sandbox/watch/moves.h"

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/view.h"

/* The nearest folder at or above the one that the run means, as the host has it. */
static char *nearest_on_host(const struct sandbox *sandbox, const char *seen)
{
	cleanup_free char *folder = layout_recorded(sandbox, seen);

	for (;; str_replace(&folder, path_dirname(folder))) {
		cleanup_free char *host = sandbox_host_path(sandbox, folder);

		if (!folder[1] || file_is_directory(host))
			return take_ptr(host);
	}
}

static bool is_parted_by_sandbox(const struct sandbox *sandbox, const char *from, const char *to)
{
	cleanup_free char *source = path_dirname(from);
	cleanup_free char *target = path_dirname(to);

	if (str_equal(source, target) || !mount_lies_between(source, target))
		return false;
	cleanup_free char *source_on_host = nearest_on_host(sandbox, source);
	cleanup_free char *target_on_host = nearest_on_host(sandbox, target);

	return !mount_lies_between(source_on_host, target_on_host);
}

/* The kernel grants no lease on a file that some process has open for writing. */
static bool is_being_written(const char *path)
{
	cleanup_fd int fd = file_open_regular(path, NULL);

	/* Whoever opens the file during the lease sends us a signal, and this one does no harm. */
	return fd >= 0 && fcntl(fd, F_SETSIG, SIGCHLD) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
	       errno == EAGAIN;
}

/* The folder that the run renames is built anew, and a process inside it stays in the old one. */
static void check_cwd(const struct sandbox *sandbox, const struct request *moved)
{
	cleanup_free char *link = xasprintf("/proc/%d/cwd", moved->tid);
	cleanup_free char *cwd = file_link_target(link);

	if (cwd && path_under(cwd, moved->path))
		effects_note(sandbox->effects, moved->path, "renamed with a process inside",
			     "built anew, so that the process lost its working directory");
}

static int move_by_copying(const struct sandbox *sandbox, const struct request *from,
			   const char *to, unsigned flags)
{
	cleanup_free char *parent = path_dirname(from->path);
	cleanup_free char *target = path_dirname(to);
	cleanup_tree char *copy = file_temporary_sibling(to);

	/* This process may have powers that the run lacks, but access does not use them. */
	if (access(parent, W_OK) < 0 || access(target, W_OK) < 0)
		return -errno;
	if (tree_copy(from->path, copy, NULL) < 0) {
		effects_note(sandbox->effects, from->path, "could be renamed", "failed with EXDEV");
		return CALL_GOES_ON;
	}
	if (renameat2(AT_FDCWD, copy, AT_FDCWD, to, flags) < 0)
		return -errno;
	if (S_ISREG(from->status.st_mode) && is_being_written(from->path))
		effects_note(sandbox->effects, from->path, "renamed while it was open",
			     "copied, so that later writes were lost");
	check_cwd(sandbox, from);
	if (tree_remove(from->path, NULL) < 0)
		effects_note(sandbox->effects, from->path, "could be renamed", "only copied");
	return CALL_IS_DONE;
}

/* Moves the contents one by one, so that the files which the run has open stay the same ones. */
static int move_contents(const char *from, const char *to)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (rename(from, to) == 0)
		return 0;
	if (errno == EOVERFLOW)
		return tree_copy(from, to, NULL) < 0 ? -EIO : tree_remove(from, NULL);
	if (errno != EXDEV || lstat(from, &status) < 0 || mkdir(to, S_IRWXU) < 0)
		return -errno;
	int r = dir_list(from, SIZE_MAX, &names, NULL);

	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *source = path_join(from, names.items[i]);
		cleanup_free char *target = path_join(to, names.items[i]);

		r = move_contents(source, target);
	}
	chmod(to, status.st_mode & 07777);
	utimensat(AT_FDCWD, to, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
	return r < 0 ? r : rmdir(from) < 0 ? -errno : 0;
}

/* An overlay renames only a folder that is wholly in its upper layer. So it is built anew there. */
static void lift_folder(const struct sandbox *sandbox, const struct request *request)
{
	const char *path = request->path;
	cleanup_free char *lifted = file_temporary_sibling(path);

	check_cwd(sandbox, request);
	if (move_contents(path, lifted) < 0 || rename(lifted, path) < 0)
		effects_note(sandbox->effects, path, "could be renamed", "failed in an overlay");
}

static bool needs_lifting(const struct sandbox *sandbox, const struct request *request)
{
	return !sandbox->is_plain && request->exists && S_ISDIR(request->status.st_mode) &&
	       view_is_merged_folder(sandbox->view, request->path);
}

int moves_prepare(const struct sandbox *sandbox, const struct request *from,
		  const struct request *to, unsigned flags)
{
	if (!from->action || !to->action || !from->exists || layout_is_kernel_interface(from->path))
		return CALL_GOES_ON;
	if (!is_parted_by_sandbox(sandbox, from->path, to->path)) {
		if (from->action == ACTION_MOVE && needs_lifting(sandbox, from))
			lift_folder(sandbox, from);
		if ((flags & RENAME_EXCHANGE) && needs_lifting(sandbox, to))
			lift_folder(sandbox, to);
		return CALL_GOES_ON;
	}
	if (from->action == ACTION_MOVE && !(flags & RENAME_EXCHANGE) && !request_is_special(from))
		return move_by_copying(sandbox, from, to->path, flags);
	effects_note(sandbox->effects, from->path, "on one file system with its new name",
		     "on another mount, which fails with EXDEV");
	return CALL_GOES_ON;
}
