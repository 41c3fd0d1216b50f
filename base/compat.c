#include "base/compat.h"

#include <sys/resource.h>

#include "base/macros.h"

#define SIGNAL(name) [SIG##name] = #name
#define ERROR(name) [name] = #name

/* clang-format off */
static const char *const signal_names[] = {
	SIGNAL(HUP), SIGNAL(INT), SIGNAL(QUIT), SIGNAL(ILL), SIGNAL(TRAP), SIGNAL(ABRT),
	SIGNAL(BUS), SIGNAL(FPE), SIGNAL(KILL), SIGNAL(USR1), SIGNAL(SEGV), SIGNAL(USR2),
	SIGNAL(PIPE), SIGNAL(ALRM), SIGNAL(TERM), SIGNAL(STKFLT), SIGNAL(CHLD), SIGNAL(CONT),
	SIGNAL(STOP), SIGNAL(TSTP), SIGNAL(TTIN), SIGNAL(TTOU), SIGNAL(URG), SIGNAL(XCPU),
	SIGNAL(XFSZ), SIGNAL(VTALRM), SIGNAL(PROF), SIGNAL(WINCH), SIGNAL(POLL), SIGNAL(PWR),
	SIGNAL(SYS),
};

static const char *const error_names[] = {
	ERROR(EPERM), ERROR(ENOENT), ERROR(ESRCH), ERROR(EINTR), ERROR(EIO), ERROR(ENXIO),
	ERROR(E2BIG), ERROR(ENOEXEC), ERROR(EBADF), ERROR(ECHILD), ERROR(EAGAIN), ERROR(ENOMEM),
	ERROR(EACCES), ERROR(EFAULT), ERROR(ENOTBLK), ERROR(EBUSY), ERROR(EEXIST), ERROR(EXDEV),
	ERROR(ENODEV), ERROR(ENOTDIR), ERROR(EISDIR), ERROR(EINVAL), ERROR(ENFILE), ERROR(EMFILE),
	ERROR(ENOTTY), ERROR(ETXTBSY), ERROR(EFBIG), ERROR(ENOSPC), ERROR(ESPIPE), ERROR(EROFS),
	ERROR(EMLINK), ERROR(EPIPE), ERROR(EDOM), ERROR(ERANGE), ERROR(EDEADLK),
	ERROR(ENAMETOOLONG), ERROR(ENOLCK), ERROR(ENOSYS), ERROR(ENOTEMPTY), ERROR(ELOOP),
	ERROR(ENOMSG), ERROR(EIDRM), ERROR(ECHRNG), ERROR(EL2NSYNC), ERROR(EL3HLT), ERROR(EL3RST),
	ERROR(ELNRNG), ERROR(EUNATCH), ERROR(ENOCSI), ERROR(EL2HLT), ERROR(EBADE), ERROR(EBADR),
	ERROR(EXFULL), ERROR(ENOANO), ERROR(EBADRQC), ERROR(EBADSLT), ERROR(EBFONT),
	ERROR(ENOSTR), ERROR(ENODATA), ERROR(ETIME), ERROR(ENOSR), ERROR(ENONET), ERROR(ENOPKG),
	ERROR(EREMOTE), ERROR(ENOLINK), ERROR(EADV), ERROR(ESRMNT), ERROR(ECOMM), ERROR(EPROTO),
	ERROR(EMULTIHOP), ERROR(EDOTDOT), ERROR(EBADMSG), ERROR(EOVERFLOW), ERROR(ENOTUNIQ),
	ERROR(EBADFD), ERROR(EREMCHG), ERROR(ELIBACC), ERROR(ELIBBAD), ERROR(ELIBSCN),
	ERROR(ELIBMAX), ERROR(ELIBEXEC), ERROR(EILSEQ), ERROR(ERESTART), ERROR(ESTRPIPE),
	ERROR(EUSERS), ERROR(ENOTSOCK), ERROR(EDESTADDRREQ), ERROR(EMSGSIZE), ERROR(EPROTOTYPE),
	ERROR(ENOPROTOOPT), ERROR(EPROTONOSUPPORT), ERROR(ESOCKTNOSUPPORT), ERROR(EOPNOTSUPP),
	ERROR(EPFNOSUPPORT), ERROR(EAFNOSUPPORT), ERROR(EADDRINUSE), ERROR(EADDRNOTAVAIL),
	ERROR(ENETDOWN), ERROR(ENETUNREACH), ERROR(ENETRESET), ERROR(ECONNABORTED),
	ERROR(ECONNRESET), ERROR(ENOBUFS), ERROR(EISCONN), ERROR(ENOTCONN), ERROR(ESHUTDOWN),
	ERROR(ETOOMANYREFS), ERROR(ETIMEDOUT), ERROR(ECONNREFUSED), ERROR(EHOSTDOWN),
	ERROR(EHOSTUNREACH), ERROR(EALREADY), ERROR(EINPROGRESS), ERROR(ESTALE), ERROR(EUCLEAN),
	ERROR(ENOTNAM), ERROR(ENAVAIL), ERROR(EISNAM), ERROR(EREMOTEIO), ERROR(EDQUOT),
	ERROR(ENOMEDIUM), ERROR(EMEDIUMTYPE), ERROR(ECANCELED), ERROR(ENOKEY), ERROR(EKEYEXPIRED),
	ERROR(EKEYREVOKED), ERROR(EKEYREJECTED), ERROR(EOWNERDEAD), ERROR(ENOTRECOVERABLE),
	ERROR(ERFKILL), ERROR(EHWPOISON),
};
/* clang-format on */

const char *sigabbrev_np(int number)
{
	return (size_t)number < ARRAY_SIZE(signal_names) ? signal_names[number] : NULL;
}

const char *strerrorname_np(int code)
{
	return (size_t)code < ARRAY_SIZE(error_names) ? error_names[code] : NULL;
}

static void close_one(unsigned fd, int flags)
{
	if (flags & CLOSE_RANGE_CLOEXEC)
		fcntl((int)fd, F_SETFD, FD_CLOEXEC);
	else
		close((int)fd);
}

static bool close_listed(unsigned first, unsigned last, int flags)
{
	cleanup_fd int list = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent) char entries[2 * KIB];
	ssize_t got;

	while ((got = getdents64(list, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < got;) {
			const struct dirent *entry = (const struct dirent *)(entries + at);
			unsigned fd = (unsigned)strtoul(entry->d_name, NULL, 10);

			at += entry->d_reclen;
			if (entry->d_name[0] != '.' && fd >= first && fd <= last && (int)fd != list)
				close_one(fd, flags);
		}
	}
	return got == 0;
}

/* The system call came with Linux 5.9, and CLOSE_RANGE_CLOEXEC with 5.11. */
int close_range(unsigned first, unsigned last, int flags)
{
	struct rlimit limit;

	if (syscall(SYS_close_range, first, last, flags) == 0 || close_listed(first, last, flags))
		return 0;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return -1;
	for (unsigned fd = first; fd <= last && fd < limit.rlim_max; fd++)
		close_one(fd, flags);
	return 0;
}
