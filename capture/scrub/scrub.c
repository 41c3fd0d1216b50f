/*
 * A record is walked twice by the same code: first only to look, and then, if anything is to
 * change, to make a copy that takes its place. While it only looks, each `to` is NULL.
 */
#include "capture/scrub/scrub.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/record/swap.h"
#include "capture/scrub/redact.h"
#include "capture/secret/find.h"

struct walk {
	const struct scrub *scrub;
	const char *top;
	struct strv *changed;
	struct error *err;
};

/* What has changed in one record, apart from its replays. */
struct edits {
	bool command;
	bool logs;
	bool input;
	struct map dropped; /* the paths of kept files, each with its reason as the pointer */
};

static void edits_release(struct edits *edits)
{
	map_release(&edits->dropped);
}

static int walk_record(const struct walk *walk, const struct secrets *known, const char *from,
		       const char *to);

/* Passes on `r`, which says whether the file has changed. */
static int note(const struct walk *walk, const char *path, int r)
{
	if (r > 0)
		strv_push(walk->changed, path_under(path, walk->top));
	return r;
}

static bool is_excluded_name(const struct walk *walk, const char *name)
{
	strv_foreach(glob, walk->scrub->excludes)
		if (fnmatch(glob, name, 0) == 0)
			return true;
	return false;
}

/* Gives a new folder the mode and the time of the old, once it is filled. */
static void finish_folder(const char *to, const struct stat *status)
{
	if (!to)
		return;
	chmod(to, status->st_mode & 07777);
	utimensat(AT_FDCWD, to, (struct timespec[]){ status->st_atim, status->st_mtim }, 0);
}

/* Anything but a record's own files: logs, what a replay wrote, a user's notes. */
static int walk_other(const struct walk *walk, const struct secrets *secrets, const char *from,
		      const char *to)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (interrupt_pending())
		return error_say(walk->err, EINTR, "interrupted");
	if (lstat(from, &status) < 0)
		return error_set(walk->err, errno, "cannot read %s", from);
	if (S_ISREG(status.st_mode))
		return note(walk, from, redact_file(secrets, from, to, walk->err));
	if (!S_ISDIR(status.st_mode))
		return !to || link(from, to) == 0 ? 0 : tree_copy(from, to, walk->err);
	cleanup_free char *parent = path_dirname(from);
	struct record replay;

	if (str_equal(path_basename(parent), RECORD_REPLAYS) &&
	    record_load(from, &replay, NULL) == 0) {
		record_release(&replay);
		return walk_record(walk, secrets, from, to);
	}
	int r = dir_list(from, SIZE_MAX, &names, walk->err);

	if (r == 0 && to)
		r = dir_create(to, walk->err);
	for (size_t i = 0; r >= 0 && i < names.count; i++) {
		cleanup_free char *source = path_join(from, names.items[i]);
		cleanup_free char *target = to ? path_join(to, names.items[i]) : NULL;

		if (is_excluded_name(walk, names.items[i]) &&
		    !str_equal(path_basename(from), RECORD_LOGS) && !record_exists(source))
			note(walk, source, true);
		else
			r = walk_other(walk, secrets, source, target);
	}
	finish_folder(to, &status);
	return MIN_OF(r, 0);
}

/* NULL if the file stays, and REASON_UNREADABLE if that cannot be told. */
static const char *reason_to_drop(const struct walk *walk, const struct record *record,
				  const struct entry *entry, const struct secrets *secrets)
{
	strv_foreach(glob, walk->scrub->excludes)
		if (path_matches_glob(record, entry->path, glob))
			return REASON_EXCLUDED;
	if (entry->system)
		return NULL;
	const char *found =
		content_of_entry_find_secret(record, entry, secrets, walk->scrub->searched);

	return found && !str_equal(found, REASON_UNREADABLE) ? REASON_SECRET : found;
}

