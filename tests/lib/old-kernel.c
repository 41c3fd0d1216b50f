/*
 * usage: old-kernel MAJOR.MINOR COMMAND...
 * Runs COMMAND with the system calls and flags of later kernels refused, as that kernel would.
 */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define VERSION(major, minor) ((major)*100 + (minor))
#define LAST_NUMBER 511

/* Since Linux 5.1, calls are numbered in the order in which they came, alike on every CPU. */
static const struct {
	int version;
	int first_number;
} calls[] = {
	{ VERSION(5, 1), 424 },	 { VERSION(5, 2), 428 },  { VERSION(5, 3), 434 },
	{ VERSION(5, 6), 437 },	 { VERSION(5, 8), 439 },  { VERSION(5, 10), 440 },
	{ VERSION(5, 11), 441 }, { VERSION(5, 12), 442 }, { VERSION(5, 13), 444 },
	{ VERSION(5, 15), 448 },
};

/* A call is refused if its argument, under the mask, has the value. */
static const struct {
	int version;
	int call;
	unsigned argument;
	unsigned mask;
	unsigned value;
	int error;
} flags[] = {
	{ VERSION(5, 0), SYS_seccomp, 1, 0x8, 0x8, EINVAL },	 /* NEW_LISTENER */
	{ VERSION(5, 3), SYS_ptrace, 0, ~0U, 0x420e, EIO },	 /* GET_SYSCALL_INFO */
	{ VERSION(5, 5), SYS_ioctl, 1, 0xffff, 0x2101, EINVAL }, /* NOTIF_SEND with CONTINUE */
	{ VERSION(5, 6), SYS_unshare, 0, 0x80, 0x80, EINVAL },	 /* CLONE_NEWTIME */
	{ VERSION(5, 9), SYS_ioctl, 1, 0xffff, 0x2103, EINVAL }, /* NOTIF_ADDFD */
	{ VERSION(5, 9), 436, 2, 0, 0, ENOSYS },		 /* close_range came out of order */
	{ VERSION(5, 11), 436, 2, 0x4, 0x4, EINVAL },		 /* CLOSE_RANGE_CLOEXEC */
	{ VERSION(5, 14), SYS_madvise, 2, ~0U, 23, EINVAL },	 /* POPULATE_WRITE */
	{ VERSION(5, 19), SYS_seccomp, 1, 0x20, 0x20, EINVAL },	 /* WAIT_KILLABLE_RECV */
	{ VERSION(6, 6), SYS_ioctl, 1, 0xffff, 0x2104, EINVAL }, /* NOTIF_SET_FLAGS */
};

static int refuse_later_than(scmp_filter_ctx filter, int version)
{
	int first_missing = LAST_NUMBER;
	int r = 0;

	for (size_t i = sizeof(calls) / sizeof(*calls); i-- > 0 && calls[i].version > version;)
		first_missing = calls[i].first_number;
	for (int number = first_missing; r == 0 && number <= LAST_NUMBER; number++)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), number, 0);
	for (size_t i = 0; r == 0 && i < sizeof(flags) / sizeof(*flags); i++)
		if (flags[i].version > version)
			r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(flags[i].error), flags[i].call,
					     1,
					     SCMP_CMP(flags[i].argument, SCMP_CMP_MASKED_EQ,
						      flags[i].mask, flags[i].value));
	return r;
}

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int major;
	int minor;

	/* NOLINTNEXTLINE(cert-err34-c): the tests give the version */
	if (argc < 3 || sscanf(argv[1], "%d.%d", &major, &minor) != 2 ||
	    refuse_later_than(filter, VERSION(major, minor)) < 0 || seccomp_load(filter) < 0) {
		fputs("old-kernel: cannot set the filter\n", stderr);
		return 125;
	}
	execvp(argv[2], argv + 2);
	perror(argv[2]);
	return 127;
}
