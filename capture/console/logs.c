#include "capture/console/logs.h"

#include <glob.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "capture/secret/sink.h"

#define FOLLOW_BYTES (256 * KIB)
#define MOST_MATCHED_LOGS 10000
#define MOST_SANITIZER_LOGS 100
#define SYMBOLS_WINDOW MIB

static void read_tail(int fd, off_t end, char tail[LOG_TAIL_BYTES])
{
	size_t length = (size_t)MIN_OF(end, LOG_TAIL_BYTES);

	memset(tail, 0, LOG_TAIL_BYTES);
	if (pread(fd, tail, length, end - (off_t)length) < 0)
		tail[0] = '\0';
}

static bool is_known(const struct log_files *logs, const char *path)
{
	vec_foreach(log, logs)
		if (str_equal(log->path, path))
			return true;
	return false;
}

void log_files_discover(struct log_files *logs)
{
	strv_foreach(pattern, &logs->globs) {
		glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc && logs->count < MOST_MATCHED_LOGS; i++)
			if (!is_known(logs, found.gl_pathv[i]))
				vec_push(logs,
					 (struct log_file){ .path = xstrdup(found.gl_pathv[i]),
							    .is_match = true,
							    .followed = -1 });
		globfree(&found);
	}
}

static char *quote_for_glob(const char *path)
{
	struct buf quoted = { 0 };

	for (; *path; path++)
		buf_printf(&quoted, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
	return buf_take(&quoted);
}

void log_files_open(struct log_files *logs, const struct strv *paths, const char *cwd)
{
	strv_foreach(path, paths) {
		cleanup_free char *folder = quote_for_glob(cwd);
		cleanup_free char *literal = quote_for_glob(path);

		if (!strpbrk(path, "*?[")) {
			vec_push(logs,
				 (struct log_file){ .path = path_join(cwd, path), .followed = -1 });
			continue;
		}
		/* A name such as test[1].log may also be meant as it stands. */
		strv_push_owned(&logs->globs, path_join(folder, literal));
		strv_push_owned(&logs->globs, path_join(folder, path));
	}
	log_files_discover(logs);
	vec_foreach(log, logs) {
		cleanup_fd int fd = file_open_regular(log->path, NULL);

		log->existed = fd >= 0 && fstat(fd, &log->before) == 0;
		if (log->existed)
			read_tail(fd, log->before.st_size, log->tail);
	}
}

void log_files_release(struct log_files *logs)
{
	vec_foreach(log, logs)
		free(log->path);
	vec_release(logs);
	strv_release(&logs->globs);
}

/* Where the run's part begins: after the old end if it appended. -1 if it wrote nothing. */
static off_t own_part(const struct log_file *log, int fd)
{
	char tail[LOG_TAIL_BYTES];
	struct stat now;

	if (fd < 0 || fstat(fd, &now) < 0 || (log->existed && status_unchanged(&log->before, &now)))
		return -1;
	if (!log->existed || now.st_size <= log->before.st_size)
		return 0;
	read_tail(fd, log->before.st_size, tail);
	return memcmp(tail, log->tail, sizeof(tail)) == 0 ? log->before.st_size : 0;
}

bool log_file_follow(struct log_file *log, struct buf *out)
{
	cleanup_fd int fd = file_open_regular(log->path, NULL);

	if (log->followed < 0)
		log->followed = own_part(log, fd);
	ssize_t got = log->followed < 0 ? 0
					: pread(fd, buf_reserve(out, FOLLOW_BYTES), FOLLOW_BYTES,
						log->followed);

	if (got <= 0)
		return false;
	buf_set_length(out, out->length + (size_t)got);
	log->followed += got;
	return true;
}

static void collect(int fd, off_t offset, const char *name, struct record *record,
		    const struct secrets *secrets)
{
	cleanup_free char *folder = record_path(record, RECORD_LOGS);
	cleanup_free char *path = path_join(folder, name);
	struct stat source;
	struct sink copy;

	mkdir(folder, 0777);
	unlink(path);
	if (sink_open(&copy, path, secrets, NULL) == 0) {
		if (fstat(fd, &source) == 0 && !(source.st_mode & 0044))
			fchmod(copy.fd, 0600);
		sink_copy(&copy, fd, offset, UINT64_MAX);
	}
	if (sink_close(&copy) < 0)
		record_note_cut_log(record, name, copy.failure);
}

/* Artifact stores, and Windows, refuse a name with one of these characters. */
static char *stored_name(size_t number, const char *path)
{
	char *name = xasprintf("%02zu-%.200s", number, path_basename(path));

	for (char *at = name; *at; at++)
		if ((unsigned char)*at < ' ' || strchr("\":<>|*?\\", *at))
			*at = '_';
	return name;
}

void log_files_collect(struct log_files *logs, struct record *record, const struct secrets *secrets)
{
	bool lacks_match = logs->globs.count > 0;

	log_files_discover(logs);
	for (size_t i = 0; i < logs->count; i++) {
		const struct log_file *log = &logs->items[i];
		cleanup_free char *name = stored_name(i + 1, log->path);
		cleanup_fd int fd = file_open_regular(log->path, NULL);
		off_t offset = own_part(log, fd);
		struct stat status;

		if (log->is_match && (offset < 0 || fstat(fd, &status) < 0 ||
				      stamp_predates_run(status.st_ctim, record)))
			continue;
		lacks_match &= !log->is_match;
		if (offset >= 0)
			collect(fd, offset, name, record, secrets);
		else
			record_warn(record, "the run wrote nothing to the log %s", log->path);
	}
	if (lacks_match)
		record_warn(record, "the run wrote no log that matches %s", logs->globs.items[1]);
}

/* Such a program reports under its own pid. Other reports beside its own are its neighbours'. */
static bool is_sanitized(const char *program)
{
	cleanup_fd int fd = program ? file_open_regular(program, NULL) : -1;
	cleanup_free char *head = xmalloc(SYMBOLS_WINDOW);
	ssize_t got = fd < 0 ? 0 : pread(fd, head, SYMBOLS_WINDOW, 0);

	return got > 0 && head[0] == '\x7f' &&
	       (memmem(head, (size_t)got, "san.so", 6) ||
		memmem(head, (size_t)got, "__sanitizer_", 12));
}

/* A sanitizer appends ".PID" to the prefix, or ".PROGRAM.PID". Returns how many it collected. */
static size_t collect_with_prefix(const char *prefix, pid_t test, size_t count,
				  struct record *record, const struct secrets *secrets)
{
	cleanup_free char *folder = path_dirname(prefix);
	cleanup_free char *stem = xasprintf("%s.", path_basename(prefix));
	cleanup_strv struct strv names = { 0 };

	dir_list(folder, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		long pid;

		if (!str_starts(name, stem) || !parse_long(strrchr(name, '.') + 1, &pid) ||
		    pid < test)
			continue;
		cleanup_free char *path = path_join(folder, name);
		cleanup_fd int fd = file_open_regular(path, NULL);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0 ||
		    stamp_predates_run(status.st_ctim, record) || count >= MOST_SANITIZER_LOGS ||
		    (pid != test && is_sanitized(record->program.path)))
			continue;
		cleanup_free char *kept_name = xasprintf("sanitizer-%03zu.log", ++count);

		collect(fd, 0, kept_name, record, secrets);
	}
	return count;
}

void sanitizer_logs_collect(const struct strv *env, const char *cwd, pid_t test,
			    struct record *record, const struct secrets *secrets)
{
	cleanup_strv struct strv prefixes = { 0 };
	size_t count = 0;

	strv_foreach(entry, env) {
		const char *value =
			strstr(entry, "SAN_OPTIONS=") ? strstr(entry, "log_path=") : NULL;

		if (!value)
			continue;
		value += strlen("log_path=");
		bool quoted = *value == '"' || *value == '\'';
		cleanup_free char *prefix = xstrndup(
			value + quoted, strcspn(value + quoted, quoted ? "\"'" : ":, \t\n"));
		cleanup_free char *path = path_join(cwd, prefix);

		strv_push_unique(&prefixes, path);
	}
	strv_foreach(prefix, &prefixes)
		count = collect_with_prefix(prefix, test, count, record, secrets);
}
