#include "replay/core/placeholder_fds.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "capture/console/descriptors.h"

/* `opened` is not close-on-exec. */
static bool move_to(int opened, int fd)
{
	bool moved = opened >= 0 && dup2(opened, fd) >= 0;

	if (opened != fd)
		fd_close(&opened);
	return moved;
}

void placeholder_fds_place(const struct record *record)
{
	static const struct timespec never_read[] = { { 0 }, { .tv_nsec = UTIME_OMIT } };
	cleanup_descriptors struct descriptors descriptors = descriptors_of(record);

	/* Before Linux 5.11 there is only the slow way. */
	if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		for (int fd = 3; fd < FD_SETSIZE; fd++)
			fcntl(fd, F_SETFD, FD_CLOEXEC);
	vec_foreach(descriptor, &descriptors) {
		if (!json_get_bool(descriptor->note, "readable"))
			move_to(open("/dev/null", O_WRONLY), descriptor->fd);
		else if (move_to(memfd_create("stand-in", 0), descriptor->fd))
			futimens(descriptor->fd, never_read);
	}
}

static bool restore_file(const struct descriptor *descriptor, const struct sandbox *sandbox)
{
	cleanup_free char *path = json_get_bytes(descriptor->note, "path");
	const struct entry *entry = path ? manifest_find(&sandbox->record->manifest, path) : NULL;

	if (!json_get_bool(descriptor->note, "used") || !entry ||
	    (!entry_is_kept_file(entry) && entry->role != ROLE_IDENTITY))
		return false;
	cleanup_free char *seen = sandbox_translate(sandbox, path);

	return file_is_regular(seen) && move_to(open(seen, O_RDONLY), descriptor->fd) &&
	       lseek(descriptor->fd, json_get_integer(descriptor->note, "offset"), SEEK_SET) >= 0;
}

void placeholder_fds_restore_files(struct record *record, const struct sandbox *sandbox)
{
	cleanup_descriptors struct descriptors descriptors = descriptors_of(record);

	vec_foreach(descriptor, &descriptors)
		json_set(descriptor->note, "restored",
			 json_boolean(restore_file(descriptor, sandbox)));
}

/* Even a read that gets nothing sets the access time, also through /dev/fd. */
void placeholder_fds_note_use(struct record *record)
{
	cleanup_descriptors struct descriptors descriptors = descriptors_of(record);
	struct stat status;

	vec_foreach(descriptor, &descriptors)
		if (json_get_bool(descriptor->note, "readable") &&
		    fstat(descriptor->fd, &status) == 0 && status.st_atime != 0)
			json_set(descriptor->note, "used", json_true());
}
