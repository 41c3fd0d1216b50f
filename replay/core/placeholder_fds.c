#include "replay/core/placeholder_fds.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/compat.h"
#include "base/file.h"
#include "capture/record/open_set.h"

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

	/* Before Linux 5.11 there is only the slow way. */
	if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		for (int fd = 3; fd < FD_SETSIZE; fd++)
			fcntl(fd, F_SETFD, FD_CLOEXEC);
	/* The recorded run may have had a higher limit. The test is given its own limit later. */
	fd_raise_limit();
	vec_foreach(descriptor, &record->descriptors) {
		if (!descriptor->is_readable)
			move_to(open("/dev/null", O_WRONLY), descriptor->fd);
		else if (move_to(memfd_create("placeholder", 0), descriptor->fd))
			futimens(descriptor->fd, never_read);
	}
}

static bool restore_file(const struct descriptor *descriptor, const struct sandbox *sandbox)
{
	const char *path = descriptor->path;
	const struct entry *entry = path ? manifest_find(&sandbox->record->manifest, path) : NULL;

	if (!descriptor->is_used || !entry ||
	    (!entry_is_kept_file(entry) && entry->role != ROLE_IDENTITY))
		return false;
	cleanup_free char *seen = sandbox_translate(sandbox, path);

	return file_is_regular(seen) && move_to(open(seen, O_RDONLY), descriptor->fd) &&
	       lseek(descriptor->fd, descriptor->offset, SEEK_SET) >= 0;
}

void placeholder_fds_restore_files(struct record *record, const struct sandbox *sandbox)
{
	vec_foreach(descriptor, &record->descriptors) {
		cleanup_free char *leaf = xasprintf(CONDITIONS_OPEN ".%d", descriptor->fd);

		descriptor->is_restored = restore_file(descriptor, sandbox);
		if (fcntl(descriptor->fd, F_GETFD) != 0)
			conditions_set(record->conditions, leaf, NULL);
	}
	open_set_from_conditions(record);
}

/* Even a read that gets nothing sets the access time, also through /dev/fd. */
void placeholder_fds_note_use(struct record *record)
{
	struct stat status;

	vec_foreach(descriptor, &record->descriptors)
		if (descriptor->is_readable && fstat(descriptor->fd, &status) == 0 &&
		    status.st_atime != 0)
			descriptor->is_used = true;
}
