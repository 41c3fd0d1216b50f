#include "replay/sandbox/watch/identity.h"

#include <sys/mount.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/compat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/trace/file_calls.h"
#include "replay/sandbox/layout.h"
#include "replay/sandbox/mount.h"
#include "replay/sandbox/restrictions.h"
#include "replay/sandbox/watch/host.h"

#ifndef RESOLVE_NO_MAGICLINKS
#define RESOLVE_NO_MAGICLINKS 0x02
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif

#define UNCHANGED_ID UINT32_MAX

struct identity {
	struct watcher watcher;
	struct originals *originals;
};

/* Arguments are counted from 1, so that 0 is none. */
static const struct status_call {
	const char *name;
	unsigned descriptor;
	unsigned path;
	unsigned flags;
	unsigned result;
	int implied_flags;
} status_calls[] = {
	{ "stat", .path = 1, .result = 2 },
	{ "lstat", .path = 1, .result = 2, .implied_flags = AT_SYMLINK_NOFOLLOW },
	{ "fstat", .descriptor = 1, .result = 2, .implied_flags = AT_EMPTY_PATH },
	{ "newfstatat", .descriptor = 1, .path = 2, .result = 3, .flags = 4 },
	{ "statx", .descriptor = 1, .path = 2, .flags = 3, .result = 5 },
};

/* A letter for each argument: a user, a group, or something else. */
static const struct id_call {
	const char *name;
	const char *arguments;
	bool changes_file;
} id_calls[] = {
	{ "chown", "-ug", true },      { "lchown", "-ug", true },   { "fchown", "-ug", true },
	{ "fchownat", "--ug", true },  { "setuid", "u", false },    { "setgid", "g", false },
	{ "setreuid", "uu", false },   { "setregid", "gg", false }, { "setresuid", "uuu", false },
	{ "setresgid", "ggg", false },
};

static struct originals *originals_of(const struct watcher *self)
{
	return ((const struct identity *)self)->originals;
}

static const struct sandbox *sandbox_of(const struct watcher *self)
{
	return originals_of(self)->sandbox;
}

/* A link such as /dev/stdin would lead to this process's own file, so it is not followed. */
static int open_subject(const struct trap *trap, const struct status_call *call, int flags)
{
	int from = call->descriptor ? (int)trap->arguments[call->descriptor - 1] : AT_FDCWD;
	uint64_t name = call->path ? trap->arguments[call->path - 1] : 0;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC |
					 (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0),
				.resolve = RESOLVE_NO_MAGICLINKS };
	char path[PATH_MAX] = "";

	if (name && !trap_read(trap, name, path, 1))
		return -1;
	if (!path[0]) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", trap->tid, from);
		return flags & AT_EMPTY_PATH ? open(path, O_PATH | O_CLOEXEC) : -1;
	}
	if (!trap_path(trap, from, name, path) || path_under(path, "/proc"))
		return -1;
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	/* A container may refuse openat2. Such links are then told by their usual place. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM) && !path_under(path, "/dev"))
		return open(path, (int)how.flags);
	return fd;
}

static bool has_our_ids(const struct trap *trap)
{
	return thread_shares_namespace(trap->tid, "user");
}

static void handle_status(struct watcher *self, struct trap *trap, const void *detail)
{
	const struct status_call *call = detail;
	struct owners *owners = sandbox_of(self)->owners;
	int flags = call->flags ? (int)trap->arguments[call->flags - 1] : call->implied_flags;
	uint64_t result = trap->arguments[call->result - 1];
	bool is_statx = str_equal(call->name, "statx");
	cleanup_fd int fd = trap->is_native || is_statx ? open_subject(trap, call, flags) : -1;
	struct statx extended;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return;
	const struct original *original = originals_find(originals_of(self), &status);
	struct owner owner = original ? original->owner : owners_of_fd(owners, fd, &status);

	if ((!original && owner.user == status.st_uid && owner.group == status.st_gid) ||
	    !has_our_ids(trap) ||
	    (is_statx && statx(fd, "", AT_EMPTY_PATH, (unsigned)trap->arguments[3], &extended) < 0))
		return;
	extended.stx_uid = status.st_uid = owner.user;
	extended.stx_gid = status.st_gid = owner.group;
	if (original) {
		extended.stx_ino = status.st_ino = original->inode;
		status.st_dev = original->device;
		extended.stx_dev_major = major(original->device);
		extended.stx_dev_minor = minor(original->device);
	}
	if (is_statx ? trap_write(trap, result, &extended, sizeof(extended))
		     : trap_write(trap, result, &status, sizeof(status)))
		trap_return(trap, 0);
}

static void handle_getgroups(struct watcher *self, struct trap *trap, const void *detail)
{
	const struct owners *owners = sandbox_of(self)->owners;
	int room = (int)trap->arguments[0];

	(void)detail;
	if (trap->is_native && room > 0 && (size_t)room >= owners->groups.count &&
	    has_our_ids(trap) &&
	    trap_write(trap, trap->arguments[1], owners->groups.items,
		       owners->groups.count * sizeof(gid_t)))
		trap_return(trap, (int64_t)owners->groups.count);
}

/* For a chown that the user may make: from now on, the file shows as that group's. */
static bool pretend_group(struct originals *originals, const struct trap *trap, gid_t group)
{
	cleanup_request struct request request = { 0 };

	if (!request_read(trap, path_call_find(trap->name)->operands, &request) ||
	    !request.exists || layout_allows_write(originals->sandbox, request.path))
		return false;
	struct original original = originals_describe(originals, request.path, &request.status);

	if (original.owner.user != geteuid() || lchown(request.path, (uid_t)-1, getegid()) < 0)
		return false;
	original.owner.group = group;
	originals_note(originals, request.path, original);
	return true;
}