/* Only what the manifest still keeps is taken over, so contents that it does not list go too. */
static int walk_kept_files(const struct walk *walk, const struct record *record,
			   const struct secrets *secrets, const char *to, struct edits *edits)
{
	cleanup_free char *folder = to ? path_join(to, RECORD_FILES) : NULL;
	int r = folder && record->manifest_totals.kept_files > 0 ? dir_create(folder, walk->err)
								 : 0;

	vec_foreach(entry, &record->manifest) {
		if (r < 0 || !entry_is_kept_file(entry))
			continue;
		const char *reason = reason_to_drop(walk, record, entry, secrets);
		cleanup_free char *source = record_kept_path(record, entry);
		cleanup_free char *target = folder ? path_join(folder, entry->digest.hex) : NULL;

		if (str_equal(reason, REASON_UNREADABLE)) {
			r = error_say(walk->err, EIO, "cannot read %s to search it for secrets",
				      entry->path);
		} else if (reason) {
			map_add(&edits->dropped, entry->path, NULL)->pointer = (void *)reason;
			strv_push_unique(walk->changed, entry->path);
		} else if (target && link(source, target) < 0 && errno != EEXIST &&
			   file_exists(source)) {
			r = tree_copy(source, target, walk->err);
		}
	}
	return r;
}

static bool hide_lines(const struct secrets *secrets, struct strv *lines)
{
	struct strv hidden = { 0 };

	secrets_hide_all(secrets, lines, &hidden);
	bool has_changed = !strv_equal(lines, &hidden);

	strv_release(lines);
	*lines = hidden;
	return has_changed;
}

static int walk_part(const struct walk *walk, struct record *record, const struct secrets *secrets,
		     const char *name, const char *to, struct edits *edits)
{
	cleanup_free char *source = record_path(record, name);
	cleanup_free char *target = to ? path_join(to, name) : NULL;
	size_t before = walk->changed->count;
	int r;

	/* These are written in place later, so they must not be links to the old record's. */
	if (!record->legacy &&
	    str_in(name, (const char *[]){ RECORD_ARGS, RECORD_ENV, RECORD_STATUS, NULL }))
		return target ? tree_copy(source, target, walk->err) : 0;
	if (str_equal(name, RECORD_FILES) && record->has_manifest)
		return walk_kept_files(walk, record, secrets, to, edits);
	if (str_ends(name, ".json") && file_is_regular(source))
		return note(walk, source, redact_json_file(secrets, source, target, walk->err));
	/* The snapshot counts its parts' bytes, so it stays whole or goes. */
	if (str_equal(name, RECORD_BEFORE) && !record->legacy &&
	    ((r = redact_is_needed(secrets, source, walk->err)) ||
	     walk->scrub->excludes->count > 0))
		return note(walk, source, r < 0 ? r : true);
	r = walk_other(walk, secrets, source, target);
	if (walk->changed->count > before) {
		edits->logs |= str_equal(name, RECORD_LOG) || str_equal(name, RECORD_LOGS);
		edits->input |= str_equal(name, RECORD_STDIN);
	}
	return r;
}

static void drop_entries(struct record *record, const struct secrets *secrets,
			 const struct map *dropped)
{
	map_foreach(each, dropped) {
		cleanup_free char *path = secrets_hide(secrets, each->key);
		struct entry *entry = manifest_find(&record->manifest, path);

		if (!entry)
			continue;
		enum entry_role role = entry->role;

		entry_leave_out(entry, each->pointer);
		entry->role = role == ROLE_UNKNOWN ? role : entry->role;
		/* A short secret could be found again from its digest. */
		entry->digest = (struct digest){ 0 };
	}
}

/* A command that was edited by hand must still show as edited, so it keeps its old checksum. */
static int rewrite_command(struct record *record, const struct secrets *secrets, struct error *err)
{
	char *old_argv = record_was_edited(record, RECORD_ARGS)
				 ? take_ptr(record->argv_note.checksum)
				 : NULL;
	char *old_env =
		record_was_edited(record, RECORD_ENV) ? take_ptr(record->env_note.checksum) : NULL;

	hide_lines(secrets, &record->argv);
	hide_lines(secrets, &record->env);
	int r = record_write_command(record, err);

	if (old_argv)
		str_replace(&record->argv_note.checksum, old_argv);
	if (old_env)
		str_replace(&record->env_note.checksum, old_env);
	return r;
}

