#include "capture/keep/origin.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/path.h"

/*
 * Since Linux 6.13, a file whose times were just read gets a fine-grained stamp on its next change,
 * and no later stamp is older. That makes a sharp line between before and during. Older kernels
 * stamp a whole tick alike, which shows as a stamp that did not advance.
 */
void timeline_mark_start(struct record *record, int fd)
{
	struct stat created;
	struct stat touched;

	if (fstat(fd, &created) < 0 || futimens(fd, NULL) < 0 || fstat(fd, &touched) < 0) {
		record->started_ns = clock_wall_ns();
		return;
	}
	record->started_ns = timespec_to_ns(touched.st_ctim);
	record->start_is_exact = record->started_ns > timespec_to_ns(created.st_ctim);
}

void timeline_mark_end(struct record *record, int fd)
{
	struct stat touched;

	if (futimens(fd, NULL) < 0 || fstat(fd, &touched) < 0)
		return;
	record->ended_ns = timespec_to_ns(touched.st_ctim);
	/* One more stamp, so that no change after the run bears the time of its end. */
	futimens(fd, NULL);
}

struct timeline timeline_of(const struct snapshot *snapshot)
{
	const struct record *record = snapshot->record;
	double margin = record->outcome.ending == ENDING_KILLED ? RECORD_HEARTBEAT_SECONDS : 0;
	double lasted = MIN_OF(record->duration + margin, 1e9);
	struct timeline timeline = { .start = record->started_ns,
				     .end = record->ended_ns,
				     .start_is_exact = record->start_is_exact };
	const char *at = buf_str(&snapshot->listing);
	const char *end = at + snapshot->listing.length;

	if (timeline.end == 0 &&
	    __builtin_add_overflow(timeline.start, (int64_t)(MAX_OF(0, lasted) * 1e9),
				   &timeline.end))
		timeline.end = INT64_MAX;
	for (; at < end; at++) {
		const char *folder = at;

		map_add(&timeline.listed, folder, NULL);
		for (at += strlen(at) + 1; at < end && *at; at += strlen(at) + 1) {
			cleanup_free char *path = path_join(folder, at);

			if (folder[0] == '/' && path_is_clean(path))
				map_add(&timeline.existed, path, NULL);
		}
	}
	return timeline;
}

void timeline_release(struct timeline *timeline)
{
	map_release(&timeline->listed);
	map_release(&timeline->existed);
}

/* 0 where the file system does not know. */
static int64_t birth_time(const char *path)
{
	struct statx status;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) < 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return timespec_to_ns(
		(struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec });
}

enum origin timeline_origin(const struct timeline *timeline, const char *path, struct stat *status)
{
	cleanup_free char *folder = path_dirname(path);

	if (lstat(path, status) < 0)
		return ORIGIN_MISSING;
	int64_t changed = timespec_to_ns(status->st_ctim);
	bool was_listed = map_find(&timeline->listed, folder);

	if (changed < timeline->start)
		return ORIGIN_BEFORE;
	if (was_listed && !map_find(&timeline->existed, path))
		return ORIGIN_CREATED;

	int64_t born = was_listed ? 0 : birth_time(path);
	bool in_first_tick =
		!timeline->start_is_exact && (born ? born : changed) == timeline->start;

	if (born > timeline->end)
		return ORIGIN_LATER;
	if (born >= timeline->start && !in_first_tick)
		return ORIGIN_CREATED;
	/* A folder changes whenever one of its names does. */
	if (S_ISDIR(status->st_mode))
		return ORIGIN_BEFORE;
	if (changed > timeline->end)
		return ORIGIN_LATER;
	return !timeline->start_is_exact && changed == timeline->start ? ORIGIN_UNCERTAIN
								       : ORIGIN_CHANGED;
}
