#include "replay/sandbox/landlock.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"

/* From <linux/landlock.h>, which older systems lack. */
#ifndef SYS_landlock_create_ruleset
#define SYS_landlock_create_ruleset 444
#define SYS_landlock_add_rule 445
#define SYS_landlock_restrict_self 446
#endif
#define ASK_FOR_VERSION 1
#define RULE_PATH_BENEATH 1
#define ACCESS_WRITE_FILE (1U << 1)
#define ACCESS_REMOVE_AND_MAKE (0x1ffU << 4)
#define ACCESS_REFER (1U << 13)	   /* version 2 */
#define ACCESS_TRUNCATE (1U << 14) /* version 3 */

struct path_rule {
	uint64_t access;
	int32_t fd;
} __attribute__((packed));

static int version(struct error *err)
{
	long number = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION);

	return number < 0 ? error_set(err, errno, "cannot use Landlock") : (int)number;
}

int landlock_probe(struct error *err)
{
	int r = version(err);

	return MIN_OF(r, 0);
}

/* A path that is missing needs no rule. A link is not followed, as /dev has some that lead out. */
static void allow(int ruleset, const char *path, uint64_t access)
{
	cleanup_fd int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || S_ISLNK(status.st_mode))
		return;
	if (!S_ISDIR(status.st_mode))
		access &= ACCESS_WRITE_FILE | ACCESS_TRUNCATE;
	syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH,
		&(struct path_rule){ access, fd }, 0);
}

int landlock_confine(const struct strv *writable, struct error *err)
{
	cleanup_strv struct strv devices = { 0 };
	int known = version(err);

	if (known < 0)
		return known;
	uint64_t access = ACCESS_WRITE_FILE | ACCESS_REMOVE_AND_MAKE |
			  (known >= 2 ? ACCESS_REFER : 0) | (known >= 3 ? ACCESS_TRUNCATE : 0);
	cleanup_fd int ruleset =
		(int)syscall(SYS_landlock_create_ruleset, &access, sizeof(access), 0);

	if (ruleset < 0)
		return error_set(err, errno, "cannot use Landlock");
	strv_foreach(path, writable)
		allow(ruleset, path, access);
	allow(ruleset, "/proc", access);
	allow(ruleset, "/sys", access);
	dir_list("/dev", SIZE_MAX, &devices, NULL);
	strv_foreach(name, &devices) {
		cleanup_free char *path = path_join("/dev", name);

		if (!str_equal(name, "shm"))
			allow(ruleset, path, access);
	}
	if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0 &&
	    (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	     syscall(SYS_landlock_restrict_self, ruleset, 0) < 0))
		return error_set(err, errno, "cannot use Landlock");
	return 0;
}