/* The kernel answers EINVAL for an id that the namespace lacks, even if the user may use it. */
static void handle_new_ids(struct watcher *self, struct trap *trap, const void *detail)
{
	const struct id_call *call = detail;
	const struct sandbox *sandbox = sandbox_of(self);
	bool is_lacking = false;
	bool is_permitted = true;

	for (size_t i = 0; call->arguments[i]; i++) {
		uint32_t id = (uint32_t)trap->arguments[i];
		char kind = call->arguments[i];

		if (kind == '-' || id == UNCHANGED_ID ||
		    id == (kind == 'u' ? geteuid() : getegid()))
			continue;
		is_lacking = true;
		is_permitted &= geteuid() == 0 || (kind == 'g' && call->changes_file &&
						   owners_have_group(sandbox->owners, id));
	}
	if (!trap->is_native || !has_our_ids(trap))
		return;
	gid_t group = (gid_t)trap->arguments[strlen(call->arguments) - 1];

	if (call->changes_file && is_permitted && geteuid() != 0 && group != UNCHANGED_ID &&
	    pretend_group(originals_of(self), trap, group))
		trap_return(trap, 0);
	else if (!is_lacking)
		return;
	else if (is_permitted)
		effects_note(sandbox->effects, call->name, "could use all of the user's ids",
			     "failed, as a user namespace has one user and one group; try "
			     "--no-namespace");
	else
		trap_fail(trap, EPERM);
}

static bool gains_privileges(const struct sandbox *sandbox, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (mount_flags_of(path) & MS_NOSUID))
		return false;
	struct owner owner = owners_of_path(sandbox->owners, path, &status);

	return ((status.st_mode & S_ISUID) && owner.user != geteuid()) ||
	       ((status.st_mode & S_ISGID) && owner.group != getegid()) ||
	       (geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static void handle_exec(struct watcher *self, struct trap *trap, const void *detail)
{
	const struct sandbox *sandbox = sandbox_of(self);
	char named[PATH_MAX];

	if (!file_operand_path(((const struct file_call *)detail)->operands, trap, named))
		return;
	cleanup_free char *seen = realpath(named, NULL);
	cleanup_free char *path = seen ? layout_recorded(sandbox, seen) : NULL;

	if (!path)
		return;
	const struct entry *restriction = restrictions_find(sandbox, path);
	cleanup_free char *host = sandbox_host_path(sandbox, path);
	struct stat status;

	if (sandbox->is_plain && restriction && restriction->no_exec)
		trap_fail(trap, EACCES);
	else if (gains_privileges(sandbox, host) && has_our_ids(trap) &&
		 (!sandbox->is_privileged ||
		  (stat(seen, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)))))
		effects_note(sandbox->effects, path, "ran with its owner's privileges",
			     "ran without them");
}

static void destroy(struct watcher *self)
{
	free(self);
}

static void subscribe(struct listener *listener, struct watcher *owner, const char *name,
		      void (*handle)(struct watcher *, struct trap *, const void *),
		      const void *detail)
{
	listener_subscribe(listener,
			   (struct subscription){ { .syscall = name }, handle, owner, detail });
}

void identity_add(struct watchers *watchers, struct listener *listener, struct originals *originals)
{
	const struct sandbox *sandbox = originals->sandbox;
	struct identity *identity = xcalloc(1, sizeof(*identity));
	struct watcher *self = &identity->watcher;

	*identity = (struct identity){ { .destroy = destroy, .fd = -1 }, originals };
	vec_push(watchers, self);
	subscribe(listener, self, "execve", handle_exec, file_call_find("execve"));
	subscribe(listener, self, "execveat", handle_exec, file_call_find("execveat"));
	if (sandbox->owners->helper || originals->by_copy.count > 0)
		array_foreach(call, status_calls)
			subscribe(listener, self, call->name, handle_status, call);
	if (!sandbox->owners->helper)
		return;
	array_foreach(call, id_calls)
		subscribe(listener, self, call->name, handle_new_ids, call);
	subscribe(listener, self, "getgroups", handle_getgroups, NULL);
}
