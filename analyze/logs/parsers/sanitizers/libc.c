#include "analyze/logs/parsers/sanitizers/libc.h"

#include <fnmatch.h>

#include "analyze/logs/parsers/common/form.h"

/* Those that take or give memory, and so turn up in reports. frame_is_user knows the commonest. */
static const char *const *const functions = LIST_OF(
	"accept", "accept4", "asctime", "atof", "atoi", "atol", "atoll", "backtrace", "bsearch",
	"close", "closedir", "connect", "ctime", "dlclose", "dlopen", "epoll_ctl", "epoll_wait",
	"fclose", "fdopen", "fflush", "fgetc", "fgets", "fmemopen", "fopen", "fopen64", "fputc",
	"freopen", "fscanf", "fseek", "fstat", "ftell", "getaddrinfo", "getc", "getcwd", "getdelim",
	"getenv", "getline", "getpwnam", "getpwuid", "getrandom", "getsockname", "getsockopt",
	"glob", "gmtime", "gmtime_r", "index", "inet_ntop", "inet_pton", "kill", "localtime",
	"localtime_r", "lstat", "malloc_usable_size", "memmem", "memrchr", "mktime", "mmap",
	"munmap", "nanosleep", "open", "opendir", "pclose", "pipe", "poll", "popen", "pread",
	"pread64", "putc", "putchar", "pwrite", "pwrite64", "qsort", "qsort_r", "read", "readdir",
	"readdir64", "readlink", "readv", "realpath", "recv", "recvfrom", "recvmsg", "regcomp",
	"regexec", "regfree", "scandir", "scanf", "scanf_common", "sem_post", "sem_wait", "send",
	"sendmsg", "sendto", "setenv", "setlocale", "sleep", "socket", "sscanf", "stat",
	"strcasestr", "strchrnul", "strcspn", "strftime", "strpbrk", "strptime", "strsep", "strspn",
	"strtod", "strtof", "strtok", "strtok_r", "strtol", "strtoll", "strtoul", "strtoull",
	"time", "usleep", "valloc", "vsscanf", "waitpid", "wcscat", "wcscpy", "wcslen", "wcsncat",
	"wcsncpy", "wcstombs", "write", "writev");

/* glibc's files that hold its inner functions. */
static const char *const *const sources =
	LIST_OF("_itoa.c", "canonicalize.c", "filedoalloc.c", "fileops.c", "genops.c", "iofclose.c",
		"iofopen.c", "msort.c", "opendir.c", "printf_fp.c", "regcomp.c", "regexec.c",
		"regex_internal.c", "strto*_l.c", "tzfile.c", "tzset.c", "v*printf-*.c",
		"vfscanf-internal.c", "dl-*.[ch]");

bool libc_has_function(const char *name)
{
	return name && str_in(name, functions);
}

bool libc_has_source(const struct frame *frame)
{
	if (!frame->file)
		return false;
	for (const char *const *source = sources; *source; source++)
		if (fnmatch(*source, frame->file, 0) == 0)
			return true;
	/* fgets is in iofgets.c. */
	return libc_has_function(frame->function) && strstr(frame->file, frame->function);
}
