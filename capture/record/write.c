/* Writing a record to disk. Declared in record.h. */
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "capture/record/lines.h"
#include "capture/record/record.h"
#include "capture/record/run_json.h"

#define MOST_LEFT_OUT 20

static int write_lines(const struct record *record, const char *name, const struct strv *lines,
		       struct lines_note *note, struct error *err)
{
	cleanup_free char *path = record_path(record, name);
	cleanup_buf struct buf text = { 0 };

	lines_encode(lines, &text, note);
	return file_write(path, text.data, text.length, err);
}

int record_write_command(struct record *record, struct error *err)
{
	/* cmd.env first: cmd.args without it would pass for a legacy record. */
	int r = write_lines(record, RECORD_ENV, &record->env, &record->env_note, err);

	return r < 0 ? r : write_lines(record, RECORD_ARGS, &record->argv, &record->argv_note, err);
}

int record_write_manifest(struct record *record, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_MANIFEST);
	struct manifest_totals *totals = &record->manifest_totals;
	int r = manifest_write(&record->manifest, path, err);

	if (r < 0)
		return r;
	fields_release(&manifest_totals_type, totals);
	*totals = (struct manifest_totals){ .file = xstrdup(RECORD_MANIFEST),
					    .entries = record->manifest.count };
	vec_foreach(entry, &record->manifest) {
		totals->kept_files += entry_is_kept_file(entry);
		totals->kept_bytes += entry_is_kept_file(entry) ? entry->size : 0;
		if (entry_is_left_out(entry) && totals->left_out.count < MOST_LEFT_OUT)
			strv_push_owned(&totals->left_out, entry_describe_left_out(entry));
	}
	record->has_manifest = true;
	return 0;
}

static int write_status(const struct record *record, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_STATUS);
	cleanup_free char *text = xasprintf("%d\n", record->outcome.status);

	return file_write(path, text, strlen(text), err);
}

static int write_in_place(const char *path, const json_t *json)
{
	cleanup_free char *text = json_format(json, JSON_COMPACT);
	cleanup_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	size_t length = strlen(text);

	if (fd < 0 || posix_fallocate(fd, 0, (off_t)length) != 0 ||
	    fd_write_all(fd, text, length) < 0 || ftruncate(fd, (off_t)length) < 0)
		return -ENOSPC;
	return 0;
}

/*
 * A full disk has no room for a second run.json, and the first, which says "running", would make
 * any run pass for a killed one. Its blocks are ours already. If they are too few, the facts about
 * the machine give way.
 */
static int overwrite(const char *path, const struct record *record)
{
	cleanup_json json_t *json = run_json_build(record);

	if (write_in_place(path, json) == 0)
		return 0;
	json_object_del(json, "host");
	return write_in_place(path, json);
}

int record_publish(const struct record *record, struct error *err)
{
	cleanup_free char *path = record_path(record, RECORD_JSON);
	cleanup_free char *text = run_json_format(record, record->conditions_text);
	bool is_plain_pass = record->state == RECORD_SEALED && !record->has_manifest &&
			     !outcome_is_failure(&record->outcome);
	int noted = record->outcome.ending == ENDING_UNKNOWN ? 0 : write_status(record, err);
	int r = file_publish_as(path, text, strlen(text),
				is_plain_pass ? DURABILITY_CHEAP : DURABILITY_USUAL, err);

	if ((r == -ENOSPC || r == -EDQUOT) && overwrite(path, record) == 0)
		r = 0;
	return r < 0 ? r : noted;
}
