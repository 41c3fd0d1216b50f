#include "replay/sandbox/watch/request.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* As many as the kernel follows. */
#define MOST_LINKS 40

/* clang-format off */
#define NAMED(action, name, form, flags) { ACTION_##action, name, 0, FORM_##form, flags }
#define AT(action, name, form, flags) { ACTION_##action, name, (name) - 1, FORM_##form, flags }
#define OPENED(action) { ACTION_##action, 0, 1, FORM_FOLLOWED, 0 }

const struct path_call path_calls[] = {
	{ "open",		{ NAMED(READ, 1, OPEN, 2) } },
	{ "openat",		{ AT(READ, 2, OPEN, 3) } },
	{ "openat2",		{ AT(READ, 2, OPEN_HOW, 3) } },
	{ "creat",		{ NAMED(READ, 1, CREAT, 0) } },
	{ "chdir",		{ NAMED(ENTER, 1, FOLLOWED, 0) } },
	{ "access",		{ NAMED(ASK_WRITE, 1, ACCESS, 2) } },
	{ "faccessat",		{ AT(ASK_WRITE, 2, ACCESS, 3) } },
	{ "faccessat2",		{ AT(ASK_WRITE, 2, ACCESS, 3) } },
	{ "connect",		{ NAMED(READ, 2, SOCKET, 0) } },
	{ "sendto",		{ NAMED(READ, 5, SOCKET, 0) } },
	{ "sendmsg",		{ NAMED(READ, 2, MESSAGE, 0) } },
	{ "bind",		{ NAMED(CREATE, 2, SOCKET, 0) } },

	{ "truncate",		{ NAMED(WRITE, 1, FOLLOWED, 0) } },
	{ "truncate64",		{ NAMED(WRITE, 1, FOLLOWED, 0) } },
	{ "utime",		{ NAMED(SET_TIMES, 1, FOLLOWED, 0) } },
	{ "utimes",		{ NAMED(SET_TIMES, 1, FOLLOWED, 0) } },
	{ "futimesat",		{ AT(SET_TIMES, 2, FOLLOWED, 0) } },
	{ "utimensat",		{ AT(SET_TIMES, 2, FOLLOWED, 4) } },
	{ "utimensat_time64",	{ AT(SET_TIMES, 2, FOLLOWED, 4) } },

	{ "chmod",		{ NAMED(SET_ATTRIBUTES, 1, FOLLOWED, 0) } },
	{ "fchmod",		{ OPENED(SET_ATTRIBUTES) } },
	{ "fchmodat",		{ AT(SET_ATTRIBUTES, 2, FOLLOWED, 0) } },
	{ "fchmodat2",		{ AT(SET_ATTRIBUTES, 2, FOLLOWED, 4) } },
	{ "chown",		{ NAMED(SET_ATTRIBUTES, 1, FOLLOWED, 0) } },
	{ "chown32",		{ NAMED(SET_ATTRIBUTES, 1, FOLLOWED, 0) } },
	{ "lchown",		{ NAMED(SET_ATTRIBUTES, 1, NAME, 0) } },
	{ "lchown32",		{ NAMED(SET_ATTRIBUTES, 1, NAME, 0) } },
	{ "fchown",		{ OPENED(SET_ATTRIBUTES) } },
	{ "fchown32",		{ OPENED(SET_ATTRIBUTES) } },
	{ "fchownat",		{ AT(SET_ATTRIBUTES, 2, FOLLOWED, 5) } },
	{ "setxattr",		{ NAMED(SET_TIMES, 1, FOLLOWED, 0) } },
	{ "lsetxattr",		{ NAMED(SET_TIMES, 1, NAME, 0) } },
	{ "fsetxattr",		{ OPENED(SET_TIMES) } },
	{ "setxattrat",		{ AT(SET_TIMES, 2, FOLLOWED, 3) } },
	{ "removexattr",	{ NAMED(SET_TIMES, 1, FOLLOWED, 0) } },
	{ "lremovexattr",	{ NAMED(SET_TIMES, 1, NAME, 0) } },
	{ "fremovexattr",	{ OPENED(SET_TIMES) } },
	{ "removexattrat",	{ AT(SET_TIMES, 2, FOLLOWED, 3) } },

	{ "mkdir",		{ NAMED(CREATE, 1, NAME, 0) } },
	{ "mkdirat",		{ AT(CREATE, 2, NAME, 0) } },
	{ "mknod",		{ NAMED(CREATE, 1, NAME, 0) } },
	{ "mknodat",		{ AT(CREATE, 2, NAME, 0) } },
	{ "symlink",		{ NAMED(CREATE, 2, NAME, 0) } },
	{ "symlinkat",		{ AT(CREATE, 3, NAME, 0) } },
	{ "rmdir",		{ NAMED(REMOVE, 1, NAME, 0) } },
	{ "unlink",		{ NAMED(REMOVE, 1, NAME, 0) } },
	{ "unlinkat",		{ AT(REMOVE, 2, NAME, 0) } },
	{ "link",		{ NAMED(LINK_TO, 1, NAME, 0), NAMED(CREATE, 2, NAME, 0) } },
	{ "linkat",		{ AT(LINK_TO, 2, NAME, 5), AT(CREATE, 4, NAME, 0) } },
	{ "rename",		{ NAMED(MOVE, 1, NAME, 0), NAMED(CREATE, 2, NEW_NAME, 0) } },
	{ "renameat",		{ AT(MOVE, 2, NAME, 0), AT(CREATE, 4, NEW_NAME, 0) } },
	{ "renameat2",		{ AT(MOVE, 2, NAME, 0), AT(CREATE, 4, NEW_NAME, 0) } },
	{ 0 },
};
/* clang-format on */

