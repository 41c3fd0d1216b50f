#include "capture/record/record.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/lines.h"
#include "capture/record/run_json.h"

/* NFS may show a file's old time for up to a minute. */
#define REMOTE_SILENCE_SECONDS 90

static bool holds(const char *dir, const char *name)
{
	cleanup_free char *path = path_join(dir, name);

	return file_exists(path);
}

bool record_exists(const char *dir)
{
	return holds(dir, RECORD_ARGS) || holds(dir, RECORD_ENV) ||
	       (holds(dir, RECORD_JSON) && holds(dir, RECORD_LOG));
}

static bool is_locked(int log)
{
	return flock(log, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/* The recorder holds a lock on run.log. Locks do not reliably cross hosts, but its heartbeat does.
 */
bool record_is_live(const struct record *record)
{
	cleanup_free char *path = record_path(record, RECORD_LOG);
	cleanup_fd int fd = record->state == RECORD_SEALED ? -1 : file_open_regular(path, NULL);
	const char *there = conditions_get(record->conditions, "host.name");
	char here[256] = "";
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return false;
	if (is_locked(fd))
		return true;
	gethostname(here, sizeof(here) - 1);
	return !str_equal(here, there) && clock_wall_ns() - timespec_to_ns(status.st_mtim) <
						  REMOTE_SILENCE_SECONDS * NS_PER_SECOND;
}

bool stamp_predates_run(struct timespec stamp, const struct record *record)
{
	return timespec_to_ns(stamp) < record->started_ns;
}

static void remove_temporary_files(const char *dir, const char *prefix)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(dir, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(dir, name);

		if (str_starts(name, prefix) && str_ends(name, ".tmp"))
			unlink(path);
	}
}

void record_remove_debris(const char *dir)
{
	static const char *const published[] = { RECORD_JSON, RECORD_MANIFEST, RECORD_CONFIG,
						 RECORD_STABILITY };
	cleanup_free char *log = path_join(dir, RECORD_LOG);
	cleanup_free char *files = path_join(dir, RECORD_FILES);
	cleanup_fd int fd = file_open_regular(log, NULL);
	cleanup_fd int folder = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* `verify` locks the folder while it changes the record. */
	if (fd < 0 || is_locked(fd) ||
	    (flock(folder, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK))
		return;
	array_foreach(name, published)
		remove_temporary_files(dir, *name);
	remove_temporary_files(files, "");
}

void record_copy(struct record *to, const struct record *from)
{
	fields_copy(&record_type, to, from);
	to->manifest = (struct manifest){ 0 };
	manifest_copy(&to->manifest, &from->manifest);
}

void record_release(struct record *record)
{
	fields_release(&record_type, record);
	manifest_release(&record->manifest);
	*record = (struct record){ 0 };
}

char *record_path(const struct record *record, const char *name)
{
	return path_join(record->dir, name);
}

char *record_kept_path(const struct record *record, const struct entry *entry)
{
	if (entry->source)
		return xstrdup(entry->source);
	return xasprintf("%s/" RECORD_FILES "/%s", record->dir, entry->digest.hex);
}

int record_list_further_logs(const struct record *record, struct strv *paths, struct error *err)
{
	cleanup_free char *folder = record_path(record, RECORD_LOGS);
	cleanup_strv struct strv names = { 0 };

	if (record->legacy || !file_exists(folder))
		return 0;
	if (access(folder, X_OK) < 0)
		return error_set(err, errno, "cannot enter %s", folder);
	int r = dir_list(folder, SIZE_MAX, &names, err);

	strv_foreach(name, &names)
		strv_push_owned(paths, path_join(folder, name));
	return r;
}

void record_list_logs(const struct record *record, struct strv *paths)
{
	strv_push_owned(paths, record_path(record, RECORD_LOG));
	record_list_further_logs(record, paths, NULL);
}

void record_read_console_end(const struct record *record, size_t size, struct buf *out)
{
	cleanup_free char *path = record_path(record, RECORD_LOG);
	cleanup_fd int fd = file_open_regular(path, NULL);

	if (fd < 0)
		return;
	/* In a shorter log the seek fails, and the offset stays at the start. */
	lseek(fd, -(off_t)size, SEEK_END);
	fd_read_all(fd, size, out);
}

static uint64_t size_of(const struct record *record, const char *name)
{
	cleanup_free char *path = record_path(record, name);
	struct stat status;

	return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void record_note_sizes(struct record *record)
{
	record->log_size = size_of(record, RECORD_LOG);
	record->input.size = record->input.is_present ? size_of(record, RECORD_STDIN) : 0;
}

bool record_was_edited(const struct record *record, const char *name)
{
	bool is_argv = str_equal(name, RECORD_ARGS);
	const struct lines_note *note = is_argv ? &record->argv_note : &record->env_note;

	return note->is_present && !lines_match(is_argv ? &record->argv : &record->env, note);
}

void record_warn(struct record *record, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	strv_push_owned(&record->warnings, xvasprintf(format, arguments));
	va_end(arguments);
}

void record_note_cut_log(struct record *record, const char *name, int code)
{
	record_warn(record, "the log %s is cut short: %s", name, strerror(code));
	str_replace(&record->log_cut_short, xstrdup(strerror(code)));
}

static void find_below(const char *dir, struct strv *dirs)
{
	cleanup_strv struct strv names = { 0 };

	dir_list(dir, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(dir, name);
		struct stat status;

		if (name[0] == '.')
			continue;
		if (record_exists(child))
			strv_push_owned(dirs, take_ptr(child));
		else if (lstat(child, &status) == 0 && S_ISDIR(status.st_mode))
			find_below(child, dirs);
	}
}

int record_find_all(const char *root, struct strv *dirs, struct error *err)
{
	cleanup_fd int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_set(err, errno, "cannot look for records in %s", root);
	if (record_exists(root))
		strv_push(dirs, root);
	else
		find_below(root, dirs);
	return 0;
}
