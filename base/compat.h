/*
 * What gcc 8.5, glibc 2.28, musl or the headers of Linux 4.18 lack. Include this, and use the usual
 * name. Each function stands in for the C library's on every system, so that a program built on a
 * new system runs the same code as one built on an old one.
 *
 * Unless its comment says otherwise, a call fails with ENOSYS on a kernel that lacks it.
 */
#pragma once

/* The system's own declarations must come before the macros that rename them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long result_;                                                                      \
		do                                                                                 \
			result_ = (long)(call);                                                    \
		while (result_ == -1 && errno == EINTR);                                           \
		result_;                                                                           \
	})
#endif

#ifndef W_EXITCODE
#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#endif

/* "SEGV" and "ENOENT", or NULL for a number that has no name. */
#define sigabbrev_np compat_sigabbrev
#define strerrorname_np compat_strerrorname
const char *sigabbrev_np(int number);
const char *strerrorname_np(int code);

#define gettid() ((pid_t)syscall(SYS_gettid))

/* It fills the buffer with `struct dirent`, since file offsets have 64 bits. */
#undef getdents64
#define getdents64(fd, buffer, size) ((ssize_t)syscall(SYS_getdents64, fd, buffer, (size_t)(size)))

#ifndef RENAME_EXCHANGE
#define RENAME_NOREPLACE 1
#define RENAME_EXCHANGE 2
#endif
#define renameat2(from_dir, from, to_dir, to, flags)                                               \
	((int)syscall(SYS_renameat2, from_dir, from, to_dir, to, flags))

#ifndef STATX_BTIME
#include <linux/stat.h>
#endif
#define statx(dir, path, flags, mask, status)                                                      \
	((int)syscall(SYS_statx, dir, path, flags, mask, status))

/* Since Linux 5.1, a new system call has one number on all the architectures that we build for. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_io_uring_setup
#define SYS_io_uring_setup 425
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_mount_setattr
#define SYS_mount_setattr 442
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

/* Works on every kernel. It allocates nothing, so the child of a fork may call it. */
#ifndef CLOSE_RANGE_CLOEXEC
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif
#define close_range compat_close_range
int close_range(unsigned first, unsigned last, int flags);

/* Linux 5.12 */
#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif
#ifndef MOUNT_ATTR_RDONLY
#define MOUNT_ATTR_RDONLY 1
#endif
#define mount_attr compat_mount_attr
struct mount_attr {
	uint64_t attr_set;
	uint64_t attr_clr;
	uint64_t propagation;
	uint64_t userns_fd;
};
#define mount_setattr(dir, path, flags, attributes, size)                                          \
	((int)syscall(SYS_mount_setattr, dir, path, flags, attributes, (size_t)(size)))

/* In <linux/magic.h> from Linux 5.17. */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* The argument of openat2, from Linux 5.6. In <>, gcc 8 would expand the macro `linux`. */
#if __has_include("linux/openat2.h")
#include <linux/openat2.h>
#else
struct open_how {
	uint64_t flags;
	uint64_t mode;
	uint64_t resolve;
};
#endif

/* Seccomp notification came with Linux 5.0, and its flags with 5.5, 5.19 and 6.6. */
#ifndef SECCOMP_RET_USER_NOTIF /* the same test as libseccomp's, which has these too */
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U

struct seccomp_notif {
	uint64_t id;
	uint32_t pid;
	uint32_t flags;
	struct seccomp_data data;
};

struct seccomp_notif_resp {
	uint64_t id;
	int64_t val;
	int32_t error;
	uint32_t flags;
};
#endif
#ifndef SECCOMP_IOCTL_NOTIF_RECV
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, struct seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, struct seccomp_notif_resp)
/* The number that every kernel accepts; later headers corrected its direction. */
#define SECCOMP_IOCTL_NOTIF_ID_VALID _IOR('!', 2, uint64_t)
#endif
#ifndef SECCOMP_USER_NOTIF_FLAG_CONTINUE
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE 1UL
#endif
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS _IOW('!', 4, uint64_t)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif
