#include "capture/console/descriptors.h"

#include <fcntl.h>
#include <poll.h>

#include "base/file.h"
#include "base/text.h"

#define KEY "descriptors"
#define FIRST 3
/* Shells give out 3 to 63. */
#define PAST_LAST 64

static bool is_named_in(const struct strv *words, int fd)
{
	strv_foreach(word, words)
		for (const char *at = word; (at = strstr(at, "/fd/")); at++)
			if (strtol(at + strlen("/fd/"), NULL, 10) == fd)
				return true;
	return false;
}

static json_t *describe(const struct record *record, int fd, const struct stat *status)
{
	int access = fcntl(fd, F_GETFL) & O_ACCMODE;
	json_t *note = json_pack("{s:s, s:b}", "kind",
				 S_ISREG(status->st_mode)    ? "file"
				 : S_ISFIFO(status->st_mode) ? "pipe"
				 : S_ISSOCK(status->st_mode) ? "socket"
							     : "device",
				 "readable", access != O_WRONLY);

	if (access != O_RDONLY)
		return note;
	if (is_named_in(&record->argv, fd) || is_named_in(&record->env, fd))
		json_set(note, "used", json_true());
	if (S_ISREG(status->st_mode)) {
		cleanup_free char *link = xasprintf("/proc/self/fd/%d", fd);
		cleanup_free char *path = status->st_nlink > 0 ? file_link_target(link) : NULL;

		json_set_bytes(note, "path", path);
		json_set(note, "offset", json_integer(lseek(fd, 0, SEEK_CUR)));
	}
	return note;
}

/* Every recording pays for this, and one poll is far cheaper than listing /proc/self/fd. */
void descriptors_note(struct record *record)
{
	cleanup_json json_t *notes = json_object();
	struct pollfd probes[PAST_LAST - FIRST];
	size_t count = ARRAY_SIZE(probes);
	struct stat status;

	for (size_t i = 0; i < count; i++)
		probes[i] = (struct pollfd){ .fd = FIRST + (int)i };
	/* It refuses more entries than RLIMIT_NOFILE. */
	while (count > 0 && poll(probes, count, 0) < 0)
		count /= 2;
	for (size_t i = 0; i < count; i++) {
		int fd = probes[i].fd;

		/* All of our own are close-on-exec. */
		if ((probes[i].revents & POLLNVAL) || fcntl(fd, F_GETFD) != 0 ||
		    fstat(fd, &status) < 0)
			continue;
		cleanup_free char *number = xasprintf("%d", fd);

		json_set(notes, number, describe(record, fd, &status));
	}
	if (json_object_size(notes) > 0)
		json_set(record->extra, KEY, take_ptr(notes));
}

void descriptors_note_use(struct record *record)
{
	cleanup_descriptors struct descriptors descriptors = descriptors_of(record);

	vec_foreach(file, &descriptors)
		if (json_object_get(file->note, "offset") &&
		    lseek(file->fd, 0, SEEK_CUR) != json_get_integer(file->note, "offset"))
			json_set(file->note, "used", json_true());
}

struct descriptors descriptors_of(const struct record *record)
{
	struct descriptors descriptors = { 0 };
	const char *number;
	json_t *note;
	long fd;

	json_object_foreach(json_object_get(record->extra, KEY), number, note)
		if (parse_long(number, &fd) && fd >= FIRST && fd < PAST_LAST &&
		    json_is_object(note))
			vec_push(&descriptors, (struct descriptor){ (int)fd, note });
	return descriptors;
}

void descriptors_release(struct descriptors *descriptors)
{
	vec_release(descriptors);
}