/* Brings what the copy says of itself into line with its files. */
static int update_copy(const struct walk *walk, const struct secrets *secrets,
		       const struct edits *edits, const char *dir)
{
	cleanup_record struct record record = { 0 };
	int r = record_load(dir, &record, walk->err);

	if (r < 0 || record.legacy || (r = record_load_manifest(&record, walk->err)) < 0)
		return r;
	secrets_list_names(secrets, &record.secrets);
	strv_foreach(glob, walk->scrub->excludes)
		strv_push_unique(&record.settings.excludes, glob);
	if (edits->command)
		r = rewrite_command(&record, secrets, walk->err);
	drop_entries(&record, secrets, &edits->dropped);
	if (r == 0 && edits->dropped.count > 0)
		r = record_write_manifest(&record, walk->err);
	/* Placeholders are filled in again for a replay, but stars cannot be. */
	if (edits->input)
		record.input.is_complete = false;
	if ((edits->logs || edits->input) && record.state != RECORD_RUNNING)
		record_note_sizes(&record);
	if (edits->logs)
		record.tokens_masked = record.carriers_masked = true;
	if (edits->logs && record.result.is_present)
		walk->scrub->summarize(&record);
	return r < 0 ? r : record_publish(&record, walk->err);
}

static void find_secrets(const struct walk *walk, const struct record *record,
			 const struct secrets *known, struct secrets *out)
{
	secrets_find_in_record(record, walk->scrub->names, out);
	secrets_find_files_of(record, walk->scrub->names, out);
	secrets_recover(record, out, NULL);
	secrets_add_all(out, known);
}

static int walk_record(const struct walk *walk, const struct secrets *known, const char *from,
		       const char *to)
{
	cleanup_record struct record record = { 0 };
	cleanup_secrets struct secrets secrets = { 0 };
	cleanup(edits_release) struct edits edits = { 0 };
	cleanup_strv struct strv names = { 0 };
	size_t before = walk->changed->count;
	struct stat status;
	int r = record_load(from, &record, walk->err);

	if (r < 0 || (r = record_load_manifest(&record, walk->err)) < 0 ||
	    (r = dir_list(from, SIZE_MAX, &names, walk->err)) < 0 ||
	    (to && (r = dir_create(to, walk->err)) < 0))
		return r;
	if (record_is_live(&record))
		return error_say(walk->err, EBUSY,
				 "it is still being recorded; scrub it once its run has ended");
	find_secrets(walk, &record, known, &secrets);
	for (size_t i = 0; r >= 0 && i < names.count; i++)
		r = walk_part(walk, &record, &secrets, names.items[i], to, &edits);
	for (int i = 0; i < 2 && !record.legacy; i++) {
		cleanup_free char *path = record_path(&record, i ? RECORD_ENV : RECORD_ARGS);

		edits.command |=
			note(walk, path, hide_lines(&secrets, i ? &record.env : &record.argv));
	}
	if (r >= 0 && to && (walk->changed->count > before || edits.dropped.count > 0))
		r = update_copy(walk, &secrets, &edits, to);
	if (stat(from, &status) == 0)
		finish_folder(to, &status);
	return MIN_OF(r, 0);
}

int scrub_record(const struct scrub *scrub, const char *dir, struct strv *changed,
		 struct error *err)
{
	cleanup_free char *resolved = path_resolve(dir);
	cleanup_free char *root = path_dirname(resolved);
	cleanup_strv struct strv found = { 0 };
	cleanup_swap struct swap swap = { 0 };
	const struct walk looking = { scrub, resolved, scrub->dry_run ? changed : &found, err };
	const struct walk copying = { scrub, resolved, changed, err };
	int r = walk_record(&looking, scrub->known, resolved, NULL);

	if (r < 0 || found.count == 0)
		return r;
	if ((r = swap_begin(resolved, &swap, err)) < 0 ||
	    (r = walk_record(&copying, scrub->known, resolved, swap.copy)) < 0)
		return r;
	root_index_discard(root);
	return swap_commit(&swap, err);
}