const struct path_call *path_call_find(const char *name)
{
	for (const struct path_call *call = path_calls; call->name; call++)
		if (str_equal(call->name, name))
			return call;
	return NULL;
}

/* In /proc, "self" is the thread that made the call, and not this process. */
static char *link_target_for(pid_t tid, const char *path)
{
	if (str_equal(path, "/proc/self") || str_equal(path, "/proc/thread-self"))
		return xasprintf("%d", tid);
	char *target = file_link_target(path);

	/* A descriptor's link may lead to something without a name, such as a pipe. */
	if (target && path_under(path, "/proc") && (target[0] != '/' || !file_exists(target)))
		str_replace(&target, NULL);
	return target;
}

static char *resolve(pid_t tid, const char *path, bool follows_last, struct strv *links)
{
	cleanup_strv struct strv ahead = { 0 };
	char *reached = xstrdup("/");

	strv_split(&ahead, path, "/");
	for (size_t i = 0; i < ahead.count; i++) {
		const char *name = ahead.items[i];

		if (str_equal(name, ".") || str_equal(name, "..")) {
			str_replace(&reached, name[1] ? path_dirname(reached) : xstrdup(reached));
			continue;
		}
		cleanup_free char *next = path_join(reached, name);
		bool follows = links->count < MOST_LINKS && (follows_last || i + 1 < ahead.count);
		cleanup_free char *target = follows ? link_target_for(tid, next) : NULL;
		cleanup_strv struct strv steps = { 0 };

		if (!target) {
			str_replace(&reached, take_ptr(next));
			continue;
		}
		strv_push(links, next);
		strv_split(&steps, target, "/");
		for (size_t step = 0; step < steps.count; step++)
			strv_insert(&ahead, i + 1 + step, steps.items[step]);
		if (target[0] == '/')
			str_replace(&reached, xstrdup("/"));
	}
	return reached;
}

static uint64_t argument(const struct trap *trap, unsigned number)
{
	return number ? trap->arguments[number - 1] : 0;
}

/* What the flags of a call make of its operand. */
struct meaning {
	enum action action;
	bool follows;
	bool may_create;
	bool truncates;
	bool is_nameless;
};

static struct meaning meaning_of_open(uint64_t flags)
{
	if (flags & O_PATH)
		return (struct meaning){ ACTION_READ, .follows = !(flags & O_NOFOLLOW) };
	if ((flags & O_TMPFILE) == O_TMPFILE)
		return (struct meaning){ ACTION_CREATE, .follows = true, .is_nameless = true };
	if ((flags & O_CREAT) && (flags & O_EXCL))
		return (struct meaning){ .action = ACTION_CREATE };
	bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);

	return (struct meaning){ writes ? ACTION_WRITE : ACTION_READ,
				 .follows = !(flags & O_NOFOLLOW), .may_create = flags & O_CREAT,
				 .truncates = flags & O_TRUNC };
}

static bool find_meaning(const struct trap *trap, const struct operand *operand,
			 struct meaning *ret)
{
	uint64_t flags = argument(trap, operand->flags);

