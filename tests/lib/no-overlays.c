/* A preloaded library under which no overlay can be mounted, as before Linux 5.11. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int mount(const char *source, const char *target, const char *type, unsigned long flags,
	  const void *options);

int mount(const char *source, const char *target, const char *type, unsigned long flags,
	  const void *options)
{
	if (!type || strcmp(type, "overlay") != 0)
		return (int)syscall(SYS_mount, source, target, type, flags, options);
	errno = EINVAL;
	return -1;
}
