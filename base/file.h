/* Reading, writing and publishing whole files. Every descriptor is close-on-exec. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* These retry after a signal, and fd_write_all waits out EAGAIN. They return -errno. */
ssize_t fd_read(int fd, void *bytes, size_t length);
int fd_write_all(int fd, const void *bytes, size_t length);
/* Raises this process's limit on descriptors as far as its hard limit allows. */
void fd_raise_limit(void);
/* Appends all that is left to read. More than `limit` bytes is -EFBIG. */
int fd_read_all(int fd, size_t limit, struct buf *out);
/* Copies from one offset to the other until the end, sharing blocks where the disk can. */
int fd_copy(int from, int to);

/* Lets go of what a standard stream leads to. Its number stays taken, by /dev/null. */
void fd_make_null(int fd);

/* Opens a regular file for reading, without ever waiting on a FIFO. Returns the descriptor. */
int file_open_regular(const char *path, struct error *err);
int file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* The first line of a small file such as a sysctl, or NULL. */
char *file_first_line(const char *path);
/* Where a symbolic link points, or NULL. */
char *file_link_target(const char *path);

/* Creates or truncates. The mode follows the umask. */
int file_write(const char *path, const void *bytes, size_t length, struct error *err);
/* Refuses early what file_write would, where the contents take long to make. */
int file_check_writable(const char *path, struct error *err);
/* Writes a sibling and renames it, so that a reader sees the old contents or the new. */
int file_publish(const char *path, const void *bytes, size_t length, struct error *err);
/* A cheap one may be found empty after a power cut. */
enum durability {
	DURABILITY_USUAL,
	DURABILITY_CHEAP
};
int file_publish_as(const char *path, const void *bytes, size_t length, enum durability durability,
		    struct error *err);
/* As file_publish, for contents that `produce` writes to a descriptor. That returns -errno. */
int file_publish_by(const char *path, int (*produce)(int fd, const void *data), const void *data,
		    struct error *err);
/* A name beside `path` that no other process, on any host, is using. */
ALLOCATES char *file_temporary_sibling(const char *path);
/* `to` must not exist. */
int file_copy(const char *from, const char *to, mode_t mode, struct error *err);

/* True also for a dangling link. */
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_directory(const char *path);
