#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/path.h"

#define CHUNK (64 * KIB)

ssize_t fd_read(int fd, void *bytes, size_t length)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes, length));

	return got < 0 ? error_result(errno) : got;
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
	for (const char *at = bytes; length > 0;) {
		ssize_t written = write(fd, at, length);

		if (written >= 0) {
			at += written;
			length -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return error_result(errno);
		}
	}
	return 0;
}

void fd_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int fd_read_all(int fd, size_t limit, struct buf *out)
{
	for (size_t total = 0;;) {
		size_t room = MAX_OF(4 * KIB, total);
		ssize_t got = fd_read(fd, buf_reserve(out, room), room);

		if (got <= 0)
			return (int)got;
		buf_set_length(out, out->length + (size_t)got);
		total += (size_t)got;
		if (total > limit)
			return -EFBIG;
	}
}

int fd_copy(int from, int to)
{
	ssize_t got;

	while (copy_file_range(from, NULL, to, NULL, 1024 * MIB, 0) > 0)
		continue;
	/* Whatever the kernel would not copy, and the end of file that confirms it. */
	cleanup_free char *chunk = xmalloc(CHUNK);

	while ((got = fd_read(from, chunk, CHUNK)) > 0) {
		int r = fd_write_all(to, chunk, (size_t)got);

		if (r < 0)
			return r;
	}
	return (int)got;
}

void fd_make_null(int fd)
{
	cleanup_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, fd);
}

int file_open_regular(const char *path, struct error *err)
{
	cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_set(err, errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_say(err, S_ISDIR(status.st_mode) ? EISDIR : EINVAL,
				 "cannot read %s: it is not a regular file", path);
	return take_fd(&fd);
}

int file_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
	cleanup_fd int fd = file_open_regular(path, err);
	struct stat status;

	if (fd < 0)
		return fd;
	bool too_big = fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit;
	int r = too_big ? -EFBIG : fd_read_all(fd, limit, out);

	if (r == -EFBIG)
		return error_say(err, EFBIG, "%s is over the limit of %zu KiB", path, limit / KIB);
	return r < 0 ? error_set(err, -r, "cannot read %s", path) : 0;
}

char *file_first_line(const char *path)
{
	cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[PATH_MAX];
	ssize_t got = fd < 0 ? -1 : fd_read(fd, line, sizeof(line) - 1);

	if (got <= 0)
		return NULL;
	line[got] = '\0';
	return xstrndup(line, strcspn(line, "\r\n"));
}

char *file_link_target(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length < 0 ? NULL : xstrndup(target, (size_t)length);
}

/* NFS reports a full disk only on close. */
static int close_written(int fd, int result)
{
	return close(fd) < 0 && result == 0 ? error_result(errno) : result;
}

static int write_new(const char *path, const void *bytes, size_t length)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	return fd < 0 ? error_result(errno) : close_written(fd, fd_write_all(fd, bytes, length));
}

int file_write(const char *path, const void *bytes, size_t length, struct error *err)
{
	int r = write_new(path, bytes, length);

	return r < 0 ? error_set(err, -r, "cannot write %s", path) : 0;
}

char *file_temporary_sibling(const char *path)
{
	return xasprintf("%s.%d-%" PRIx64 ".tmp", path, getpid(), (uint64_t)clock_wall_ns());
}

/* ext4 writes a file out at once when it is renamed over another, but not when the two are swapped.
 */
static int put_in_place(const char *temporary, const char *path, enum durability durability)
{
	if (durability == DURABILITY_CHEAP &&
	    renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
		return unlink(temporary);
	return rename(temporary, path);
}

/* `r` says how the writing of `temporary` went. */
static int finish_publishing(const char *temporary, int r, const char *path,
			     enum durability durability, struct error *err)
{
	if (r == 0 && put_in_place(temporary, path, durability) < 0)
		r = -errno;
	if (r == 0)
		return 0;
	unlink(temporary);
	return error_set(err, -r, "cannot write %s", path);
}

int file_publish_as(const char *path, const void *bytes, size_t length, enum durability durability,
		    struct error *err)
{
	cleanup_free char *temporary = file_temporary_sibling(path);

	return finish_publishing(temporary, write_new(temporary, bytes, length), path, durability,
				 err);
}

int file_publish_by(const char *path, int (*produce)(int fd, const void *data), const void *data,
		    struct error *err)
{
	cleanup_free char *temporary = file_temporary_sibling(path);
	int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int r = fd < 0 ? error_result(errno) : close_written(fd, produce(fd, data));

	return finish_publishing(temporary, r, path, DURABILITY_USUAL, err);
}

int file_publish(const char *path, const void *bytes, size_t length, struct error *err)
{
	return file_publish_as(path, bytes, length, DURABILITY_USUAL, err);
}

int file_copy(const char *from, const char *to, mode_t mode, struct error *err)
{
	cleanup_fd int source = file_open_regular(from, err);

	if (source < 0)
		return source;
	int fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return error_set(err, errno, "cannot create %s", to);
	int r = close_written(fd, fd_copy(source, fd));

	if (r == 0)
		return 0;
	unlink(to);
	return error_set(err, -r, "cannot copy %s to %s", from, to);
}

bool file_exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

bool file_is_regular(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int file_check_writable(const char *path, struct error *err)
{
	cleanup_free char *dir = path_dirname(path);

	if (file_is_directory(path))
		return error_set(err, EISDIR, "cannot write %s", path);
	if (access(file_exists(path) ? path : dir, W_OK) < 0)
		return error_set(err, errno, "cannot write %s", path);
	return 0;
}
