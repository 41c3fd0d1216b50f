#include "replay/sandbox/namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/text.h"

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

bool namespace_is_privileged(void)
{
	cap_t own = cap_get_proc();
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(own, CAP_SYS_ADMIN, CAP_EFFECTIVE, &value);
	cap_free(own);
	return value == CAP_SET;
}
