#include "replay/sandbox/watch/host.h"

#include <sys/mount.h>

#include "base/file.h"
#include "base/text.h"
#include "replay/sandbox/layers.h"
#include "replay/sandbox/mount.h"

bool request_changes_folder(const struct request *request)
{
	return request->action == ACTION_CREATE || request->action == ACTION_REMOVE ||
	       request->action == ACTION_MOVE;
}

int host_refusal(const struct sandbox *sandbox, const struct request *request, const char *host)
{
	struct stat status;

	if (lstat(host, &status) < 0)
		return -errno;
	if (mount_flags_of(host) & MS_RDONLY)
		return -EROFS;
	if (!request->exists && request->action != ACTION_CREATE)
		return -ENOENT;
	int refusal = S_ISLNK(status.st_mode) || access(host, W_OK) == 0 ? 0 : -errno;
	bool owns_it =
		geteuid() == 0 || owners_of_path(sandbox->owners, host, &status).user == geteuid();

	switch (request->action) {
	case ACTION_WRITE:
		return S_ISDIR(status.st_mode) ? -EISDIR : refusal;
	case ACTION_SET_ATTRIBUTES:
		return owns_it ? 0 : -EPERM;
	case ACTION_SET_TIMES:
		return owns_it ? 0 : refusal;
	case ACTION_LINK_TO:
		return owns_it || refusal == 0 ? 0 : -EPERM;
	default:
		return refusal;
	}
}

char *host_copy_beside(const char *source, const char *path, bool without_contents)
{
	cleanup_free char *copy = file_temporary_sibling(path);
	cleanup_free char *target = file_link_target(source);

	if (target)
		return symlink(target, copy) == 0 ? take_ptr(copy) : NULL;
	if ((without_contents ? file_write(copy, "", 0, NULL)
			      : file_copy(source, copy, 0600, NULL)) < 0) {
		unlink(copy);
		return NULL;
	}
	layer_imitate(copy, source);
	return take_ptr(copy);
}

void host_note_parted_links(const struct sandbox *sandbox, const char *recorded)
{
	effects_note(sandbox->effects, recorded, "one of several hard links",
		     "written as a copy, which its other names do not show");
}

void host_note_hard_links(const struct sandbox *sandbox, const struct request *request,
			  const char *recorded)
{
	if (request->action == ACTION_WRITE && S_ISREG(request->status.st_mode) &&
	    request->status.st_nlink > 1)
		host_note_parted_links(sandbox, recorded);
}

bool thread_shares_namespace(pid_t tid, const char *kind)
{
	cleanup_free char *their_link = xasprintf("/proc/%d/ns/%s", tid, kind);
	cleanup_free char *our_link = xasprintf("/proc/self/ns/%s", kind);
	cleanup_free char *theirs = file_link_target(their_link);
	cleanup_free char *ours = file_link_target(our_link);

	return !theirs || str_equal(theirs, ours);
}
