#include "capture/console/descriptors.h"

#include <fcntl.h>
#include <poll.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"

#define FIRST 3

static bool is_named_in(const struct strv *words, int fd)
{
	strv_foreach(word, words)
		for (const char *at = word; (at = strstr(at, "/fd/")); at++)
			if (strtol(at + strlen("/fd/"), NULL, 10) == fd)
				return true;
	return false;
}

static struct descriptor describe(const struct record *record, int fd, const struct stat *status)
{
	int access = fcntl(fd, F_GETFL) & O_ACCMODE;
	struct descriptor descriptor = {
		.fd = fd,
		.kind = S_ISREG(status->st_mode)    ? DESCRIPTOR_FILE
			: S_ISFIFO(status->st_mode) ? DESCRIPTOR_PIPE
			: S_ISSOCK(status->st_mode) ? DESCRIPTOR_SOCKET
						    : DESCRIPTOR_DEVICE,
		.is_readable = access != O_WRONLY,
	};

	if (access != O_RDONLY)
		return descriptor;
	descriptor.is_used = is_named_in(&record->argv, fd) || is_named_in(&record->env, fd);
	if (S_ISREG(status->st_mode)) {
		cleanup_free char *link = xasprintf("/proc/self/fd/%d", fd);

		descriptor.path = status->st_nlink > 0 ? file_link_target(link) : NULL;
		descriptor.offset = lseek(fd, 0, SEEK_CUR);
	}
	return descriptor;
}

static void note_if_inherited(struct record *record, int fd)
{
	struct stat status;

	/* All of our own are close-on-exec. */
	if (fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0)
		vec_push(&record->descriptors, describe(record, fd, &status));
}

/* Every recording pays for this, and one poll is far cheaper than listing /proc/self/fd. */
void descriptors_note(struct record *record)
{
	struct pollfd probes[FIRST_HIGH_DESCRIPTOR - FIRST];
	size_t count = ARRAY_SIZE(probes);

	for (size_t i = 0; i < count; i++)
		probes[i] = (struct pollfd){ .fd = FIRST + (int)i };
	/* It refuses more entries than RLIMIT_NOFILE. */
	while (count > 0 && poll(probes, count, 0) < 0)
		count /= 2;
	for (size_t i = 0; i < count; i++)
		if (!(probes[i].revents & POLLNVAL))
			note_if_inherited(record, probes[i].fd);
}

void descriptors_hand_over(const struct record *record)
{
	vec_foreach(descriptor, &record->descriptors)
		if (descriptor->kind == DESCRIPTOR_PIPE || descriptor->kind == DESCRIPTOR_SOCKET)
			close(descriptor->fd);
}

void descriptors_note_use(struct record *record)
{
	vec_foreach(file, &record->descriptors)
		if (file->kind == DESCRIPTOR_FILE &&
		    (fcntl(file->fd, F_GETFL) & O_ACCMODE) == O_RDONLY &&
		    lseek(file->fd, 0, SEEK_CUR) != file->offset)
			file->is_used = true;
}

void descriptors_note_high(struct record *record)
{
	cleanup_strv struct strv numbers = { 0 };
	long fd;

	dir_list("/proc/self/fd", SIZE_MAX, &numbers, NULL);
	strv_sort_naturally(&numbers);
	strv_foreach(number, &numbers)
		if (parse_long(number, &fd) && fd >= FIRST_HIGH_DESCRIPTOR)
			note_if_inherited(record, (int)fd);
	/* Where a file stood when the run began is lost, unless that was still its start. */
	vec_foreach(descriptor, &record->descriptors) {
		if (descriptor->fd >= FIRST_HIGH_DESCRIPTOR && descriptor->offset > 0) {
			str_replace(&descriptor->path, NULL);
			descriptor->offset = 0;
		}
	}
}
