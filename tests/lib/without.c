/*
 * usage: without CALL,CALL... COMMAND...
 * Runs COMMAND with these system calls refused, as a container's seccomp profile would.
 */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3)
		return 125;
	for (const char *call; (call = strsep(&argv[1], ","));)
		if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM),
				     seccomp_syscall_resolve_name(call), 0) < 0)
			return 125;
	if (seccomp_load(filter) < 0)
		return 125;
	execvp(argv[2], argv + 2);
	return 127;
}
