#include "capture/trace/trap.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "base/compat.h"
#include "base/path.h"
#include "base/text.h"

/* The kernel's own request to start a call afresh, whatever the thread's signal handlers say. */
#define ERESTARTNOINTR 513
/* Pages are never smaller, so a read within such a block cannot fail halfway. */
#define BLOCK 4096
#define USUAL_PATH_LENGTH 256

bool trap_receive(int listener, struct trap *trap, uint32_t *ret_arch, int *ret_number)
{
	struct seccomp_notif notice = { 0 };

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
		return false;
	trap->listener = listener;
	trap->id = notice.id;
	trap->answered = false;
	trap->process_dir = -1;
	trap->tid = (pid_t)notice.pid;
	trap->address = notice.data.instruction_pointer;
	memcpy(trap->arguments, notice.data.args, sizeof(trap->arguments));
	*ret_arch = notice.data.arch;
	*ret_number = notice.data.nr;
	return true;
}

/* A failure to send means that the thread was killed or interrupted meanwhile, which is routine. */
static void answer(struct trap *trap, struct seccomp_notif_resp response)
{
	response.id = trap->id;
	TEMP_FAILURE_RETRY(ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_SEND, &response));
	trap->answered = true;
}

void trap_continue(struct trap *trap)
{
	answer(trap, (struct seccomp_notif_resp){ .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

void trap_return(struct trap *trap, int64_t value)
{
	answer(trap, (struct seccomp_notif_resp){ .val = value });
}

void trap_fail(struct trap *trap, int code)
{
	answer(trap, (struct seccomp_notif_resp){ .error = -code });
}

void trap_restart(struct trap *trap)
{
	trap_fail(trap, ERESTARTNOINTR);
}

bool trap_is_live(const struct trap *trap)
{
	return TEMP_FAILURE_RETRY(ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &trap->id)) ==
	       0;
}

static struct iovec remote(uint64_t address, size_t length)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
	return (struct iovec){ (void *)(uintptr_t)address, length };
}

bool trap_read(const struct trap *trap, uint64_t address, void *bytes, size_t length)
{
	struct iovec here = { bytes, length };
	struct iovec there = remote(address, length);

	return process_vm_readv(trap->tid, &here, 1, &there, 1, 0) == (ssize_t)length;
}

bool trap_write(const struct trap *trap, uint64_t address, const void *bytes, size_t length)
{
	struct iovec here = { (void *)bytes, length };
	struct iovec there = remote(address, length);

	return trap_is_live(trap) &&
	       process_vm_writev(trap->tid, &here, 1, &there, 1, 0) == (ssize_t)length;
}

static bool read_string(const struct trap *trap, uint64_t address, char text[PATH_MAX])
{
	for (size_t length = 0; length < PATH_MAX;) {
		size_t wanted = length == 0 ? USUAL_PATH_LENGTH : PATH_MAX - length;
		size_t chunk = MIN_OF(wanted, BLOCK - (address + length) % BLOCK);

		if (!trap_read(trap, address + length, text + length, chunk))
			return false;
		if (memchr(text + length, '\0', chunk))
			return true;
		length += chunk;
	}
	errno = ENAMETOOLONG;
	return false;
}

bool trap_descriptor_path(const struct trap *trap, int fd, char path[PATH_MAX])
{
	char name[24] = "cwd";
	char link[64];

	if (fd != AT_FDCWD)
		snprintf(name, sizeof(name), "fd/%d", fd);
	ssize_t length = trap->process_dir < 0
				 ? -1
				 : readlinkat(trap->process_dir, name, path, PATH_MAX - 1);

	/* The open folder is dead if a new thread has been given the same id. */
	if (length < 0) {
		snprintf(link, sizeof(link), "/proc/%d/%s", trap->tid, name);
		length = readlink(link, path, PATH_MAX - 1);
	}
	if (length < 0)
		return false;
	path[length] = '\0';
	return true;
}

bool trap_path(const struct trap *trap, int dirfd, uint64_t address, char path[PATH_MAX])
{
	char given[PATH_MAX] = "";

	if (address && !read_string(trap, address, given))
		return false;
	/* Bazel and others spell the working directory so; here it would mean our own. */
	const char *under_cwd = str_after(given, "/proc/self/cwd/");
	const char *name = under_cwd ? under_cwd : given;

	if (name[0] == '/') {
		memcpy(path, name, strlen(name) + 1);
		return true;
	}
	if (!trap_descriptor_path(trap, under_cwd ? AT_FDCWD : dirfd, path))
		return false;
	size_t length = strlen(path);

	if (length + 1 + strlen(name) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return false;
	}
	if (name[0] && length > 1)
		path[length++] = '/';
	memcpy(path + length, name, strlen(name) + 1);
	return true;
}

bool trap_socket_path(const struct trap *trap, uint64_t address, size_t length, char path[PATH_MAX])
{
	/* The name may fill the address, and then lacks its NUL. */
	union {
		struct sockaddr_un address;
		char bytes[sizeof(struct sockaddr_un) + 1];
	} given = { .bytes = { 0 } };
	const char *name = given.bytes + offsetof(struct sockaddr_un, sun_path);
	char cwd[PATH_MAX];

	path[0] = '\0';
	if (address && !trap_read(trap, address, &given, MIN_OF(length, sizeof(given.address))))
		return false;
	if (given.address.sun_family != AF_UNIX || !name[0])
		return true;
	if (!trap_descriptor_path(trap, AT_FDCWD, cwd))
		return false;
	cleanup_free char *joined = path_join(cwd, name);

	return memccpy(path, joined, '\0', PATH_MAX);
}