	*ret = (struct meaning){ operand->action, .follows = true };
	switch (operand->form) {
	case FORM_FOLLOWED:
		ret->follows = !(flags & AT_SYMLINK_NOFOLLOW);
		break;
	case FORM_NAME:
	case FORM_NEW_NAME:
		ret->follows = flags & AT_SYMLINK_FOLLOW;
		break;
	case FORM_OPEN_HOW:
		/* They are the first member of struct open_how. */
		if (!trap_read(trap, flags, &flags, sizeof(flags)))
			return false;
		*ret = meaning_of_open(flags);
		break;
	case FORM_OPEN:
		*ret = meaning_of_open(flags);
		break;
	case FORM_CREAT:
		*ret = meaning_of_open(O_WRONLY | O_CREAT | O_TRUNC);
		break;
	case FORM_ACCESS:
		ret->action = flags & W_OK ? operand->action : ACTION_NONE;
		break;
	case FORM_SOCKET:
	case FORM_MESSAGE:
		ret->follows = operand->action != ACTION_CREATE;
		break;
	}
	return true;
}

static bool is_socket(const struct operand *operand)
{
	return operand->form == FORM_SOCKET || operand->form == FORM_MESSAGE;
}

static bool read_socket_path(const struct trap *trap, const struct operand *operand,
			     char path[PATH_MAX])
{
	uint64_t address = argument(trap, operand->name);
	struct msghdr message;

	if (operand->form == FORM_SOCKET)
		return trap_socket_path(trap, address, (socklen_t)argument(trap, operand->name + 1),
					path);
	return trap->is_native && trap_read(trap, address, &message, sizeof(message)) &&
	       trap_socket_path(trap, (uintptr_t)message.msg_name, message.msg_namelen, path);
}

static char *anchor_of(const struct trap *trap, const struct operand *operand, int fd)
{
	uint64_t name = argument(trap, operand->name);
	char first = '\0';

	if (is_socket(operand) || (name && (!trap_read(trap, name, &first, 1) || first == '/')))
		return NULL;
	return fd == AT_FDCWD ? xasprintf("/proc/%d/cwd", trap->tid)
			      : xasprintf("/proc/%d/fd/%d", trap->tid, fd);
}

/* Most opens read an ordinary file or look for one in vain. Those need no closer look. */
static bool is_plain_read(const struct meaning *meaning, const char *path)
{
	struct stat status;

	return meaning->action == ACTION_READ && !meaning->may_create &&
	       (stat(path, &status) < 0 || S_ISREG(status.st_mode));
}

/* Whether the name is there decides what the call will do. */
static enum action final_action(const struct operand *operand, const struct meaning *meaning,
				bool exists)
{
	if (meaning->action == ACTION_CREATE && exists)
		return operand->form == FORM_NEW_NAME ? ACTION_REMOVE : ACTION_NONE;
	if (exists || meaning->action == ACTION_CREATE || meaning->action == ACTION_REMOVE ||
	    meaning->action == ACTION_MOVE)
		return meaning->action;
	return meaning->may_create ? ACTION_CREATE : ACTION_NONE;
}

bool request_read(const struct trap *trap, const struct operand *operand, struct request *ret)
{
	int fd = operand->descriptor ? (int)argument(trap, operand->descriptor) : AT_FDCWD;
	uint64_t name = argument(trap, operand->name);
	struct meaning meaning = { ACTION_WRITE, .follows = true };
	char path[PATH_MAX];
	bool is_read = find_meaning(trap, operand, &meaning);

	*ret = (struct request){ .tid = trap->tid };
	if (is_read && meaning.action == ACTION_NONE)
		return true;
	is_read = is_read && (is_socket(operand) ? read_socket_path(trap, operand, path)
						 : trap_path(trap, fd, name, path));
	/* The kernel refuses a bad address or descriptor by itself. */
	if (!is_read)
		return (meaning.action < ACTION_WRITE && !meaning.may_create) || errno == EFAULT ||
		       errno == ENOENT || errno == ESRCH;
	if (path[0] != '/' || is_plain_read(&meaning, path))
		return true;
	ret->path = resolve(trap->tid, path, meaning.follows, &ret->links);
	if (meaning.is_nameless)
		str_replace(&ret->path, path_join(ret->path, "(a file without a name)"));
	ret->exists = lstat(ret->path, &ret->status) == 0;
	ret->action = ret->exists || errno == ENOENT ? final_action(operand, &meaning, ret->exists)
						     : ACTION_NONE;
	ret->truncates = meaning.truncates;
	ret->asks_to_run = operand->form == FORM_ACCESS && (argument(trap, operand->flags) & X_OK);
	ret->is_replaced = operand->form == FORM_NEW_NAME;
	ret->is_nameless = meaning.is_nameless;
	ret->anchor = request_changes(ret) ? anchor_of(trap, operand, fd) : NULL;
	return true;
}

void request_release(struct request *request)
{
	free(request->path);
	free(request->anchor);
	strv_release(&request->links);
	*request = (struct request){ 0 };
}

bool request_is_special(const struct request *request)
{
	mode_t mode = request->status.st_mode;

	return request->exists && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode);
}
