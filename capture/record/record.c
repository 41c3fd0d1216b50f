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
#include "capture/record/settings.h"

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
	static const char *const published[] = { RECORD_JSON, RECORD_MANIFEST, RECORD_CONFIG };
	cleanup_free char *log = path_join(dir, RECORD_LOG);
	cleanup_free char *files = path_join(dir, RECORD_FILES);
	cleanup_fd int fd = file_open_regular(log, NULL);

	if (fd < 0 || is_locked(fd))
		return;
	array_foreach(name, published)
		remove_temporary_files(dir, *name);
	remove_temporary_files(files, "");
}

void record_copy(struct record *to, const struct record *from)
{
	*to = (struct record){
		.dir = xstrdup_or_null(from->dir),
		.state = from->state,
		.legacy = from->legacy,
		.name = xstrdup_or_null(from->name),
		.cwd = xstrdup_or_null(from->cwd),
		.workspace = xstrdup_or_null(from->workspace),
		.commit = xstrdup_or_null(from->commit),
		.program = { .path = xstrdup_or_null(from->program.path),
			     .build_id = xstrdup_or_null(from->program.build_id),
			     .digest = from->program.digest },
		.conditions = json_deep_copy(from->conditions),
		.started_ns = from->started_ns,
		.duration = from->duration,
		.outcome = from->outcome,
		.relocated_from = xstrdup_or_null(from->relocated_from),
		.relocated_to = xstrdup_or_null(from->relocated_to),
		.extra = json_deep_copy(from->extra),
		.has_manifest = from->has_manifest,
	};
	strv_extend(&to->labels, &from->labels);
	strv_extend(&to->argv, &from->argv);
	strv_extend(&to->env, &from->env);
	settings_copy(&to->settings, &from->settings);
	manifest_copy(&to->manifest, &from->manifest);
}

void record_release(struct record *record)
{
	free(record->dir);
	free(record->name);
	free(record->cwd);
	free(record->workspace);
	free(record->commit);
	free(record->conditions_text);
	free(record->program.path);
	free(record->program.build_id);
	free(record->relocated_from);
	free(record->relocated_to);
	strv_release(&record->labels);
	strv_release(&record->argv);
	strv_release(&record->env);
	json_decref(record->conditions);
	json_decref(record->extra);
	settings_release(&record->settings);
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

void record_list_logs(const struct record *record, struct strv *paths)
{
	cleanup_free char *folder = record_path(record, RECORD_LOGS);
	cleanup_strv struct strv names = { 0 };

	strv_push_owned(paths, record_path(record, RECORD_LOG));
	if (!record->legacy)
		dir_list(folder, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names)
		strv_push_owned(paths, path_join(folder, name));
}

bool record_was_edited(const struct record *record, const char *name)
{
	const json_t *note = json_object_get(record->extra, name);

	return note &&
	       !lines_match(str_equal(name, RECORD_ARGS) ? &record->argv : &record->env, note);
}

void record_warn(struct record *record, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *text = xvasprintf(format, arguments);
	va_end(arguments);

	if (!json_is_array(json_object_get(record->extra, "warnings")))
		json_set(record->extra, "warnings", json_array());
	json_append(json_object_get(record->extra, "warnings"), json_text(text));
}

void record_note_cut_log(struct record *record, const char *name, int code)
{
	record_warn(record, "the log %s is cut short: %s", name, strerror(code));
	json_set(record->extra, RECORD_CUT_SHORT, json_text(strerror(code)));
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
