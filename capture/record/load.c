/* Reading a record from disk. Declared in record.h. */
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/lines.h"
#include "capture/record/record.h"
#include "capture/record/results.h"
#include "capture/record/run_json.h"

#define COMMAND_LIMIT (16 * MIB)
#define RUN_JSON_LIMIT (16 * MIB)

#define REMEDY "copy the whole record again, or record the run anew"

static int load_lines(const struct record *record, const char *name, struct strv *lines,
		      const struct lines_note *note, struct error *err)
{
	cleanup_free char *path = record_path(record, name);
	cleanup_buf struct buf text = { 0 };
	int r = file_read(path, COMMAND_LIMIT, &text, err);

	if (r < 0)
		return r;
	r = lines_decode(&text, note, lines, err);
	return r < 0 ? error_wrap(err, r, "%s", name) : 0;
}

static int load_legacy_status(struct record *record, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_STATUS);
	cleanup_free char *line = file_first_line(path);
	long status;

	if (!line)
		return 0;
	cleanup_free char *number = str_trimmed(line + utf8_bom_length(line, strlen(line)));

	if (!parse_long(number, &status) || status < 0 || status > 255)
		return error_say(err, EBADMSG, RECORD_STATUS " holds '%.40s', not an exit status",
				 line);
	record->outcome = outcome_from_shell_status((int)status);
	return 0;
}

static int load_legacy(struct record *record, struct error *err)
{
	cleanup_free char *env = record_path(record, RECORD_ENV);
	cleanup_free char *resolved = path_resolve(record->dir);

	/* Replaying it as a legacy record would quietly swap its environment for the caller's. */
	if (file_exists(env))
		return error_say(err, EBADMSG,
				 "it is cut short: it has " RECORD_ENV " but no " RECORD_JSON);
	record->legacy = true;
	record->state = RECORD_SEALED;
	record->name = xstrdup(path_basename(resolved));
	return load_legacy_status(record, err);
}

/* Until it ends, a run's only clock is its console, which the recorder touches every second. */
static void date_from_log(struct record *record, const struct stat *log)
{
	int64_t last_sign = timespec_to_ns(log->st_mtim);

	if (record->legacy)
		record->started_ns = last_sign;
	if (record->state != RECORD_RUNNING)
		return;
	record->duration = MAX_OF(0, ((double)last_sign - (double)record->started_ns) / 1e9);
	if (!record_is_live(record))
		record->outcome = (struct outcome){ .ending = ENDING_KILLED, .status = 128 + 9 };
}

static int load_parts(struct record *record, struct error *err)
{
	cleanup_free char *json_path = record_path(record, RECORD_JSON);
	cleanup_free char *log_path = record_path(record, RECORD_LOG);
	cleanup_json json_t *json = NULL;
	cleanup_strv struct strv logs = { 0 };
	struct stat log;
	int r = json_read_file(json_path, RUN_JSON_LIMIT, &json, err);

	if (r == 0)
		r = run_json_parse(json, record, err);
	else if (r == -ENOENT)
		r = load_legacy(record, err);
	if (r == 0)
		r = load_lines(record, RECORD_ARGS, &record->argv, &record->argv_note, err);
	if (r == 0 && !record->legacy)
		r = load_lines(record, RECORD_ENV, &record->env, &record->env_note, err);
	/* The failure may stand in one of these logs, so a record is not judged without them. */
	if (r == 0)
		r = record_list_further_logs(record, &logs, err);
	if (r < 0)
		return r;
	if (record->argv.count == 0 || (!*record->argv.items[0] && record->legacy))
		return error_say(err, EBADMSG, RECORD_ARGS " is empty, so it names no command");
	if (stat(log_path, &log) < 0)
		return error_set(err, errno, "cannot read %s", log_path);
	if (!record->name)
		record->name = xstrdup(path_basename(record->argv.items[0]));
	date_from_log(record, &log);
	return 0;
}

static int check_folder(const char *dir, struct error *err)
{
	if (access(dir, F_OK) < 0)
		return error_say(
			err, errno,
			"cannot open the record %s: %s; name a folder that 'refail record' wrote",
			dir, strerror(errno));
	if (file_is_directory(dir) && access(dir, X_OK) < 0)
		return error_say(err, errno,
				 "cannot open the record %s: %s; ask its owner for access", dir,
				 strerror(errno));
	if (!record_exists(dir))
		return error_say(err, ENOENT,
				 "%s is not a record: it holds no " RECORD_ARGS
				 "; name a folder that 'refail record' wrote",
				 dir);
	return 0;
}

int record_load(const char *dir, struct record *ret, struct error *err)
{
	cleanup_record struct record record = {
		.dir = xstrdup(dir),
		.conditions = json_object(),
	};
	struct error cause;
	int r = check_folder(dir, err);

	if (r < 0)
		return r;
	r = load_parts(&record, &cause);
	if (r == -ENOTSUP)
		return error_say(err, ENOTSUP, "cannot read the record %s: %s", dir, cause.message);
	if (r < 0)
		return error_say(err, -r, "cannot read the record %s: %s; " REMEDY, dir,
				 cause.message);
	*ret = record;
	record = (struct record){ 0 };
	return 0;
}

int record_load_manifest(struct record *record, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_MANIFEST);
	struct error cause;

	if (record->has_manifest || !record->manifest_totals.file)
		return 0;
	int r = manifest_read(path, &record->manifest, &cause);

	if (r < 0)
		return error_say(err, -r, "cannot read the manifest of %s: %s; " REMEDY,
				 record->dir, cause.message);
	record->has_manifest = true;
	return 0;
}

json_t *record_latest_replay(const struct record *record)
{
	cleanup_free char *dir = record_path(record, RECORD_REPLAYS);
	cleanup_strv struct strv names = { 0 };
	cleanup_free char *report = NULL;
	long latest = 0;
	long number;

	dir_list(dir, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = xasprintf("%s/%s/" RECORD_REPORT, dir, name);

		if (parse_long(name, &number) && number > latest && file_exists(path)) {
			str_replace(&report, xasprintf(RECORD_REPLAYS "/%s/" RECORD_REPORT, name));
			latest = number;
		}
	}
	return report ? result_read(record->dir, report) : NULL;
}
