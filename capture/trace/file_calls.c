#include "capture/trace/file_calls.h"

#include <fcntl.h>

#include "base/text.h"

/* clang-format off */
#define NAMED(use, name) { USE_##use, name, 0 }
#define NAMED_AT(use, name) { USE_##use, name, (name) - 1 }
#define OPENED(descriptor) { USE_DESCRIPTOR, 0, descriptor }
#define CALL(name_, family_, ...) { .name = (name_), .family = (family_), .operands = { __VA_ARGS__ } }
#define STAT_AT(name_, flags) \
	{ .name = (name_), .family = "stat", .operands = { NAMED_AT(LOOK, 2) }, .fstat_flags = (flags) }

const struct file_call file_calls[] = {
	CALL("open",		NULL,		NAMED(OPEN, 1)),
	CALL("openat",		"open",		NAMED_AT(OPEN, 2)),
	CALL("openat2",		"open",		NAMED_AT(OPEN_HOW, 2)),
	CALL("creat",		"open",		NAMED(CHANGE, 1)),
	CALL("execve",		NULL,		NAMED(RUN, 1)),
	CALL("execveat",	"execve",	NAMED_AT(RUN, 2)),

	CALL("stat",		NULL,		NAMED(LOOK, 1)),
	CALL("stat64",		"stat",		NAMED(LOOK, 1)),
	CALL("lstat",		"stat",		NAMED(LOOK, 1)),
	CALL("lstat64",		"stat",		NAMED(LOOK, 1)),
	STAT_AT("newfstatat", 4),
	STAT_AT("fstatat64", 4),
	STAT_AT("statx", 3),
	CALL("access",		NULL,		NAMED(LOOK, 1)),
	CALL("faccessat",	"access",	NAMED_AT(LOOK, 2)),
	CALL("faccessat2",	"access",	NAMED_AT(LOOK, 2)),
	CALL("readlink",	NULL,		NAMED(LOOK, 1)),
	CALL("readlinkat",	"readlink",	NAMED_AT(LOOK, 2)),
	CALL("chdir",		NULL,		NAMED(LOOK, 1)),
	CALL("statfs",		NULL,		NAMED(LOOK, 1)),
	CALL("inotify_add_watch", NULL,		NAMED(LOOK, 2)),

	CALL("truncate",	NULL,		NAMED(CHANGE, 1)),
	CALL("truncate64",	"truncate",	NAMED(CHANGE, 1)),
	CALL("chmod",		NULL,		NAMED(CHANGE, 1)),
	CALL("fchmodat",	"chmod",	NAMED_AT(CHANGE, 2)),
	CALL("fchmodat2",	"chmod",	NAMED_AT(CHANGE, 2)),
	CALL("chown",		NULL,		NAMED(CHANGE, 1)),
	CALL("lchown",		"chown",	NAMED(CHANGE, 1)),
	CALL("fchownat",	"chown",	NAMED_AT(CHANGE, 2)),
	CALL("utime",		NULL,		NAMED(CHANGE, 1)),
	CALL("utimes",		NULL,		NAMED(CHANGE, 1)),
	CALL("futimesat",	"utimes",	NAMED_AT(CHANGE, 2)),
	CALL("utimensat",	"utimes",	NAMED_AT(CHANGE, 2)),

	CALL("mkdir",		NULL,		NAMED(CREATE, 1)),
	CALL("mkdirat",		"mkdir",	NAMED_AT(CREATE, 2)),
	CALL("mknod",		NULL,		NAMED(CREATE, 1)),
	CALL("mknodat",		"mknod",	NAMED_AT(CREATE, 2)),
	CALL("rmdir",		NULL,		NAMED(REMOVE, 1)),
	CALL("unlink",		NULL,		NAMED(REMOVE, 1)),
	CALL("unlinkat",	"unlink",	NAMED_AT(REMOVE, 2)),
	CALL("link",		NULL,		NAMED(CHANGE, 1), NAMED(CREATE, 2)),
	CALL("linkat",		"link",		NAMED_AT(CHANGE, 2), NAMED_AT(CREATE, 4)),
	CALL("symlink",		NULL,		NAMED(SYMLINK, 2)),
	CALL("symlinkat",	"symlink",	NAMED_AT(SYMLINK, 3)),
	CALL("rename",		NULL,		NAMED(RENAME_FROM, 1), NAMED(RENAME_TO, 2)),
	CALL("renameat",	"rename",	NAMED_AT(RENAME_FROM, 2), NAMED_AT(RENAME_TO, 4)),
	CALL("renameat2",	"rename",	NAMED_AT(RENAME_FROM, 2), NAMED_AT(RENAME_TO, 4)),

	CALL("read",		NULL,		OPENED(1)),
	CALL("readv",		NULL,		OPENED(1)),
	CALL("pread64",		"pread",	OPENED(1)),
	CALL("preadv",		NULL,		OPENED(1)),
	CALL("preadv2",		"preadv",	OPENED(1)),
	CALL("write",		NULL,		OPENED(1)),
	CALL("writev",		NULL,		OPENED(1)),
	CALL("pwrite64",	"pwrite",	OPENED(1)),
	CALL("pwritev",		NULL,		OPENED(1)),
	CALL("pwritev2",	"pwritev",	OPENED(1)),
	CALL("close",		NULL,		OPENED(1)),
	CALL("fsync",		NULL,		OPENED(1)),
	CALL("fdatasync",	NULL,		OPENED(1)),
	CALL("syncfs",		NULL,		OPENED(1)),
	CALL("sync_file_range",	NULL,		OPENED(1)),
	CALL("ftruncate",	NULL,		OPENED(1)),
	CALL("fallocate",	NULL,		OPENED(1)),
	CALL("lseek",		NULL,		OPENED(1)),
	CALL("fstat",		NULL,		OPENED(1)),
	CALL("fchmod",		NULL,		OPENED(1)),
	CALL("fchown",		NULL,		OPENED(1)),
	CALL("fchdir",		NULL,		OPENED(1)),
	CALL("fcntl",		NULL,		OPENED(1)),
	CALL("flock",		NULL,		OPENED(1)),
	CALL("ioctl",		NULL,		OPENED(1)),
	CALL("getdents64",	"getdents",	OPENED(1)),
	CALL("mmap",		NULL,		OPENED(5)),
	CALL("sendfile",	NULL,		OPENED(1), OPENED(2)),
	CALL("splice",		NULL,		OPENED(1), OPENED(3)),
	CALL("copy_file_range",	NULL,		OPENED(1), OPENED(3)),
	{ 0 },
};
/* clang-format on */

const struct file_call *file_call_find(const char *name)
{
	for (const struct file_call *call = file_calls; call->name; call++)
		if (str_equal(call->name, name))
			return call;
	return NULL;
}

bool file_operand_path(const struct file_operand *operand, const struct trap *trap,
		       char path[PATH_MAX])
{
	int fd = operand->descriptor ? (int)trap->arguments[operand->descriptor - 1] : AT_FDCWD;

	if (!operand->name)
		return trap_descriptor_path(trap, fd, path);
	return trap_path(trap, fd, trap->arguments[operand->name - 1], path);
}
